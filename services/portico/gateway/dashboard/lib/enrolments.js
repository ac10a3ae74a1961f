// Sends one person's faces for enrolment. A face is { file } or { passage_id }, perhaps `confirmed`.

import { api, withQuery } from "./api.js";
import { sentence } from "./format.js";

// What the gateway takes in one request, less room for the form around the files.
const MOST_FILES = 20;
const MOST_BYTES = 63_000_000;

/**
 * Resolves to the person, if there is one by now, and a result for each face, in order.
 * Faces go together as far as they fit, since only among the others can the odd one out be told.
 */
export async function sendFaces(faces, { revive, ...who }) {
  const waiting = faces.toSorted((one, other) => bytes([one]) - bytes([other]));
  const results = new Map();
  let person = null;
  let room = MOST_BYTES;
  while (waiting.length) {
    const batch = waiting.slice(0, MOST_FILES);
    while (batch.length > 1 && bytes(batch) > room) batch.pop();
    const reply = await post(batch, person ? { person_id: person.id } : who, revive).catch((error) => {
      if (error.status === 413 && batch.length > 1) return null;
      if (error.status !== 413 && !person) throw error;
      return { photos: batch.map(() => ({ outcome: "refused", reason: `was not taken. ${error.message}` })) };
    });
    if (!reply) {
      room = bytes(batch) - 1; // a proxy's limit is lower than the gateway's
      continue;
    }
    waiting.splice(0, batch.length);
    // Earlier faces that disagreed among themselves now have a stored photo to be compared with.
    if (!person && reply.person?.photo_count)
      waiting.push(...[...results.keys()].filter((face) => results.get(face).confirmable));
    person = reply.person ?? person;
    for (const [place, face] of batch.entries()) results.set(face, { ...reply.photos[place], face });
  }
  return { person, results: faces.map((face) => results.get(face)) };
}

const bytes = (faces) => faces.reduce((sum, { file }) => sum + (file?.size ?? 0), 0);

async function post(faces, who, revive) {
  const body = new FormData();
  for (const [name, value] of Object.entries(who)) if (value) body.append(name, value);
  for (const [place, { file, passage_id, confirmed }] of faces.entries()) {
    body.append(file ? "photos" : "passage_id", file ?? passage_id);
    if (confirmed) body.append("confirm", place);
  }
  const reply = await api.post(withQuery("enrolments", { revive }), body);
  // A refusal of the person, as for an external id that is taken, leaves out the usable photos.
  if (reply.photos.length < faces.length) throw new Error(sentence(reply.reason));
  return reply;
}
