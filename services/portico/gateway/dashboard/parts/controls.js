// Buttons, fields, forms and dialogs.

import { fill, h, icon } from "../lib/dom.js";
import { notice } from "./notices.js";

export const button = (kind, onclick, ...label) => h(`button.${kind}`, { type: "button", onclick }, label);

export const backLink = (href, label) => h("a.back", { href }, icon("back"), label);

export const field = (label, control, hint) =>
  h("label.field", h("span", label), control, hint && h("small", hint));

export const input = (name, value, attributes) =>
  h("input", { name, value, autocomplete: "off", ...attributes });

export const select = (name, chosen, options) =>
  h(
    "select",
    { name },
    options.map(([value, label]) => h("option", { value, selected: value === chosen }, label)),
  );

export const facts = (entries) =>
  h(
    "dl.facts",
    entries.filter(([, value]) => value).map(([name, value]) => h("div", h("dt", name), h("dd", value))),
  );

/** Calls `onsearch` when typing pauses. */
export function searchField(value, onsearch) {
  let pause;
  const label = "Search by name or external id";
  const oninput = (event) => {
    clearTimeout(pause);
    pause = setTimeout(() => event.target.isConnected && onsearch(event.target.value.trim()), 200);
  };
  const box = input("search", value, { type: "search", placeholder: label, "aria-label": label, oninput });
  return h("div.search", icon("search"), box);
}

/** Hands its values to `submit`, once at a time. A failure shows in the form, which keeps what was typed. */
export function form(fields, actions, submit) {
  const problem = h("div.problem", { role: "alert" });
  const element = h("form.stack", fields, problem, h("div.actions", actions));
  element.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (element.ariaBusy) return;
    element.ariaBusy = true;
    fill(problem);
    try {
      await submit(Object.fromEntries(new FormData(element)));
    } catch (error) {
      fill(problem, notice("danger", error.message));
    } finally {
      element.ariaBusy = null;
    }
  });
  return element;
}

/** Opens a modal dialog around `content(close)`. Resolves to what `close` was given, if anything. */
export function dialog(title, content, kind = "box") {
  return new Promise((resolve) => {
    let result;
    const close = (value) => {
      result = value;
      element.close();
    };
    const onclose = () => {
      element.remove();
      resolve(result);
    };
    const dismiss = h(
      "button.quiet.square",
      { "aria-label": "Close", onclick: () => close() },
      icon("close"),
    );
    const element = h(
      `dialog.${kind}`,
      { "aria-label": title, closedby: kind === "sheet" && "any", onclose },
      h("header", h("h2", title), dismiss),
      content(close),
    );
    document.body.append(element);
    element.showModal();
    element.querySelector("input")?.focus();
  });
}

/**
 * A dialog that asks before doing something. Resolves to what `submit` returned (or true), unless cancelled.
 * It stays open if `submit` returns false.
 */
export function ask({ title, body, action, kind = "primary", cancel = "Cancel", submit }) {
  return dialog(title, (close) => {
    const actions = [button("plain", () => close(), cancel), h(`button.${kind}`, action)];
    return form(body, actions, async (values) => {
      const result = await submit(values);
      if (result !== false) close(result ?? true);
    });
  });
}

export const tell = (title, ...body) =>
  dialog(title, (close) =>
    h(
      "div.stack",
      body,
      h(
        "div.actions",
        button("primary", () => close(), "Done"),
      ),
    ),
  );
