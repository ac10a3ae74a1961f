// Enrolling from photos or from a passage, and saying what became of each face.

import { api, path, withQuery } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { count, sentence } from "../lib/format.js";
import { choosePerson } from "./choose-person.js";
import { ask, button, field, input, tell } from "./controls.js";
import { dropZone } from "./drop.js";
import { notice, toast } from "./notices.js";
import { framed, removable } from "./pictures.js";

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
    const address = URL.createObjectURL(file);
    const thumbnail = removable(framed(address, file.name), file.name, () => {
      files.delete(file);
      thumbnail.remove();
    });
    thumbnail.querySelector("img").onload = () => URL.revokeObjectURL(address);
    files.add(file);
    thumbnails.append(thumbnail);
  }

  dropped.forEach(add);
  const hint = "One clear photo is enough, and a few are better.";
  const zone = dropZone("Drop photos here, or choose them", hint, (more) => more.forEach(add));
  return enrolNew([zone, thumbnails], () => [...files].map((file) => ({ photos: file })));
}

/** Resolves to the person who got the passage's face, unless cancelled. */
export async function enrolFromPassage(passage_id) {
  const person = await choosePerson("Whose face is this?", "It joins their photos.", "Somebody new");
  if (person === null) return enrolNew(null, () => [{ passage_id }]);
  return person && addFaces(person, [{ passage_id }]);
}

export const addPhotos = (person, files) =>
  addFaces(
    person,
    files.map((file) => ({ photos: file })),
  );

async function addFaces(person, faces) {
  toast("Looking for faces…");
  return report(await send(faces, { person_id: person.id }));
}

async function enrolNew(chooser, faces) {
  const revive = h(
    "label.cluster",
    { hidden: true },
    h("input", { type: "checkbox", name: "revive" }),
    "Enrol them again, although they were erased",
  );
  async function submit(details) {
    if (!faces().length) throw new Error("Add a photo first.");
    const outcome = await send(faces(), details).catch((error) => {
      revive.hidden &&= error.code !== "erased";
      throw error;
    });
    if (!outcome.person) throw new Error(outcome.results.map(refusal).join("\n"));
    return outcome;
  }
  const outcome = await ask({
    title: "Enrol a person",
    body: [chooser, personFields(), revive],
    action: "Enrol",
    submit,
  });
  return outcome && report(outcome);
}

/** One request for each face, so that a photo past the upload limit is refused alone. */
async function send(faces, { revive, ...who }) {
  const outcome = { person: null, results: [] };
  for (const face of faces) {
    const body = new FormData();
    const fields = { ...face, ...(outcome.person ? { person_id: outcome.person.id } : who) };
    for (const [name, value] of Object.entries(fields)) if (value) body.append(name, value);
    const reply = await api.post(withQuery("enrolments", { revive }), body).catch((error) => {
      if (error.status !== 413 && !outcome.person) throw error;
      return { photos: [{ outcome: "refused", reason: `was not taken. ${error.message}` }] };
    });
    if (!reply.photos.length) throw new Error(sentence(reply.reason)); // the person was refused, not the photo
    outcome.person = reply.person ?? outcome.person;
    const label = face.photos?.name ?? "the passage's face";
    outcome.results.push({ ...reply.photos[0], label, stray: reply.strays?.length > 0 });
  }
  return outcome;
}

const refusal = ({ label, reason }) => sentence(`“${label}” ${reason}`);

async function report({ person, results }) {
  if (results.every((result) => result.outcome === "added" && !doubts(result).length))
    toast(`${person.name} is enrolled, with ${count(person.photo_count, "photo")}.`);
  else
    await tell(
      "Check these photos",
      results.map((result) => verdict(result, person)),
    );
  return person;
}

function verdict(result, person) {
  const { label, outcome, photo_id } = result;
  if (outcome === "refused") return notice("danger", refusal(result));
  if (outcome === "duplicate") return notice("good", `“${label}” was enrolled already.`);
  const warnings = doubts(result);
  if (!warnings.length) return notice("good", `“${label}” was added.`);
  const undo = async () => {
    await api.delete(path`people/${person.id}/photos/${photo_id}`);
    fill(place, notice("good", `“${label}” was removed again.`));
  };
  const place = h(
    "div",
    notice(
      "warning",
      h("p", `“${label}” was added, but check it.`),
      ...warnings,
      button("plain", undo, "Remove this photo"),
    ),
  );
  return place;
}

function doubts({ resembles, stray, partly_hidden }) {
  return [
    resembles &&
      h(
        "p",
        "This face is already enrolled as ",
        h("strong", resembles.person),
        ". If they are one person, Portico cannot tell the two apart, and may name neither.",
      ),
    stray && h("p", "It is unlike their first photo. If it shows somebody else, both get this name."),
    partly_hidden && h("p", "The face is partly hidden, so it is a little like every stranger in a mask."),
  ].filter(Boolean);
}
