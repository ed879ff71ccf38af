// The files of a drop, with those inside its folders.

const CLUTTER = /^(\..*|thumbs\.db|desktop\.ini|__macosx)$/i;

/** Call it inside the drop's event, after which the browser empties `transfer`. It stops once it has over `most`. */
export async function droppedFiles(transfer, most) {
  const items = [...transfer.items].filter(({ kind }) => kind === "file");
  const dropped = items.map((item) => ({ entry: item.webkitGetAsEntry(), file: item.getAsFile() }));
  const files = [];
  for (const { entry, file } of dropped) {
    for await (const found of entry?.isDirectory ? filesIn(entry) : [file]) {
      if (files.push(found) > most) return files;
    }
  }
  return files;
}

async function* filesIn(folder) {
  for (const entry of await entriesOf(folder)) {
    if (CLUTTER.test(entry.name)) continue;
    if (entry.isDirectory) yield* filesIn(entry);
    else yield new Promise((resolve, reject) => entry.file(resolve, reject));
  }
}

/** A reader gives a folder's entries some at a time, and in no order. */
async function entriesOf(folder) {
  const [reader, entries] = [folder.createReader(), []];
  for (;;) {
    const more = await new Promise((resolve, reject) => reader.readEntries(resolve, reject));
    if (!more.length) return entries.sort((a, b) => a.name.localeCompare(b.name, "en", { numeric: true }));
    entries.push(...more);
  }
}
