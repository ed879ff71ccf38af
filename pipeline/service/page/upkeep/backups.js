// Downloads a backup, and restores one.

import { Refusal, change, fetchFile } from "../client/api.js";
import { field, note } from "../ui/controls.js";
import { ask } from "../ui/dialogs.js";
import { commas, download, el } from "../ui/dom.js";
import { megabytes, today } from "../ui/format.js";
import { personLink } from "../ui/navigation.js";

export const backUp = () =>
  ask({
    title: "Back up the gallery",
    body: el("p", {}, "The copy has everyone's templates. It is encrypted only if the gallery is, so keep it as safe."),
    label: "Download",
    async act() {
      download(await fetchFile("backup"), `backup-${today()}.gallery`);
      return note("good", "The backup is in your downloads.");
    },
  });

export function restore({ max_upload: largest }) {
  const copy = el("input", { type: "file", name: "copy", required: true });
  return ask({
    title: "Restore a backup",
    body: [
      field(`The backup, of up to ${megabytes(largest)}`, copy),
      note("bad", "Everyone and every sample enrolled since the backup is erased, and every other change is undone."),
      el("p.muted", {}, "People who were erased or suspended since then come back. Tokens and the audit log stay."),
    ],
    label: "Restore",
    erases: true,
    overridable: ["foreign-backup", "newer-backup"],
    async act(fields) {
      if (copy.files[0].size > largest) throw new Refusal({ code: "too-large" });
      const { back } = await change("restore", fields);
      const again = ["These had been erased, suspended or changed since, and are as they were: ", commas(back.map(personLink)), "."];
      return [note("good", "The backup was restored."), back.length > 0 && note("warn", again)];
    },
  });
}
