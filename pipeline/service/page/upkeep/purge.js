// Erases those who have expired.

import { call, change } from "../client/api.js";
import { note } from "../ui/controls.js";
import { ask } from "../ui/dialogs.js";
import { el, own } from "../ui/dom.js";
import { people } from "../ui/format.js";
import { bullets, forGood } from "./erasure.js";

const expired = async () => (await call("purge", { dry_run: true })).removed;

export async function purge() {
  const names = await expired();
  if (!names.length) return note("good", "Nobody has expired.");
  return ask({
    title: `Erase ${people(names.length)} who expired?`,
    body: [el("p", {}, "Their names, samples and attributes all go."), bullets(names.map(own)), forGood()],
    label: "Erase",
    erases: true,
    async act() {
      // Nobody may go who was not on the list that the user read.
      const shown = new Set(names);
      if ((await expired()).some((name) => !shown.has(name)))
        throw new Error("more people have expired since; start again");
      return note("good", `Erased ${people((await change("purge", { dry_run: false })).removed.length)}.`);
    },
  });
}
