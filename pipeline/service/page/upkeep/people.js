// The list of people, a page at a time, with a search.

import { call } from "../client/api.js";
import { inOrder } from "../samples/traits.js";
import { button, empty, field, heading, note, row, tag, textInput } from "../ui/controls.js";
import { el, fill, own } from "../ui/dom.js";
import { capitalised, number, people } from "../ui/format.js";
import { icon } from "../ui/icons.js";
import { personLink } from "../ui/navigation.js";
import { outlet } from "../ui/outlet.js";
import { attributeTags } from "./attributes.js";

const PAGE = 50; // people
const TYPING_MS = 200; // a search waits for a pause this long

export function peopleView() {
  let [page, pages] = [1, 1];
  let typing;
  const search = textInput("search", { type: "search", oninput });
  const where = textInput("where", { type: "search", placeholder: "site=north", oninput });
  const [list, news, tally] = [
    outlet(el("div")),
    el("div.section", { role: "status" }),
    el("small", { role: "status" }),
  ];

  function oninput() {
    clearTimeout(typing);
    typing = setTimeout(() => turnTo(1), TYPING_MS);
  }

  /** The last page stays on the screen meanwhile, so that the buttons under it do not jump. */
  function turnTo(wanted) {
    page = Math.min(Math.max(wanted, 1), pages);
    return list.run(load, [...list.element.children]);
  }

  async function load(signal) {
    const condition = /.=./.test(where.value) && { where: where.value };
    const offset = (page - 1) * PAGE;
    const found = await call("people", { search: search.value, offset, limit: PAGE, ...condition }, signal);
    pages = Math.max(Math.ceil(found.total / PAGE), 1);
    if (page > pages) return ((page = pages), load(signal));
    Object.assign(jump, { value: page, max: pages });
    [previous.ariaDisabled, next.ariaDisabled, pager.hidden] = [page === 1, page === pages, pages === 1];
    const span = pages > 1 ? `${number(offset + 1)} to ${number(offset + found.people.length)} of ` : "";
    fill(tally, found.total > 0 && span + people(found.total));
    if (found.total) return el("ul.rows.people", {}, found.people.map(line));
    return empty("person", search.value || condition ? "Nobody fits that." : "Nobody is enrolled yet.");
  }

  const [previous, next] = [button("", () => turnTo(page - 1), "Previous"), button("", () => turnTo(page + 1), "Next")];
  const jump = el("input", {
    type: "number",
    min: 1,
    "aria-label": "Page",
    onchange: () => turnTo(Math.round(jump.value)),
  });
  const pager = el("div.actions", { hidden: true }, previous, jump, next);
  const filters = el(
    "div.filters",
    {},
    field("Search by name or audit id", search),
    field("With the attribute", where),
  );
  const element = el(
    "div.stack",
    {},
    heading("People", "Open a person to see or change what the gallery holds of them."),
    news,
    el("div.card.stack", {}, filters, el("div.pager", {}, tally, pager), list.element),
  );

  function shown({ erased }) {
    fill(news, erased && note("good", own(erased), " was erased."));
    history.replaceState(null, "");
    list.run(load);
  }

  return { element, shown, hidden: () => (clearTimeout(typing), list.show()) };
}

function line({ subject, id, samples, attributes }) {
  const counts = inOrder(Object.keys(samples)).map((trait) =>
    tag("", icon(trait), `${capitalised(trait)} ${samples[trait]}`),
  );
  return row([el("strong", {}, personLink(subject)), el("small", {}, id)], [counts, attributeTags(attributes)]);
}
