// Why a passage was or was not named, in words and as a chart of scores.

import { h } from "../lib/dom.js";
import { moment, score } from "../lib/format.js";
import { REASONS } from "../lib/reasons.js";
import { notice } from "./notices.js";

export const explanation = (passage) =>
  h(
    "section.part",
    h("h3", passage.decision.person_id ? "Why it was named" : "Why it was not named"),
    correction(passage),
    h("p", reasoning(passage)),
    chart(passage),
  );

const nameOf = (id, candidates) => candidates.find(({ person_id }) => person_id === id)?.person ?? "somebody";

function correction({ corrected_at, decision, candidates }) {
  const first = decision.person_id ? `as ${nameOf(decision.person_id, candidates)}` : "as nobody enrolled";
  return (
    corrected_at && notice("warning", `Corrected on ${moment(corrected_at)}. Portico first took it ${first}.`)
  );
}

function reasoning({ decision, candidates }) {
  if (!decision.person_id && decision.reason) return REASONS[decision.reason]?.why ?? decision.reason;
  if (decision.score === null || decision.threshold === null) return "The face matched an enrolled person.";
  const match = `The face scored ${score(decision.score)} against ${nameOf(decision.person_id, candidates)}`;
  const lead =
    candidates.length > 1 && decision.margin > 0
      ? ` The next person was ${score(decision.margin)} behind.`
      : "";
  return decision.score < decision.threshold
    ? `${match} over the whole walk, and had passed the threshold at a clearer moment.`
    : `${match}, and ${score(decision.threshold)} was needed.${lead}`;
}

function chart({ decision, candidates }) {
  if (!candidates.length || decision.threshold === null) return null;
  const longest = 1.15 * Math.max(decision.threshold, candidates[0].score);
  const length = (value) => `${Math.max(1, (100 * value) / longest)}%`;
  const row = ({ person, person_id, score: value }) =>
    h(
      person_id === decision.person_id ? "li.chosen" : "li",
      h("span.clipped", person),
      h(
        "span.bar",
        h("span.length", { style: { width: length(value) } }),
        h("span.threshold", { style: { left: length(decision.threshold) } }),
      ),
      h("span.number", score(value)),
    );
  const best = decision.person_id ? nameOf(decision.person_id, candidates) : "the best candidate";
  const legend =
    `The line is the ${score(decision.threshold)} that ${best} needed. ` +
    "Each person has a threshold of their own, which is higher where their photos share this face's light. " +
    "Two unrelated faces score about 0.";
  return [h("ul.scores", candidates.map(row)), h("small", legend)];
}
