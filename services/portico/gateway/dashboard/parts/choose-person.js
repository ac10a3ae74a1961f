import { api } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { button, dialog, searchField } from "./controls.js";
import { paged } from "./paged.js";
import { photo } from "./pictures.js";

/** Resolves to the chosen person; to null for the other choice, `otherwise`; or to undefined if dismissed. */
export function choosePerson(title, text, otherwise) {
  return dialog(title, (close) => {
    const choice = (person) =>
      h(
        "li",
        button(
          "row",
          () => close(person),
          photo(person.id, person.photo_id),
          h("span.who", h("strong.clipped", person.name), h("small.clipped", person.external_id)),
        ),
      );
    const matches = (search) =>
      paged({
        list: h("ul"),
        load: (cursor) => api.get("people", { search, cursor, limit: 20 }),
        draw: (page) => page.items.map(choice),
        nothing: h("p.muted", search ? "Nobody matches." : "Nobody is enrolled yet."),
      });
    const results = h("div.choices", matches(""));
    return h(
      "div.stack",
      text && h("p", text),
      searchField("", (search) => fill(results, matches(search))),
      results,
      button("plain", () => close(null), otherwise),
    );
  });
}
