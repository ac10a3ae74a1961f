// A camera's picture with its tracks, and its health.

import { api, may, path } from "../lib/api.js";
import { fill, h, repeat } from "../lib/dom.js";
import { sentence } from "../lib/format.js";
import { badge } from "./notices.js";

const POLL_SECONDS = 0.15;
const STALE_MS = 6000; // a watched camera sends a picture at least every second, even of an empty room
const NO_PICTURE = "No picture is arriving.";
const STATES = {
  starting: ["warning", "Starting"],
  up: ["good", "Up"],
  down: ["danger", "Down"],
  ended: ["neutral", "Stopped"],
};

export function health({ state, problem }) {
  const unwatched = problem && state !== "down" && state !== "starting";
  const [tone, label] = unwatched ? ["danger", "Not watched"] : (STATES[state] ?? ["neutral", "Not live"]);
  return badge(tone, h("span.dot"), label);
}

export function healthInWords({ state, reason, problem, width, height, fps }) {
  if (problem) return sentence(problem);
  if (state === "up")
    return [width && `${width} × ${height}`, fps && `${Math.round(fps)} fps`].filter(Boolean).join(" · ");
  if (state === "down") return sentence(reason || NO_PICTURE);
  return state === "unknown" ? "A recording, or not started" : "";
}

const share = (value) => `${100 * value}%`;

function outline({ box: [x, y, width, height], person }) {
  const style = { left: share(x), top: share(y), width: share(width), height: share(height) };
  // The name goes under the face, but stays in the picture when the face does not.
  const left = `clamp(3rem, ${share(x + width / 2)}, 100% - 3rem)`;
  const top = `min(${share(y + height)} + 5px, 100% - 2rem)`;
  return [
    h(person ? "div.track.named" : "div.track", { style }),
    person && h("span.tag.clipped", { style: { left, top } }, person),
  ];
}

/** Asks for pictures only while it can be seen, since asking is what makes the workers produce them. */
export function preview(camera, signal, overlay) {
  const canvas = h("canvas", { role: "img", "aria-label": `What ${camera} sees` });
  const tracks = h("div.tracks");
  const status = h("p", may("pictures") ? "Waiting for a picture…" : "This token may not see pictures.");
  const screen = h("div.screen", h("div.view", canvas, tracks, overlay), status);
  let inView = false;
  let shown = { at: null, when: Date.now() };

  function say(text) {
    fill(status, text).hidden = !text;
    if (text) fill(tracks);
  }

  async function update() {
    const frame = await api.get(path`cameras/${camera}/preview`);
    if (frame && frame.at !== shown.at) {
      shown = { at: frame.at, when: Date.now() };
      await paint(frame.jpeg);
      say("");
    }
    if (Date.now() - shown.when > STALE_MS) say(shown.at ? "The picture has stopped." : NO_PICTURE);
    else if (frame) fill(tracks, frame.tracks.map(outline));
  }

  async function paint(jpeg) {
    const bytes = Uint8Array.from(atob(jpeg), (character) => character.charCodeAt(0));
    const image = await createImageBitmap(new Blob([bytes]));
    Object.assign(canvas, { width: image.width, height: image.height });
    screen.style.setProperty("--aspect", image.width / image.height);
    canvas.getContext("bitmaprenderer").transferFromImageBitmap(image);
  }

  if (may("pictures")) {
    const watcher = new IntersectionObserver((entries) => (inView = entries.at(-1).isIntersecting));
    watcher.observe(screen);
    signal.addEventListener("abort", () => watcher.disconnect());
    repeat(POLL_SECONDS, signal, async () => {
      if (inView) await update().catch(() => say(NO_PICTURE));
      return Date.now() - shown.when > STALE_MS ? 1 : POLL_SECONDS;
    });
  }
  return screen;
}
