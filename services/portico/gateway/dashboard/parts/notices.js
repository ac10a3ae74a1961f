// Ways to tell the user something.

import { h, icon } from "../lib/dom.js";

const TOAST_MS = 6000;

export const badge = (tone, ...content) => h(`span.badge.${tone}`, content);

export const notice = (tone, ...content) =>
  h(`div.notice.${tone}`, icon(tone === "good" ? "check" : "warning"), h("div", content));

export const empty = (symbol, title, text, ...actions) =>
  h("div.empty", h("div.arch", icon(symbol)), h("h2", title), h("p", text), actions);

export function failure(error, retry) {
  if (error.status === 404) return empty("search", "Not here", "It may have expired, or been erased.");
  const again = h("button", { type: "button", onclick: retry }, "Try again");
  return empty("warning", "That did not load", error.message, again);
}

export function toast(text, tone = "plain") {
  const element = h(`div.toast.${tone}`, { popover: "manual" }, text);
  document.querySelector("#toasts").replaceChildren(element);
  element.showPopover(); // above any open dialog
  setTimeout(() => element.remove(), TOAST_MS);
}

export const noCameras = () =>
  empty("cameras", "No cameras yet", [
    "Start one with ",
    h("code", "portico run door=rtsp://…"),
    ", or add it to ",
    h("code", "portico.toml"),
    ".",
  ]);
