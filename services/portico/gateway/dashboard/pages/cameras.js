// How well each camera is placed, and the zone that it watches.

import { api, may, path, withQuery } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { count, percent, recently } from "../lib/format.js";
import { backLink, button } from "../parts/controls.js";
import { badge, noCameras, notice, toast } from "../parts/notices.js";
import { health, healthInWords, preview } from "../parts/preview.js";
import { ZoneEditor } from "../parts/zone-editor.js";

const BINS = 16;

export async function camerasPage({ signal }) {
  const { items } = await api.get("cameras");
  if (!items.length) return [h("h1", "Cameras"), h("div.card", noCameras())];
  if (items.length === 1) return cameraView(items[0], signal);
  return [h("h1", "Cameras"), h("ul.cameras", await Promise.all(items.map(overview)))];
}

export async function cameraPage({ id, signal }) {
  const camera = (await api.get("cameras")).items.find(({ name }) => name === id);
  if (!camera) throw Object.assign(new Error(), { status: 404 });
  return [backLink("#/cameras", "Cameras"), await cameraView(camera, signal)];
}

const statisticsOf = ({ name }) => api.get(path`cameras/${name}/statistics`);
const median = (rising) => Math.round(rising[Math.floor(rising.length / 2)]);
const figure = (value, label) => h("div.figure", h("strong.number", value), h("small", label));

const figures = ({ passages, unnamed, poor_quality, face_widths }) =>
  h(
    "div.figures",
    figure(passages ? percent(unnamed / passages) : "–", "not named"),
    figure(passages ? percent(poor_quality / passages) : "–", "poor view"),
    figure(passages ? `${median(face_widths)} px` : "–", "median face"),
  );

async function overview(camera) {
  const statistics = await statisticsOf(camera);
  const title = h(
    "div",
    h("div.spread", h("h2", camera.name), health(camera)),
    h("small.clipped", healthInWords(camera) || "\u00a0"),
  );
  const warning = statistics.often_poor && h("div", badge("warning", "Many poor views"));
  const advised = camera.advice.length > 0 && h("div", badge("warning", "Needs adjusting"));
  return h(
    "li",
    h("a.card.stack", { href: path`#/cameras/${camera.name}` }, title, figures(statistics), warning, advised),
  );
}

const downSince = ({ state, since }) => state === "down" && since && h("small", `since ${recently(since)}`);

async function cameraView(camera, signal) {
  const [zone, statistics] = await Promise.all([
    api.get(path`cameras/${camera.name}/zone`),
    statisticsOf(camera),
  ]);
  return [
    h(
      "div.spread",
      h("div.cluster", h("h1", camera.name), health(camera), downSince(camera)),
      h("small", healthInWords(camera)),
    ),
    camera.advice.map((words) => notice("warning", h("p", words))),
    h("div.columns", zoneCard(camera, zone, signal), facesCard(camera, statistics)),
  ];
}

function zoneCard(camera, saved, signal) {
  const address = path`cameras/${camera.name}/zone`;
  const status = h("small", { role: "status" });
  const keep = async (request) => {
    saved = await request;
    editor.set(saved.points);
    toast("Zone saved. The camera takes it up within seconds.");
  };
  const save = button("primary", () => keep(api.put(address, { points: editor.corners })), "Save zone");
  const discard = button("quiet", () => editor.set(saved.points), "Discard");
  const reset = button("quiet", () => keep(api.delete(address)), "Use the settings' zone");
  const editor = new ZoneEditor(may("admin"), () => {
    const corners = editor.corners.length;
    const changed = String(editor.corners) !== String(saved.points);
    save.disabled = !changed || corners === 1 || corners === 2;
    discard.hidden = !changed;
    reset.hidden = changed || saved.origin === "settings";
    fill(status, describeZone(corners), changed && h("strong", " Not saved yet."));
  });
  editor.set(saved.points);
  const tools = may("admin") && [
    h(
      "small",
      "Click the picture to add a corner, drag one to move it, and double-click to remove it. By keyboard: ",
      h("kbd", "Tab"),
      " to a corner, then the arrow keys or ",
      h("kbd", "Delete"),
      ".",
    ),
    h(
      "div.spread",
      h(
        "div.cluster",
        button("plain", () => editor.addCorner(), "Add a corner"),
        button("plain", () => editor.set([]), "Clear"),
      ),
      h("div.cluster", reset, discard, save),
    ),
  ];
  return h(
    "section.card.flush.zoning",
    h("header.spread", h("h2", "Zone"), status),
    preview(camera.name, signal, editor.element),
    tools && h("footer.stack", tools),
  );
}

function describeZone(corners) {
  if (corners === 0) return "The whole picture is watched.";
  return corners < 3 ? "A zone needs three corners." : "Only faces inside the zone are watched.";
}

function facesCard(camera, statistics) {
  const { passages, face_widths } = statistics;
  if (!passages)
    return h(
      "section.card.stack",
      h("h2", "Faces"),
      h("p.muted", "Figures appear once somebody has passed."),
    );
  const unnamed = withQuery("#/history", { camera: camera.name, outcome: "unnamed" });
  return h(
    "section.card.stack",
    h("div", h("h2", "Faces"), h("small", `From its latest ${count(passages, "passage")}`)),
    figures(statistics),
    statistics.often_poor && poorViewAdvice(camera),
    histogram(face_widths),
    camera.min_face && h("small", `Faces narrower than ${camera.min_face} px make no passage.`),
    h("small", h("code", "portico doctor"), " advises on placing the camera."),
    h("a", { href: unnamed }, "See the unnamed passages"),
  );
}

const poorViewAdvice = ({ name }) =>
  notice(
    "warning",
    h("p", "Many faces are too grainy, blurred or turned away to judge, so enrolled people go unnamed."),
    h("p", "Light the faces from the camera's side, and check its focus, lens, bit rate and aim."),
    h("a", { href: withQuery("#/history", { camera: name, outcome: "poor_quality" }) }, "See when it happens"),
  );

function histogram(widths) {
  const step = 5 * Math.ceil((widths.at(-1) + 1) / BINS / 5);
  const counts = Array(BINS).fill(0);
  for (const width of widths) counts[Math.floor(width / step)] += 1;
  const bar = (number, bin) =>
    h("span", {
      title: `${bin * step} to ${(bin + 1) * step} px: ${count(number, "passage")}`,
      style: { height: `${(100 * number) / Math.max(...counts)}%` },
    });
  const label = `Face widths, from ${Math.round(widths[0])} to ${Math.round(widths.at(-1))} pixels`;
  return h(
    "figure",
    h("div.histogram", { role: "img", "aria-label": label }, counts.map(bar)),
    h("figcaption.spread", h("small", "0"), h("small", "Face width"), h("small", `${BINS * step} px`)),
  );
}
