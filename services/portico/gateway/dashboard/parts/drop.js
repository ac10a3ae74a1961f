import { h, icon } from "../lib/dom.js";

/** Makes `element` take dropped files. */
export function acceptDrops(element, onfiles) {
  element.addEventListener("dragover", (event) =>
    element.classList.toggle("dropping", event.dataTransfer.types.includes("Files")),
  );
  element.addEventListener("dragleave", () => element.classList.remove("dropping"));
  element.addEventListener("drop", (event) => {
    element.classList.remove("dropping");
    if (event.dataTransfer.files.length) onfiles([...event.dataTransfer.files]);
  });
  return element;
}

/** Takes photos by drop, or through the browser's file chooser. */
export function dropZone(label, hint, onfiles) {
  const onchange = ({ target }) => {
    onfiles([...target.files]);
    target.value = "";
  };
  const chooser = h("input", { type: "file", multiple: true, accept: "image/*,.heic,.heif", onchange });
  return acceptDrops(h("label.drop", icon("photo"), h("strong", label), h("small", hint), chooser), onfiles);
}
