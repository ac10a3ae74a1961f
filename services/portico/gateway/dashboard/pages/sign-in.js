import { api } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { field, form, input } from "../parts/controls.js";
import { notice } from "../parts/notices.js";

export function signInPage(enter, problem) {
  const token = input("token", "", { type: "password", required: true, autocomplete: "current-password" });
  const signIn = form(field("Token", token), h("button.primary.wide", "Sign in"), async (values) =>
    enter(await api.post("session", { token: values.token.trim() })),
  );
  if (problem) fill(signIn.querySelector(".problem"), notice("danger", problem));
  return h(
    "div.sign-in.stack",
    h("img", { src: "dashboard/icon.svg", alt: "", width: 56, height: 56 }),
    h("h1", "Sign in to Portico"),
    h("div.card", signIn),
    h("small", "No token? Run ", h("code", "portico tokens link"), " where Portico runs, and open the link."),
  );
}
