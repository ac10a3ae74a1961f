import { may, path } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { clock } from "../lib/format.js";
import { REASONS } from "../lib/reasons.js";
import { dialog } from "./controls.js";
import { badge } from "./notices.js";
import { passageView } from "./passage.js";
import { face, portrait } from "./pictures.js";

const WAYS = { in: "In", out: "Out" };

/** A link to a passage. A plain click opens it over the list, which so keeps its place. */
export function passageRow(passage, time = clock, onchange = null) {
  const row = h("li");
  const href = may("history") && path`#/history/${passage.id}`;
  const draw = (current) => row.replaceChildren(h("a.row", { href, onclick }, summary(current, time)));

  async function onclick(event) {
    if (!href || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    const view = await passageView(passage.id, (current) => {
      draw(current);
      onchange?.();
    });
    await dialog("Passage", () => view, "sheet");
    // The row may have been drawn anew meanwhile, which loses the focus.
    document.querySelector(`a.row[href="${href}"]`)?.focus({ preventScroll: true });
  }

  draw(passage);
  return row;
}

/** Somebody who has been named, and is still walking. */
export const arrivalRow = ({ person, person_id, camera, source }) =>
  h(
    "li",
    h(
      "div.row",
      portrait(person_id),
      h("div.who", h("strong.clipped", person), h("small.clipped", camera)),
      source === "file" ? badge("neutral", "In a recording") : badge("good", h("span.dot"), "At the door"),
    ),
  );

function summary({ id, person, reason, camera, direction, started_at, corrected, hold, pictures }, time) {
  const notes = [!person && REASONS[reason]?.label, camera, WAYS[direction]].filter(Boolean);
  const mark =
    typeof hold === "string" ? badge("warning", "On hold") : corrected && badge("neutral", "Corrected");
  return [
    face({ id, pictures }),
    h(
      "div.who",
      person ? h("strong.clipped", person) : h("span.clipped", "Not named"),
      h("small.clipped", notes.join(" · ")),
    ),
    h("div.when", h("time", { datetime: started_at }, time(started_at)), mark),
  ];
}
