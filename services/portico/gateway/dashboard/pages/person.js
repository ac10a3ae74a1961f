// One person: their details, photos and passages, and what can be done about them.

import { api, may, path, url, withQuery } from "../lib/api.js";
import { fill, h, icon } from "../lib/dom.js";
import { count, date, fromField, moment, recently, score, toField } from "../lib/format.js";
import { ask, backLink, button, facts, field, input, tell } from "../parts/controls.js";
import { personFields } from "../parts/enrol.js";
import { badge, notice, toast } from "../parts/notices.js";
import { passageRow } from "../parts/passage-row.js";
import { photoCard } from "../parts/photo-card.js";
import { photo } from "../parts/pictures.js";
import { standing } from "./people.js";

const address = ({ id }) => path`people/${id}`;

export async function personPage({ id }) {
  const page = h("div.stack");

  async function draw() {
    const [person, photos, passages] = await Promise.all([
      api.get(address({ id })),
      api.get(`${address({ id })}/photos`),
      may("history") && api.get("passages", { person_id: id, limit: 8 }),
    ]);
    const left = h("div.stack", details(person), photoCard(person, photos.items, draw), dataCard(person));
    const right = passages && latest(person, passages.items, draw);
    fill(page, heading(person, draw), h("div.columns", left, right));
    if (document.activeElement === document.body) page.querySelector("button").focus({ preventScroll: true });
  }

  await draw();
  return [backLink("#/people", "People"), page];
}

function heading(person, redraw) {
  async function toggle() {
    await api.patch(address(person), { active: !person.active });
    toast(
      person.active ? "Deactivated. They are no longer recognised, and keep their history." : "Activated.",
    );
    await redraw();
  }
  const title = h("div", h("h1", person.name), standing(person) || badge("good", "Active"));
  return h(
    "div.spread",
    h("div.person", photo(person.id, person.photo_id), title),
    h(
      "div.cluster",
      button("plain", async () => (await edit(person)) && redraw(), "Edit"),
      button("plain", toggle, person.active ? "Deactivate" : "Activate"),
    ),
  );
}

const details = (person) =>
  h(
    "section.card",
    facts([
      ["External id", person.external_id ?? "None"],
      ["Enrolled", date(person.created_at)],
      ["Recognised until", person.active_until && moment(person.active_until)],
      ["Own threshold", person.threshold && score(person.threshold)],
      ["Consent", person.consent || "Not noted"],
    ]),
  );

function edit(person) {
  const until = input("active_until", toField(person.active_until), { type: "datetime-local" });
  const threshold = input("threshold", person.threshold, { type: "number", min: 0, step: "any" });
  const body = [
    personFields(person),
    field("Recognised until (optional)", until, "For a visitor, or a contract that ends."),
    field("Own threshold (optional)", threshold, "The least score that names them, if above the common one."),
  ];
  const submit = (values) =>
    api.patch(address(person), {
      ...values,
      external_id: values.external_id || null,
      active_until: until.value === until.defaultValue ? undefined : fromField(until.value),
      threshold: values.threshold ? Number(values.threshold) : null,
    });
  return ask({ title: "Edit person", body, action: "Save", submit });
}

function latest(person, passages, redraw) {
  const all = h("a", { href: withQuery("#/history", { person_id: person.id }) }, "See all");
  const rows = passages.map((passage) => passageRow(passage, recently, redraw));
  const none = h("li", h("p.row.muted", "They have not been seen yet."));
  return h(
    "section.card.flush",
    h("header.spread", h("h2", "Latest passages"), all),
    h("ul.rows", rows.length ? rows : none),
  );
}

const dataCard = (person) =>
  h(
    "section.card.spread",
    h(
      "div",
      h("h2", "Their data"),
      h("small", "Hand over all that Portico holds on them, or erase it for good."),
    ),
    h(
      "div.cluster",
      may("history", "pictures") &&
        h("a.button", { href: url(`${address(person)}/export`), download: true }, icon("download"), "Export"),
      button("wary", () => erase(person), "Erase…"),
    ),
  );

async function erase(person) {
  const receipt = await ask({
    title: `Erase ${person.name}?`,
    body: [
      h("p", "This removes their name, photos and passages for good. It cannot be undone."),
      h("p.muted", "To stop recognising them but keep their history, deactivate them instead."),
      h("p.muted", "A large database takes a while to rewrite, and new passages wait for it."),
    ],
    action: "Erase for good",
    kind: "destroy",
    submit: () => api.delete(address(person)),
  });
  if (!receipt) return;
  const removed = ["photo", "template", "passage", "mention", "event"].map((kind) =>
    count(receipt[`${kind}s`], kind),
  );
  document.querySelector("main").replaceChildren(); // their name and face must not linger behind the receipt
  await tell(
    "Receipt of erasure",
    notice("good", `Removed ${new Intl.ListFormat("en").format(removed)}.`),
    facts([
      ["Person's id", receipt.person_id],
      ["Erased", moment(receipt.erased_at)],
    ]),
    h(
      "div",
      h("h3", "Portico cannot reach"),
      h(
        "ul.bullets",
        receipt.beyond_reach.map((place) => h("li", place)),
      ),
    ),
  );
  location.replace("#/people");
}
