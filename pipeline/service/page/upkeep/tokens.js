// The gallery's named tokens.

import { call, change } from "../client/api.js";
import { inOrder } from "../samples/traits.js";
import { falseMatchRate } from "../tasks/rates.js";
import {
  button,
  checkbox,
  choices,
  empty,
  field,
  heading,
  named,
  note,
  row,
  select,
  tag,
  textInput,
} from "../ui/controls.js";
import { ask, openDialog } from "../ui/dialogs.js";
import { el, fill, own } from "../ui/dom.js";
import { capitalised, dated, listed, oneIn } from "../ui/format.js";
import { outlet } from "../ui/outlet.js";

const RIGHTS = {
  verify: "Verify",
  identify: "Identify",
  enroll: "Enrol newcomers",
  metrics: "Read metrics",
  admin: "Do everything",
};

const LIVENESS = [
  ["", "If it can verify or identify"],
  ["true", "Yes"],
  ["false", "No"],
];

export function tokensView(about) {
  const list = outlet(el("div.card"));
  const load = () =>
    list.run(async (signal) => {
      const tokens = await call("tokens", null, signal);
      return tokens.length ? el("ul.rows", {}, tokens.map(line)) : empty("key", "There is no named token yet.");
    });

  async function add() {
    const made = await ask({ title: "New token", body: tokenForm(about), label: "Make token", act: makeToken });
    if (!made) return;
    load();
    showSecret(made);
  }

  async function revoke(name) {
    const ours = name === about.token.name && note("warn", "You are signed in with it.");
    const body = [el("p", {}, "Whatever uses it stops working at once. It cannot be brought back."), ours];
    const act = () => change("revoke-token", { name });
    if (!(await ask({ title: ["Revoke ", own(name), "?"], body, label: "Revoke", erases: true, act }))) return;
    load();
    adding.focus();
  }

  function line({ name, can, require, fmr, where, created, live, camera, challenge }) {
    const limits = [
      require.length > 0 && `Needs ${listed(require)}`,
      fmr && `${oneIn(fmr)} may pass`,
      live && (challenge ? "Faces must turn as asked" : "Faces must be live"),
      camera && "Learnt camera",
      ...Object.entries(where).map(([attribute, values]) => `${attribute}: ${values.join(" or ")}`),
    ];
    return row(
      [el("strong", {}, own(name)), el("small", {}, dated(created))],
      [
        can.map((right) => tag(right === "admin" ? "warn" : "good", RIGHTS[right])),
        limits.map((one) => one && tag("", one)),
      ],
      named(
        `Revoke ${name}`,
        button("quiet", () => revoke(name), "Revoke"),
      ),
    );
  }

  const adding = button("primary", add, "New token");
  const top = heading(
    "Tokens",
    "Give each kiosk, door and operator a token of their own, with only the rights they need.",
    adding,
  );
  return { element: el("div.stack", {}, top, list.element), shown: load, hidden: () => list.show() };
}

const tokenForm = ({ traits }) => [
  field("Name", textInput("name", { required: true, placeholder: "front-door" })),
  choices(
    "It can",
    Object.entries(RIGHTS).map(([right, label]) => checkbox(label, "can", right, { checked: right === "verify" })),
  ),
  choices(
    "Traits that it needs, and that its kiosk offers",
    inOrder(traits).map((one) => checkbox(capitalised(one), "require", one)),
  ),
  falseMatchRate(),
  field("Only people with the attribute", textInput("where", { placeholder: "site=north" })),
  traits.includes("face") && [
    field("Faces must be live", select({ name: "live" }, LIVENESS)),
    checkbox("Take a face only as it turns the way that is asked", "challenge"),
    field("The profile of its camera, if one was learnt", el("input", { type: "file", name: "camera" })),
  ],
];

async function makeToken(fields) {
  if (!fields.some(([name]) => name === "can")) throw new Error("choose at least one thing that it can do");
  const asText = async ([name, value]) => [name, value instanceof File ? await value.text() : value];
  return change("add-token", await Promise.all(fields.map(asText)));
}

function showSecret({ name, token }) {
  const link = `${location.origin}${location.pathname}#token=${token}`;
  const shown = (label, value) =>
    field(label, el("input.secret", { value, readonly: true, onfocus: ({ target }) => target.select() }));
  const copy = button("", () => navigator.clipboard.writeText(link).then(() => fill(copy, "Copied")), "Copy link");
  const dialog = openDialog(
    ["The token ", own(name)],
    note("warn", "It is shown only this once. Whoever has it has its rights."),
    shown("Token", token),
    shown("Link that signs in with it", link),
    el(
      "div.actions",
      {},
      navigator.clipboard && copy,
      button("primary", () => dialog.close(), "Done"),
    ),
  );
}
