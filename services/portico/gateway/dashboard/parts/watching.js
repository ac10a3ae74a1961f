// The warning above every page, for as long as a walker could be missed.

import { api } from "../lib/api.js";
import { fill, h, repeat } from "../lib/dom.js";
import { sentence } from "../lib/format.js";
import { notice } from "./notices.js";

const POLL_SECONDS = 1;
const PATIENCE_MS = 5000;

export const warning = h("div.problem", { id: "watching", "aria-live": "assertive" });

const describe = ({ cameras, reason }) => [`Not watching ${cameras.join(", ") || "any camera"}.`, reason];

export function warnWhileNotWatching() {
  let shown = "[]";
  repeat(POLL_SECONDS, new AbortController().signal, async () => {
    const lines = await api.get("status", {}, AbortSignal.timeout(PATIENCE_MS)).then(
      ({ problems }) => problems.map(describe),
      (error) => [["Portico may not be watching.", error.message]],
    );
    if (JSON.stringify(lines) === shown) return; // or a screen reader would say it again each second
    shown = JSON.stringify(lines);
    const paragraphs = lines.map(([title, reason]) => h("p", h("strong", title), " ", sentence(reason)));
    fill(warning, lines.length > 0 && notice("danger", paragraphs));
  });
}
