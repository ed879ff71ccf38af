// Builds elements. Text only ever becomes text nodes, so a name cannot be markup.

/** `el("p.note", { role: "alert", onclick }, ...children)`. Attributes and children that are false are left out. */
export function el(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes.filter(Boolean));
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value !== false && value !== undefined) element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, ...children);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(Boolean));
  return element;
}

/** Users' text, kept apart from the words around it whichever way its script runs. */
export const own = (text) => el("bdi", {}, text);

/** Several things with commas between them. */
export const commas = (items) => items.map((item, n) => [n > 0 && ", ", item]);

/** A form's named controls as pairs, without those that are empty. */
export const filledIn = (form) => [...new FormData(form)].filter(([, value]) => value !== "");

/** Hands a file to the browser's downloads. */
export function download(blob, name) {
  const KEPT_MS = 60_000; // Safari reads it only after asking the user
  const link = el("a", { href: URL.createObjectURL(blob), download: name });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), KEPT_MS);
}
