// One person: everything that the gallery holds of them, and what can be done to it.

import { call, change, fetchFile } from "../client/api.js";
import { button, empty, field, heading, nameInput, note } from "../ui/controls.js";
import { ask } from "../ui/dialogs.js";
import { download, el, fill, own } from "../ui/dom.js";
import { go } from "../ui/navigation.js";
import { outlet } from "../ui/outlet.js";
import { attributeTags, attributesCard } from "./attributes.js";
import { erasePerson } from "./erasure.js";
import { joinInto } from "./join.js";
import { samplesCard } from "./samples.js";

export function personView() {
  const [top, body] = [el("div"), outlet(el("div.stack"))];
  const element = el("div.stack", {}, top, body.element);
  let visits = 0; // an answer to a question of an earlier visit must not bring its person back

  function show(subject, news) {
    history.replaceState({ subject }, "");
    fill(top, heading(own(subject ?? "Nobody"), el("a", { href: "#people" }, "All people")));
    if (!subject) return body.show(empty("person", "Choose someone under People."));
    body.run(async (signal) => details(await call("show", { subject }, signal), news));
  }

  function details(person, news) {
    const visit = visits;

    async function then(question, words) {
      const answer = await question;
      if (!answer || visit !== visits) return;
      show(answer.subject ?? person.subject, words);
      top.querySelector("h1").focus();
    }

    async function erase() {
      if ((await erasePerson(person)) && visit === visits) go("people", { erased: person.subject });
    }

    const actions = el(
      "div.actions",
      {},
      button("", () => then(rename(person), "Renamed."), "Rename"),
      button("", () => then(joinInto(person.subject), "Joined."), "Join"),
      button("", () => exportPerson(person), "Export"),
      button("danger", erase, "Erase person"),
    );
    return [
      news && el("div", { role: "status" }, note("good", news)),
      el(
        "div.band",
        {},
        el("div.tags", {}, el("small", {}, `Audit id ${person.id}`), attributeTags(person.attributes)),
        actions,
      ),
      el("div.halves", {}, samplesCard(person, then), attributesCard(person, then)),
    ];
  }

  return {
    element,
    shown: ({ subject }) => show(subject),
    hidden: () => (visits++, body.show()),
    close: () => visits++,
  };
}

const rename = ({ subject }) =>
  ask({
    title: ["Rename ", own(subject)],
    body: field("New name", nameInput("new", subject)),
    label: "Rename",
    act: (fields) => change("rename", [...fields, ["old", subject]]),
  });

const exportPerson = ({ subject, id }) =>
  ask({
    title: ["Export ", own(subject)],
    body: el(
      "p",
      {},
      "The file has all that is held about them, with their templates and audit lines. It is not encrypted.",
    ),
    label: "Download",
    act: async () => download(await fetchFile("export", { subject }), `person-${id}.zip`),
  });
