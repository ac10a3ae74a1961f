// Enrolling from photos or from a passage, and saying what became of each face.

import { fill, h } from "../lib/dom.js";
import { sendFaces } from "../lib/enrolments.js";
import { count, sentence } from "../lib/format.js";
import { choosePerson } from "./choose-person.js";
import { ask, button, field, input, tell } from "./controls.js";
import { dropZone } from "./drop.js";
import { notice, toast } from "./notices.js";
import { removable, thumbnail } from "./pictures.js";

export const personFields = ({ name, external_id, consent } = {}) => [
  field("Name", input("name", name, { required: true })),
  field("External id (optional)", input("external_id", external_id), "Their number in your staff list."),
  field("Consent (optional)", input("consent", consent), "How and when they agreed to be recognised."),
];

/** Resolves to the new person, unless cancelled. */
export function enrolFromPhotos(dropped = []) {
  const files = new Set();
  const thumbnails = h("div.strip");

  function add(file) {
    const tile = removable(thumbnail(file, file.name), file.name, () => {
      files.delete(file);
      tile.remove();
    });
    files.add(file);
    thumbnails.append(tile);
  }

  dropped.forEach(add);
  const hint = "One clear photo is enough, and a few are better.";
  const zone = dropZone("Drop photos here, or choose them", hint, (more) => more.forEach(add));
  return enrolNew([zone, thumbnails], () => [...files].map((file) => ({ file })));
}

/** Resolves to the person who was chosen for the passage's face, unless cancelled. */
export async function enrolFromPassage(passage) {
  const face = { passage_id: passage.id };
  const text = `It joins their photos, and this passage becomes theirs. ${photoAtStake(passage)}`;
  const person = await choosePerson("Whose face is this?", text, "Somebody new");
  if (person === null) return enrolNew(h("p", text), () => [face]);
  return person && addFaces(person, [face]);
}

/** What to say before a passage changes hands. */
export const photoAtStake = ({ enrolled, person }) =>
  enrolled ? `This face is one of ${person}'s photos. If it was somebody else, that photo is removed.` : "";

export const addPhotos = (person, files) =>
  addFaces(
    person,
    files.map((file) => ({ file })),
  );

export async function addFaces(person, faces) {
  toast("Looking for faces…");
  const { results, ...outcome } = await sendFaces(faces, { person_id: person.id });
  return report(outcome.person ?? person, results);
}

async function enrolNew(chooser, faces) {
  const revive = h(
    "label.cluster",
    { hidden: true },
    h("input", { type: "checkbox", name: "revive" }),
    "Enrol them again, although they were erased",
  );
  const refusals = h("div.stack.problem", { role: "alert" });
  // Through the form, so that the name is checked, and a second click does not make a second person.
  let confirmed;
  function confirm(face) {
    confirmed = face;
    refusals.closest("form").requestSubmit();
    confirmed = null;
  }

  async function submit(details) {
    const offered = faces();
    const place = offered.findIndex(({ file }) => confirmed && file === confirmed.file);
    fill(refusals);
    if (!offered.length) throw new Error("Add a photo first.");
    const outcome = await (
      place < 0 ? sendFaces(offered, details) : startWith(offered, place, details)
    ).catch((error) => {
      revive.hidden &&= error.code !== "erased";
      throw error;
    });
    if (outcome.person) return outcome;
    fill(
      refusals,
      outcome.results.map((result) => verdict(result, confirm)),
    );
    refusals.scrollIntoView({ block: "nearest" });
    return false;
  }
  const outcome = await ask({
    title: "Enrol a person",
    body: [chooser, personFields(), revive, refusals],
    action: "Enrol",
    submit,
  });
  return outcome && report(outcome.person, outcome.results);
}

/** The confirmed face makes the person, and the others are then compared with it. */
async function startWith(faces, place, details) {
  const first = await sendFaces([{ ...faces[place], confirmed: true }], details);
  if (!first.person) return first;
  const rest = await sendFaces(faces.toSpliced(place, 1), { person_id: first.person.id });
  return { person: rest.person ?? first.person, results: rest.results.toSpliced(place, 0, ...first.results) };
}

async function report(person, results) {
  function row(result) {
    const place = h("div", verdict(result, confirm));
    async function confirm(face) {
      const outcome = await sendFaces([{ ...face, confirmed: true }], { person_id: person.id });
      fill(place, verdict(outcome.results[0], confirm));
    }
    return place;
  }
  if (results.every(({ outcome }) => outcome === "added"))
    toast(`${person.name} is enrolled, with ${count(person.photo_count, "photo")}.`);
  else await tell("Check these photos", h("div.stack", { "aria-live": "polite" }, results.map(row)));
  return person;
}

function verdict({ face, outcome, reason, confirmable, resembles }, confirm) {
  const label = face.file ? `“${face.file.name}”` : "The passage's face";
  if (outcome === "added") return notice("good", `${label} was added.`);
  if (outcome === "duplicate") return notice("good", `${label} was enrolled already.`);
  const refusal = sentence(`${label} ${reason}`);
  if (!confirmable) return notice("danger", refusal);
  const caution = resembles
    ? "Add it only if they are two people, such as twins. Portico may then mix them up, or name neither."
    : "Add it only if it is them, with a changed look. If it is somebody else, both get this name.";
  const words = h(
    "div",
    h("p", refusal),
    h("p.muted", caution),
    button("plain", () => confirm(face), "Add it anyway"),
  );
  // File names repeat and say little, so the picture shows which one is meant.
  return notice("warning", h("div.doubt", words, face.file && thumbnail(face.file)));
}
