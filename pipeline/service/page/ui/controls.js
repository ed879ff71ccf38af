// The controls and small parts that every view is made of. A tone is "good", "warn" or "bad".

import { el } from "./dom.js";
import { icon } from "./icons.js";

export const button = (classes, onclick, ...children) =>
  el(`button.${classes}`, { type: "button", onclick }, ...children);

/** Gives a control a fuller name than it shows, where a page has many that show the same. */
export function named(label, control) {
  control.setAttribute("aria-label", label);
  return control;
}

export const field = (label, control) => el("label.field", {}, label, control);

/** A phone must not respell or capitalise a name, nor a browser offer the last person's. */
export const textInput = (name, attributes = {}) =>
  el("input", {
    name,
    dir: "auto",
    autocomplete: "off",
    autocapitalize: "none",
    autocorrect: "off",
    spellcheck: "false",
    ...attributes,
  });

export const nameInput = (name, value) =>
  textInput(name, { required: true, value, pattern: ".*\\S.*", title: "A name" });

export const checkbox = (label, name, value = "true", attributes = {}) =>
  el("label.check", {}, el("input", { type: "checkbox", name, value, ...attributes }), el("span", {}, label));

export const choices = (legend, ...boxes) => el("fieldset.choices", {}, el("legend", {}, legend), boxes);

/** `options` are pairs of a value and its label. */
export const select = (attributes, options, chosen) =>
  el(
    "select",
    attributes,
    options.map(([value, label]) => el("option", { value, selected: value === chosen }, label)),
  );

export const heading = (title, lead, ...actions) =>
  el(
    "div.heading",
    {},
    el("div", {}, el("h1", { tabindex: -1 }, title), el("p.muted", {}, lead)),
    actions.length > 0 && el("div.actions", {}, actions),
  );

export const card = (title, ...children) => el("section.card.stack", {}, el("h2", {}, title), children);

export const tag = (tone, ...children) => el(`span.tag.${tone}`, {}, children);

export const note = (tone, ...children) => el(`p.note.${tone}`, {}, children);

export const waiting = (words) => el("div.empty", { role: "status" }, el("div.spinner"), words);

export const empty = (iconName, words) => el("div.empty.idle", {}, icon(iconName), words);

/** One line of a list: what it is, facts about it, and what can be done to it. */
export const row = (title, facts, ...actions) =>
  el("li", {}, el("div.subject", {}, title), el("div.tags", {}, facts), el("div.actions", {}, actions));
