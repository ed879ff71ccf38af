// A person's attributes. Two of them bar a person from matching: `suspended` and `expires`.

import { change } from "../client/api.js";
import { button, card, field, named, row, tag, textInput } from "../ui/controls.js";
import { ask } from "../ui/dialogs.js";
import { el, own } from "../ui/dom.js";
import { today } from "../ui/format.js";
import { icon } from "../ui/icons.js";

const freeOf = ({ suspended, expires, ...free }) => Object.entries(free);

export const attributeTags = (attributes) => [
  attributes.suspended && tag("bad", "Suspended"),
  attributes.expires &&
    (attributes.expires <= today()
      ? tag("bad", `Expired ${attributes.expires}`)
      : tag("warn", `Expires ${attributes.expires}`)),
  freeOf(attributes).map(([name, value]) => tag("", el("span", {}, own(name), ": ", own(value)))),
];

/** `then(question, words)` shows the person anew once a question has been answered. */
export function attributesCard({ subject, attributes }, then) {
  const set = (name, value) => change("set", { subject, attribute: `${name}=${value}` });
  const action = (classes, question, ...label) => button(classes, () => then(ask(question()), "Saved."), label);

  function editing(name) {
    const key = textInput(false, { required: true, value: name, readonly: Boolean(name), pattern: "[^=]+" });
    const value = textInput(false, { required: true, value: attributes[name] });
    const body = [field("Attribute", key), field("Value", value)];
    return {
      title: name ? "Change an attribute" : "Add an attribute",
      body,
      label: "Save",
      act: () => set(key.value, value.value),
    };
  }

  const erasing = (name) => ({
    title: "Erase this attribute?",
    body: el("p", {}, own(subject), " will lose ", own(name), ": ", own(attributes[name]), "."),
    label: "Erase",
    erases: true,
    act: () => set(name, ""),
  });

  const suspension = attributes.suspended ? "Reinstate" : "Suspend";
  const suspending = () => ({
    title: [`${suspension} `, own(subject), "?"],
    body: el(
      "p",
      {},
      attributes.suspended ? "They can match again." : "They never match until reinstated. Nothing is erased.",
    ),
    label: suspension,
    act: () => set("suspended", !attributes.suspended),
  });

  function expiring() {
    const day = el("input", { type: "date", value: attributes.expires });
    const body = [
      el("p", {}, "They never match from the start of that day. Leave it empty for no expiry."),
      field("Expires on", day),
    ];
    return { title: "Expiry", body, label: "Save", act: () => set("expires", day.value) };
  }

  const free = ([name, value]) =>
    row(
      el("strong", {}, own(name)),
      own(value),
      named(
        `Change ${name}`,
        action("quiet", () => editing(name), "Change"),
      ),
      named(
        `Erase ${name}`,
        action("quiet", () => erasing(name), icon("bin")),
      ),
    );

  const rows = [
    row(
      el("strong", {}, "Suspended"),
      attributes.suspended ? tag("bad", "Yes") : "No",
      action("quiet", suspending, suspension),
    ),
    row(
      el("strong", {}, "Expires"),
      attributes.expires ?? "Never",
      named("Change expiry", action("quiet", expiring, "Change")),
    ),
    freeOf(attributes).map(free),
  ];
  return card(
    "Attributes",
    el("ul.rows", {}, rows),
    el("div", {}, action("", editing, icon("plus"), "Add an attribute")),
  );
}
