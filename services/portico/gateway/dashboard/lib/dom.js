// Builds elements. A string is always appended as a text node, so nothing that users type is parsed as HTML.

const SVG = "http://www.w3.org/2000/svg";

/** `h("a.button.quiet", { href, onclick }, "Text")`. The attributes may be left out. */
export const h = (selector, ...parts) => build((tag) => document.createElement(tag), selector, parts);
export const svg = (selector, ...parts) =>
  build((tag) => document.createElementNS(SVG, tag), selector, parts);

function build(create, selector, parts) {
  const [tag, ...classes] = selector.split(".");
  const element = create(tag);
  const attributes = parts[0]?.constructor === Object ? parts.shift() : {};
  if (classes.length) element.classList.add(...classes);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "style")
      Object.assign(element.style, value); // the policy forbids the attribute
    else if (isGiven(value)) element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, parts);
}

const isGiven = (value) => value !== null && value !== undefined && value !== false;

/** Replaces the children. Lists are flattened; null and false are left out. */
export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(isGiven));
  return element;
}

export const icon = (name) => svg("svg.icon", { "aria-hidden": "true" }, svg("use", { href: `#${name}` }));

/** Runs `work` again and again while the tab is visible, until `signal` aborts. It may return another pause. */
export async function repeat(seconds, signal, work) {
  while (!signal.aborted) {
    const pause = document.hidden ? seconds : ((await work()) ?? seconds);
    await new Promise((resolve) => setTimeout(resolve, pause * 1000));
  }
}
