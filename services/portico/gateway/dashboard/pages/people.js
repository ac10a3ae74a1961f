// Everybody who is enrolled.

import { api, path, withQuery } from "../lib/api.js";
import { fill, h, icon } from "../lib/dom.js";
import { recently } from "../lib/format.js";
import { button, searchField } from "../parts/controls.js";
import { acceptDrops } from "../parts/drop.js";
import { enrolFromPhotos } from "../parts/enrol.js";
import { badge, empty } from "../parts/notices.js";
import { paged } from "../parts/paged.js";
import { photo } from "../parts/pictures.js";

export function peoplePage({ query }) {
  const results = acceptDrops(h("div.gallery"), enrol);

  function show(search) {
    history.replaceState(null, "", withQuery("#/people", { search }));
    const list = paged({
      list: h("ul.people"),
      load: (cursor) => api.get("people", { search, cursor, limit: 60 }),
      draw: (page) => page.items.map(card),
      nothing: h("div.card", search ? nobodyMatches() : nobodyYet()),
    });
    fill(results, list);
  }

  show(query.get("search"));
  const add = button("primary", () => enrol(), icon("add"), "Enrol a person");
  return [h("div.spread", h("h1", "People"), add), searchField(query.get("search"), show), results];
}

async function enrol(files) {
  const person = await enrolFromPhotos(files);
  if (person) location.hash = path`#/people/${person.id}`;
}

const nobodyMatches = () => empty("search", "Nobody matches", "Try part of a name, or a whole external id.");

const nobodyYet = () =>
  empty("people", "Nobody is enrolled yet", [
    "Drop somebody's photo here to begin. For a whole folder or a staff list, use ",
    h("code", "portico enroll"),
    ".",
  ]);

/** Why somebody is not recognised at present, if they are not. */
export function standing({ active, active_until, photo_count }) {
  if (!active) return badge("neutral", "Inactive");
  if (active_until && new Date(active_until) <= Date.now()) return badge("neutral", "Ended");
  return photo_count === 0 && badge("warning", "No photo");
}

function card(person) {
  const { id, name, external_id, photo_id, last_seen } = person;
  const notes = [external_id, last_seen && `Seen ${recently(last_seen)}`].filter(Boolean);
  const about = h(
    "div.who",
    h("strong.clipped", name),
    notes.map((note) => h("small.clipped", note)),
    standing(person),
  );
  return h("li", h("a.card", { href: path`#/people/${id}` }, photo(id, photo_id), about));
}
