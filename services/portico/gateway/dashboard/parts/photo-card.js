// A person's photos: where each came from, which are weak, and adding or removing one.

import { api, path } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { date } from "../lib/format.js";
import { WEAKNESSES } from "../lib/reasons.js";
import { ask } from "./controls.js";
import { dropZone } from "./drop.js";
import { addPhotos } from "./enrol.js";
import { badge, notice } from "./notices.js";
import { photo, removable } from "./pictures.js";

export function photoCard(person, photos, redraw) {
  async function remove(id) {
    const effect =
      photos.length === 1 ? "It is their only one, so they will not be recognised." : "The others stay.";
    const removed = await ask({
      title: "Remove this photo?",
      body: h("p", effect),
      action: "Remove",
      kind: "destroy",
      submit: () => api.delete(path`people/${person.id}/photos/${id}`),
    });
    if (removed) await redraw();
  }
  const tiles = photos.map((one, index) =>
    h(
      "figure",
      removable(photo(person.id, one.id, `Photo ${index + 1}`), `photo ${index + 1}`, () => remove(one.id)),
      h("figcaption", h("small.clipped", origin(one)), h("small", date(one.created_at))),
    ),
  );
  const zone = dropZone("Add photos", "Drop or choose", (files) => addPhotos(person, files).then(redraw));
  const findings = h("div.stack.problem", { role: "status" });
  if (photos.length) markWeak(person, photos, tiles, findings);
  return h("section.card.stack", h("h2", "Photos"), h("div.photos", tiles, zone), findings);
}

function origin({ origin, camera, passage_id }) {
  if (origin === "upload") return "Uploaded";
  return passage_id ? h("a", { href: path`#/history/${passage_id}` }, `From ${camera}`) : "From a passage";
}

/** This needs the models, so the page does not wait for it. */
async function markWeak(person, photos, tiles, findings) {
  const { items, error } = await api.get(path`people/${person.id}/weak-photos`).catch((error) => ({ error }));
  if (error) return fill(findings, h("small", `These photos could not be checked. ${error.message}`));
  for (const [index, { id }] of photos.entries()) {
    const weakness = items.find((item) => item.id === id)?.weakness;
    if (!weakness) continue;
    const { label, why } = WEAKNESSES[weakness];
    tiles[index].querySelector(".photo").append(badge("warning", label));
    findings.append(notice("warning", h("strong", `Photo ${index + 1} `), why));
  }
}
