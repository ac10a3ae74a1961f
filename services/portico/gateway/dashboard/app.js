// Signs in, then shows the page that the address names, such as #/history?camera=door.
// A page is a function from { id, query, signal } to elements; `signal` aborts when the page is left.

import { api, may, session } from "./lib/api.js";
import { fill } from "./lib/dom.js";
import { cameraPage, camerasPage } from "./pages/cameras.js";
import { historyPage, passagePage } from "./pages/history.js";
import { livePage } from "./pages/live.js";
import { peoplePage } from "./pages/people.js";
import { personPage } from "./pages/person.js";
import { signInPage } from "./pages/sign-in.js";
import { empty, failure, toast } from "./parts/notices.js";
import { warning, warnWhileNotWatching } from "./parts/watching.js";

const SECTIONS = {
  live: { title: "Live", scopes: ["events"], all: livePage },
  history: { title: "History", scopes: ["history"], all: historyPage, one: passagePage },
  people: { title: "People", scopes: ["people"], all: peoplePage, one: personPage },
  cameras: { title: "Cameras", scopes: ["history"], all: camerasPage, one: cameraPage },
};

const main = document.querySelector("main");
const frame = document.querySelector("#frame");
let visit = new AbortController();

async function show() {
  const [address, query] = location.hash.slice(2).split("?");
  const [name, id] = address.split("/");
  if (!Object.hasOwn(SECTIONS, name)) return goHome();
  visit.abort();
  visit = new AbortController();
  const { signal } = visit;
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
  for (const link of frame.querySelectorAll("nav a"))
    link.ariaCurrent = link.hash === `#/${name}` ? "page" : null;
  document.title = `${SECTIONS[name].title} · Portico`; // never a name: titles stay in the browser's history
  main.ariaBusy = true;
  const content = await draw(SECTIONS[name], id, new URLSearchParams(query), signal).catch((error) =>
    failure(error, show),
  );
  if (signal.aborted) return;
  fill(main, warning, content);
  main.ariaBusy = false;
  main.focus();
  scrollTo(0, 0);
}

async function draw({ scopes, all, one = all }, id, query, signal) {
  if (!may(...scopes)) return empty("warning", "Not with this token", `This page needs the ${scopes} scope.`);
  return id ? one({ id: decodeURIComponent(id), signal }) : all({ query, signal });
}

function goHome() {
  const home = Object.keys(SECTIONS).find((name) => may(...SECTIONS[name].scopes));
  location.replace(`#/${home ?? "live"}`);
}

function enter(granted) {
  Object.assign(session, granted);
  document.querySelector("#holder").textContent = session.holder;
  for (const link of frame.querySelectorAll("nav a"))
    link.hidden = !may(...SECTIONS[link.hash.slice(2)].scopes);
  frame.hidden = false;
  warnWhileNotWatching();
  show();
}

/** Uses the code of a sign-in link if there is one, and otherwise the session that the browser may hold. */
async function start() {
  const token = new URLSearchParams(location.hash.slice(1)).get("token");
  let refusal;
  if (token) {
    history.replaceState(null, "", location.pathname);
    refusal = await api.post("session", { token }).then(
      () => null,
      (error) => error.message,
    );
  }
  await api.get("session").then(enter, (error) => {
    fill(main, signInPage(enter, refusal ?? (error.status === 401 ? null : error.message)));
    main.querySelector("input").focus();
  });
}

addEventListener("hashchange", () => {
  if (location.hash.startsWith("#token=")) location.reload();
  else if (session.holder !== null) show();
});

// Whatever a click started and nobody caught is told to the user.
addEventListener("unhandledrejection", (event) => toast(event.reason.message, "danger"));

// A photo dropped beside a drop zone would replace the dashboard in the tab.
for (const type of ["dragover", "drop"]) addEventListener(type, (event) => event.preventDefault());

document.querySelector("#sign-out").addEventListener("click", async () => {
  await api.delete("session");
  location.reload();
});

start();
