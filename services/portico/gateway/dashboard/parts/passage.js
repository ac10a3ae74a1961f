// One passage: its faces, the reason for its outcome, and what can be done about it.

import { api, may, path } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { duration, moment, score } from "../lib/format.js";
import { choosePerson } from "./choose-person.js";
import { ask, button, facts, field, input } from "./controls.js";
import { addFaces, enrolFromPassage, photoAtStake } from "./enrol.js";
import { explanation } from "./explanation.js";
import { notice, toast } from "./notices.js";
import { face, fusedFace, portrait } from "./pictures.js";

const WAYS = { in: "Going in", out: "Going out", unknown: "Not known" };

const load = (id) => api.get(path`passages/${id}`);

export async function passageView(id, onchange) {
  const view = h("div.stack.passage");

  function draw(passage) {
    const onHold =
      passage.hold !== null &&
      notice("warning", h("strong", "On hold. "), passage.hold || "It will not expire.");
    fill(
      view,
      heading(passage),
      comparison(passage),
      actions(passage, changed),
      onHold,
      explanation(passage),
      fusion(passage),
      strip(passage),
      particulars(passage),
    );
  }

  function changed(passage) {
    draw(passage);
    onchange?.(passage);
    view.querySelector("button")?.focus();
  }

  draw(await load(id));
  return view;
}

function heading({ person, person_id, camera, started_at }) {
  const name = person && may("people") ? h("a", { href: path`#/people/${person_id}` }, person) : person;
  return h("div", h("p.name", name ?? "Not named"), h("p.muted", `${camera} · ${moment(started_at)}`));
}

const figure = (picture, caption) => h("figure", picture, h("figcaption.clipped", caption));

function comparison(passage) {
  const [nearest] = passage.candidates;
  return (
    may("pictures") &&
    h(
      "div.comparison",
      figure(
        face(passage, 0, "Best face"),
        passage.pictures ? "Best face of the walk" : "No picture is kept",
      ),
      passage.person
        ? figure(portrait(passage.person_id, "Enrolled photo"), "Enrolled photo")
        : figure(
            portrait(nearest?.person_id, "Enrolled photo"),
            nearest ? `Nearest: ${nearest.person}` : "Nobody to compare",
          ),
    )
  );
}

const fusion = (passage) =>
  may("pictures") &&
  passage.fused &&
  h(
    "section.part",
    h("h3", "Fused face"),
    h("p.muted", "The face was dark or cut off, so many frames were averaged. Nothing is added to them."),
    h(
      "div.comparison",
      figure(face(passage, 0, "One frame"), "One frame"),
      figure(fusedFace(passage, "Many frames as one"), "Many frames as one"),
    ),
  );

function strip(passage) {
  const faces = Array.from({ length: passage.pictures }, (_, at) =>
    face(passage, at, `Aligned face ${at + 1}`),
  );
  return (
    may("pictures") && faces.length > 0 && h("section.part", h("h3", "Aligned faces"), h("div.strip", faces))
  );
}

const particulars = ({ direction, started_at, ended_at, face_width, source, decision, version }) =>
  h(
    "section.part",
    h("h3", "Details"),
    facts([
      ["Direction", WAYS[direction]],
      ["In view for", duration(started_at, ended_at)],
      ["Face width", `${Math.round(face_width)} px`],
      ["Source", source === "live" ? "Live camera" : "Recording"],
      ["Decided by", `${decision.engine} engine, Portico ${version}`],
      ["Model", decision.model_hash.slice(0, 12)],
    ]),
  );

function actions(passage, changed) {
  const address = path`passages/${passage.id}/hold`;
  const hold = async () => {
    const body = [
      h("p", "It and its pictures are kept for an incident review until you release it. This is audited."),
      field("Note (optional)", input("note", ""), "Such as a case number."),
    ];
    const held = await ask({
      title: "Hold this passage",
      body,
      action: "Hold",
      submit: (note) => api.put(address, note),
    });
    if (held) changed(held);
  };
  const release = async () => {
    const body = h("p", "If its time has passed, it and its pictures are deleted within a minute or so.");
    const released = await ask({
      title: "Release this passage?",
      body,
      action: "Release",
      submit: () => api.delete(address),
    });
    if (released) changed(released);
  };
  const enrol = async () => (await enrolFromPassage(passage)) && changed(await load(passage.id));
  return h(
    "div.cluster",
    may("people") &&
      button("plain", () => correct(passage, changed), passage.person ? "Not this person" : "Say who it was"),
    may("people", "pictures") && passage.pictures > 0 && button("plain", enrol, "Enrol face"),
    may("admin") &&
      (passage.hold === null ? button("plain", hold, "Hold") : button("plain", release, "Release hold")),
  );
}

async function correct(passage, changed) {
  const text = "The history changes, and every reader of events is told. The first decision stays on record.";
  const person = await choosePerson("Who was it?", `${text} ${photoAtStake(passage)}`, "Nobody who is enrolled");
  if (person === undefined) return;
  const reply = await api.post(path`passages/${passage.id}/correction`, { person_id: person?.id ?? null });
  changed(reply.passage);
  if (reply.suggestion) await offerThreshold(reply.suggestion);
  if (reply.offer_face && (await wantsFace(passage, person))) {
    await addFaces(person, [{ passage_id: passage.id }]);
    changed(await load(passage.id));
  }
}

const wantsFace = (passage, person) =>
  ask({
    title: `Add this face to ${person.name}'s photos?`,
    body: [
      comparison({ ...passage, person: person.name, person_id: person.id }),
      h("p", "It is clear, and helps to name them at this camera. Add it only if you are sure."),
      h("p.muted", "It is then kept like their other photos, after the passage has expired."),
    ],
    action: "Add face",
    cancel: "Leave it",
    submit: () => true,
  });

async function offerThreshold({ person_id, person, threshold }) {
  const raised = await ask({
    title: `Ask more proof for ${person}?`,
    body: [
      h(
        "p",
        `With a threshold of ${score(threshold)} for them alone, this face would not have got their name.`,
      ),
      h("p.muted", "They may then go unnamed more often. You can undo it on their page."),
    ],
    action: "Raise threshold",
    cancel: "Leave it",
    submit: () => api.patch(path`people/${person_id}`, { threshold }),
  });
  if (raised) toast("Threshold raised.");
}
