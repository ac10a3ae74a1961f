import { fill, h } from "../lib/dom.js";
import { button } from "./controls.js";
import { failure } from "./notices.js";

/**
 * Fills `list` a page at a time, as its end scrolls near.
 * `load(cursor)` gives { items, next }, `draw(page)` gives elements, and `nothing` stands in for an empty list.
 */
export function paged({ list, load, draw, nothing }) {
  const end = h("div.more", h("span.muted", "Loading…"));
  const nearing = new IntersectionObserver(([entry]) => entry.isIntersecting && more(), {
    rootMargin: "400px",
  });
  let cursor = null;
  let loading = false;

  async function more() {
    if (loading) return;
    loading = true;
    nearing.disconnect();
    try {
      const page = await load(cursor);
      list.append(...draw(page));
      cursor = page.next;
      fill(end, cursor ? button("plain", more, "Show more") : !list.children.length && nothing);
      if (cursor) nearing.observe(end);
    } catch (error) {
      fill(end, failure(error, more));
    }
    loading = false;
  }

  more();
  return h("div", list, end);
}
