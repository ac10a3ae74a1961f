// Stored passages, newest first, with camera outages among them. The filters live in the address.

import { api, may, path, url, withQuery } from "../lib/api.js";
import { fill, h, icon } from "../lib/dom.js";
import { day, duration, fromField, recently, toField } from "../lib/format.js";
import { REASONS } from "../lib/reasons.js";
import { choosePerson } from "../parts/choose-person.js";
import { backLink, button, field, input, select } from "../parts/controls.js";
import { empty } from "../parts/notices.js";
import { paged } from "../parts/paged.js";
import { passageView } from "../parts/passage.js";
import { passageRow } from "../parts/passage-row.js";

const FILTERS = ["person_id", "camera", "outcome", "held", "since", "until"];
const ROWS_A_PAGE = 50;
const OUTCOMES = [
  ["", "Any outcome"],
  ["named", "Named"],
  ["unnamed", "Not named"],
  ...Object.entries(REASONS).map(([reason, { label }]) => [reason, `Not named: ${label.toLowerCase()}`]),
  ["held", "On hold"],
];

export async function historyPage({ query }) {
  const filters = Object.fromEntries(FILTERS.map((name) => [name, query.get(name)]));
  const [cameras, person] = await Promise.all([
    api.get("cameras"),
    filters.person_id && may("people") && api.get(path`people/${filters.person_id}`),
  ]);
  const csv = h("a.button", { download: true }, icon("download"), "Export CSV");
  const clear = h("a.button.quiet", { href: "#/history" }, "Clear filters");
  const results = h("div.card.flush");

  function apply(changes) {
    Object.assign(filters, changes);
    history.replaceState(null, "", withQuery("#/history", filters));
    csv.href = url("passages.csv", filters);
    clear.hidden = !Object.values(filters).some(Boolean);
    fill(results, timeline({ ...filters }, !clear.hidden));
  }

  apply({});
  return [
    h("div.spread", h("h1", "History"), h("div.cluster", clear, csv)),
    filterBar(filters, cameras.items, person, apply),
    results,
  ];
}

export const passagePage = async ({ id }) => [
  backLink("#/history", "History"),
  h("h1", "Passage"),
  h("div.card.narrow", await passageView(id)),
];

function filterBar(filters, cameras, person, apply) {
  const chosen = h("span.clipped", person?.name ?? "Anybody");
  async function choose() {
    const choice = await choosePerson("Show whose passages?", null, "Anybody");
    if (choice === undefined) return;
    fill(chosen, choice?.name ?? "Anybody");
    apply({ person_id: choice?.id });
  }

  function onchange({ target: { name, value, type } }) {
    if (name === "outcome")
      apply(value === "held" ? { held: true, outcome: null } : { held: null, outcome: value });
    else apply({ [name]: type === "datetime-local" ? fromField(value) : value });
  }

  const time = (name) => input(name, toField(filters[name]), { type: "datetime-local" });
  return h(
    "div.filters",
    { role: "search", onchange },
    may("people") && field("Person", button("chooser", choose, chosen)),
    field(
      "Camera",
      select("camera", filters.camera, [["", "Any camera"], ...cameras.map(({ name }) => [name, name])]),
    ),
    field("Outcome", select("outcome", filters.held ? "held" : filters.outcome, OUTCOMES)),
    field("From", time("since")),
    field("Until", time("until")),
  );
}

function timeline(filters, isFiltered) {
  const drawn = new Set(); // an outage can overlap two pages
  let until = filters.until;
  let heading;

  /** A page of passages, and the outages in the stretch of time that it covers. */
  async function load(cursor) {
    const page = await api.get("passages", { ...filters, cursor, limit: ROWS_A_PAGE });
    const since = page.next ? page.items.at(-1).started_at : filters.since;
    const outages = await api.get("outages", { camera: filters.camera, since, until, limit: ROWS_A_PAGE });
    until = since;
    return { ...page, outages };
  }

  function draw({ items, outages }) {
    const fresh = outages.items.filter(({ camera, started_at }) => !drawn.has(camera + started_at));
    for (const { camera, started_at } of fresh) drawn.add(camera + started_at);
    const entries = [
      ...items.map((passage) => [passage.started_at, passageRow(passage)]),
      ...fresh.map((outage) => [outage.ended_at ?? Date.now(), outageRow(outage)]),
    ].sort(([first], [second]) => new Date(second) - new Date(first));
    const rows = entries.flatMap(([time, row]) => {
      if (day(time) === heading) return [row];
      heading = day(time);
      return [h("li.day", h("h2", heading)), row];
    });
    if (outages.next) rows.push(warningRow("There were more outages", "Narrow the time to see them all."));
    return rows;
  }

  const nothing = isFiltered
    ? empty("search", "No passage matches", "No camera was down in that time either. Try wider filters.")
    : empty("history", "No passages yet", "Each walk past a camera is kept here, named or not.");
  return paged({ list: h("ul.rows.timeline"), load, draw, nothing });
}

const warningRow = (title, text) =>
  h(
    "li",
    h("div.row.outage", h("span", icon("warning")), h("div.who", h("strong", title), h("small", text))),
  );

function outageRow({ camera, started_at, ended_at, reason }) {
  const title = ended_at
    ? `${camera} was not watched for ${duration(started_at, ended_at)}`
    : `${camera} is not watched`;
  const span = ended_at
    ? `${recently(started_at)} to ${recently(ended_at)}`
    : `Since ${recently(started_at)}`;
  return warningRow(title, `${span} · ${reason}`);
}
