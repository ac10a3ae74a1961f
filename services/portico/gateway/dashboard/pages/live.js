// Each camera's picture and health, and passages as they happen.

import { api, may } from "../lib/api.js";
import { fill, h, repeat } from "../lib/dom.js";
import { followEvents } from "../lib/events.js";
import { recently } from "../lib/format.js";
import { badge, empty, noCameras, notice } from "../parts/notices.js";
import { arrivalRow, passageRow } from "../parts/passage-row.js";
import { health, healthInWords, preview } from "../parts/preview.js";

const LATEST = 20;
const HEALTH_SECONDS = 3;

export function livePage({ signal }) {
  const invitation = h("div.problem");
  if (may("people")) inviteToEnrol(invitation);
  return [h("h1", "Live"), invitation, h("div.columns", cameraWall(signal), feed(signal))];
}

async function inviteToEnrol(place) {
  if ((await api.get("people", { limit: 1 })).items.length) return;
  const link = h("a", { href: "#/people" }, "Enrol somebody");
  fill(place, notice("warning", "Nobody is enrolled yet, so no passage can be named. ", link));
}

function cameraWall(signal) {
  const wall = h("div.wall");
  const headers = new Map();
  const nothing = h("div.card", noCameras());

  function show(camera) {
    if (!headers.has(camera.name)) {
      headers.set(camera.name, h("header.spread"));
      wall.append(h("section.card.flush", headers.get(camera.name), preview(camera.name, signal)));
    }
    const title = h("div.cluster", h("h2", camera.name), health(camera));
    fill(headers.get(camera.name), title, h("small", healthInWords(camera)));
  }

  repeat(HEALTH_SECONDS, signal, async () => {
    const reply = await api.get("cameras").catch(() => ({})); // the warning above the page says why
    reply.items?.forEach(show);
    if (headers.size) nothing.remove();
    else if (reply.items && !nothing.isConnected) wall.append(nothing);
  });
  return wall;
}

function feed(signal) {
  const list = h("ul.rows.feed", { "aria-live": "polite" });
  const connection = h("span", { role: "status" });
  const nothing = h("div");
  const rows = new Map(); // by passage id, oldest first
  let turn = Promise.resolve();
  // One change at a time, so that a slow reload never overwrites a later event.
  const inTurn = (change) => (turn = turn.then(change).catch(() => {}));

  function put(event) {
    const row = event.type === "identified" ? arrivalRow(event) : passageRow(event, recently);
    if (rows.has(event.id)) rows.get(event.id).replaceWith(row);
    else list.prepend(row);
    rows.set(event.id, row);
    if (rows.size > LATEST) drop(rows.keys().next().value);
  }

  function drop(id) {
    rows.get(id).remove();
    rows.delete(id);
  }

  let reloadIsDue = false;
  function reload() {
    if (reloadIsDue) return; // a staff list sends thousands of events at once
    reloadIsDue = true;
    inTurn(async () => {
      reloadIsDue = false;
      const { items } = may("history") ? await api.get("passages", { limit: LATEST }) : { items: [] };
      [...rows.keys()].forEach(drop);
      items.reverse().forEach(put);
      fill(
        nothing,
        empty("person", "Nobody has passed yet", "Each walk past a camera appears here as it happens."),
      );
    });
  }

  followEvents(signal, {
    onopen() {
      fill(connection, badge("good", h("span.dot"), "Listening"));
      reload();
    },
    onlost: () => fill(connection, badge("warning", "Reconnecting…")),
    onevent: (event) =>
      ["identified", "passage"].includes(event.type) ? inTurn(() => put(event)) : reload(),
  });

  return h("section.card.flush", h("header.spread", h("h2", "Passages"), connection), list, nothing);
}
