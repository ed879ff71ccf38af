// Makes one person of two names.

import { change } from "../client/api.js";
import { checkbox, choices, field, nameInput } from "../ui/controls.js";
import { ask } from "../ui/dialogs.js";
import { el, own } from "../ui/dom.js";

const EFFECT =
  "The name that is kept gains the other's samples, and any attribute that it lacks, a suspension or an expiry " +
  "included. The other name is erased, with its values of attributes that both have. This cannot be undone.";

const askToJoin = (title, controls, fieldsOf) =>
  ask({
    title,
    body: [controls, el("p.muted", {}, EFFECT)],
    label: "Join",
    erases: true,
    overridable: ["different-people"],
    act: (fields) => change("join", fieldsOf(fields)),
  });

/** Asks for the other name. */
export const joinInto = (kept) =>
  askToJoin(["Join another name into ", own(kept)], field("The other name", nameInput("other")), (fields) => [
    ...fields,
    ["kept", kept],
  ]);

/** Asks which of two names to keep. */
export function joinPair(names) {
  const options = names.map((name, n) => checkbox(own(name), "kept", name, { type: "radio", checked: n === 0 }));
  return askToJoin("Join two names", choices("The name to keep", options), (fields) => [
    ...fields,
    ["other", names.find((name) => name !== Object.fromEntries(fields).kept)],
  ]);
}
