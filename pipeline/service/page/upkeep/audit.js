// The gallery's log of changes.

import { call } from "../client/api.js";
import { button, card, row } from "../ui/controls.js";
import { download, el, own } from "../ui/dom.js";
import { capitalised, counted, dated } from "../ui/format.js";

const LATEST = 50; // changes on the screen; the download has all
const MOST_IDS = 3;

export async function changes() {
  const events = await call("audit");
  const save = () => download(new Blob(events.map((event) => `${JSON.stringify(event)}\n`)), "changes.jsonl");
  const span = events.length > LATEST ? `The latest ${LATEST} of ` : "";
  const words = `${span}${counted(events.length, "change")}. People appear by their audit ids, which People can search for.`;
  return card(
    "Audit log",
    el("div.band", {}, el("small", {}, words), button("", save, "Download all")),
    el("ul.rows", {}, events.slice(-LATEST).reverse().map(line)),
  );
}

function line({ time, by, action, people = [] }) {
  const ids = people.length > MOST_IDS ? counted(people.length, "person", "people") : people.join(", ");
  const what = capitalised(action.replace("enroll", "enrol"));
  return row([el("strong", {}, what), el("small", {}, dated(time), ", by ", own(by))], el("small", {}, ids));
}
