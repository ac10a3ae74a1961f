import { may, path, url } from "../lib/api.js";
import { h, icon } from "../lib/dom.js";

/** A picture in its frame. A silhouette shows where there is none, or it has expired. */
export function framed(src, alt = "") {
  const onerror = (event) => event.target.remove();
  return h("span.picture", icon("person"), src ? h("img", { loading: "lazy", alt, onerror, src }) : null);
}

/** Of a file that the user chose. */
export function thumbnail(file, alt) {
  const address = URL.createObjectURL(file);
  const picture = framed(address, alt);
  picture.querySelector("img").onload = () => URL.revokeObjectURL(address);
  return picture;
}

const stored = (address, alt) => framed(may("pictures") && url(address), alt);

export const portrait = (personId, alt) =>
  personId ? stored(path`people/${personId}/portrait`, alt) : framed();
export const photo = (personId, id, alt) =>
  id ? stored(path`people/${personId}/photos/${id}`, alt) : framed();

/** One of a passage's aligned faces. The first is the best. */
export const face = ({ id, pictures }, position = 0, alt = "") =>
  pictures === 0 ? framed() : stored(path`passages/${id}/pictures/${position}`, alt);

export const fusedFace = ({ id }, alt) => stored(path`passages/${id}/fused`, alt);

export const removable = (picture, label, onclick) =>
  h(
    "div.photo",
    picture,
    h("button.square", { type: "button", "aria-label": `Remove ${label}`, onclick }, icon("close")),
  );
