// Builds elements. Text only ever becomes text nodes, so a name cannot be markup.

/** `el("p.note", { role: "alert", onclick }, ...children)`. Attributes and children that are false are left out. */
export function el(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes.filter(Boolean));
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value !== false) element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, ...children);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat().filter(Boolean));
  return element;
}

/** A name, kept apart from the words around it whichever way its script runs. */
export const person = (name) => el("bdi", {}, name);

export const button = (classes, onclick, ...children) => el(`button.${classes}`, { type: "button", onclick }, ...children);

export const field = (label, control) => el("label.field", {}, label, control);

export const checkbox = (label, name, value = "true") =>
  el("label.check", {}, el("input", { type: "checkbox", name, value }), label);

export const select = (attributes, choices) =>
  el("select", attributes, choices.map(([value, label]) => el("option", { value }, label)));

export const heading = (title, lead) => el("div", {}, el("h1", { tabindex: -1 }, title), el("p.muted", {}, lead));

export const waiting = (words) => el("div.empty", { role: "status" }, el("div.spinner"), words);

export const counted = (count, one, several = `${one}s`) => `${count.toLocaleString("en")} ${count === 1 ? one : several}`;

export const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/** Shows a modal dialog, which leaves the page when it closes. The browser keeps and restores the focus. */
export function openDialog(title, ...children) {
  const dialog = el(
    "dialog.card",
    { "aria-labelledby": "dialog-title", onclose: () => dialog.remove() },
    el("div.stack", {}, el("h2", { id: "dialog-title" }, title), ...children),
  );
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}
