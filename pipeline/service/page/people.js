// The list of people, with search and removal.

import { call } from "./api.js";
import { button, capitalised, counted, el, field, fill, heading, openDialog, person, waiting } from "./dom.js";
import { icon } from "./icons.js";
import { inOrder } from "./traits.js";
import { refused } from "./verdict.js";

const MOST_SHOWN = 200;

/** Without case or accents, so that "zoe" finds "Zoë". */
const plain = (text) => text.normalize("NFKD").replace(/[\u0300-\u036f]/g, "").toLowerCase().trim();

export function peopleView() {
  let people = [];
  const search = el("input", { type: "search", autocomplete: "off", dir: "auto", oninput: show });
  const [problem, list, tally] = [el("div.section"), el("div"), el("small", { role: "status" })];

  async function load() {
    fill(list, waiting("Loading…"));
    fill(problem);
    try {
      people = (await call("people")).map((one) => ({ ...one, key: plain(one.subject) }));
      show();
    } catch (refusal) {
      fill(list, refused(refusal));
    }
  }

  function show() {
    const wanted = plain(search.value);
    const found = people.filter(({ key, id }) => key.includes(wanted) || id === wanted);
    const rows = found.slice(0, MOST_SHOWN).map((one) => row(one, () => confirmRemoval(one.subject, remove)));
    const nobody = people.length ? "No name matches." : "Nobody is enrolled yet.";
    fill(list, rows.length ? el("ul.people", {}, rows) : el("div.empty", {}, icon("person"), nobody));
    fill(tally, `Showing ${rows.length} of ${counted(people.length, "person", "people")}`);
  }

  async function remove(subject) {
    const failure = await call("remove", [["subject", subject]]).then(() => null, refused);
    dispatchEvent(new Event("gallerychanged"));
    await load();
    fill(problem, failure ?? el("p.note.good", { role: "status" }, person(subject), " was removed."));
    search.focus();
  }

  return el(
    "div.stack",
    { onshown: load },
    heading("People", "Everyone in the gallery, with their samples of each trait."),
    el("div.card.stack", {}, field("Search by name or audit id", search), problem, list, tally),
  );
}

function row({ subject, id, samples }, onRemove) {
  const tags = inOrder(Object.keys(samples)).map((trait) =>
    el("span.tag", {}, icon(trait), `${capitalised(trait)} ${samples[trait]}`),
  );
  const remove = button("quiet", onRemove, icon("bin"), "Remove");
  remove.ariaLabel = `Remove ${subject}`;
  const names = el("div", {}, el("strong", {}, person(subject)), el("small", {}, id));
  return el("li", {}, names, el("div.tags", {}, tags), remove);
}

function confirmRemoval(subject, remove) {
  const dialog = openDialog(
    ["Remove ", person(subject), "?"],
    el("p.muted", {}, "Their templates are erased from the gallery for good. Backups of the gallery keep them."),
    el(
      "div.actions",
      {},
      button("", () => dialog.close(), "Cancel"),
      button("primary.bad", () => (dialog.close(), remove(subject)), "Remove"),
    ),
  );
}
