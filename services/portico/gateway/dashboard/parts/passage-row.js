import { may, path } from "../lib/api.js";
import { h, icon } from "../lib/dom.js";
import { clock } from "../lib/format.js";
import { REASONS } from "../lib/reasons.js";
import { passageView } from "../pages/passage.js";
import { dialog } from "./controls.js";
import { badge } from "./notices.js";
import { face, portrait } from "./pictures.js";

const WAYS = { in: "In", out: "Out" };

/** A link to a passage. A plain click opens it over the list, which so keeps its place. */
export function passageRow(passage, time = clock) {
  const row = h("li");
  const draw = (current) => {
    const link = h(
      "a.row",
      { href: may("history") && path`#/history/${passage.id}`, onclick },
      summary(current, time),
    );
    row.replaceChildren(link);
  };

  async function onclick(event) {
    if (!may("history") || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    const view = await passageView(passage.id, draw);
    await dialog("Passage", () => view, "sheet");
    row.firstChild.focus({ preventScroll: true });
  }

  draw(passage);
  return row;
}

/** Somebody who has been named, and is still walking. */
export const arrivalRow = ({ person, person_id, camera }) =>
  h(
    "li",
    h(
      "div.row",
      portrait(person_id),
      h("div.who", h("strong.clipped", person), h("small.clipped", camera)),
      badge("good", h("span.dot"), "At the door"),
    ),
  );

function summary({ id, person, reason, camera, direction, started_at, corrected, hold, pictures }, time) {
  const notes = [camera, WAYS[direction], !person && REASONS[reason]?.label].filter(Boolean);
  return [
    face({ id, pictures }),
    h(
      "div.who",
      person ? h("strong.clipped", person) : h("span.clipped", "Not named"),
      h("small.clipped", notes.join(" · ")),
    ),
    corrected && badge("neutral", "Corrected"),
    typeof hold === "string" && badge("warning", icon("hold"), "On hold"),
    h("time", { datetime: started_at }, time(started_at)),
  ];
}
