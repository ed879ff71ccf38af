// The samples of a form: a row for each trait, filled by dropping, choosing or capturing.

import { capture } from "./capture.js";
import { button, capitalised, el, select } from "./dom.js";
import { icon } from "./icons.js";
import { TRAITS, inOrder } from "./traits.js";

export function samplePicker(traits) {
  const samples = new Set();
  const rows = inOrder(traits).map((trait) => traitRow(trait, samples));
  return {
    element: el("div.traits", {}, rows),
    /** Pairs of a form field and a file. */
    fields: () => [...samples].map(({ trait, unit, file }) => [unit ? `${trait}/${unit}` : trait, file]),
    clear: () => samples.forEach((sample) => sample.discard()),
  };
}

function traitRow(trait, samples) {
  const { hint, guide, device, units } = TRAITS[trait] ?? {};
  const title = capitalised(trait);
  let captures = 0;

  function add(file) {
    const sample = { trait, file, unit: "" };
    const item = sampleItem(sample, units, () => (sample.discard(), choose.focus()));
    sample.discard = () => (samples.delete(sample), item.remove());
    samples.add(sample);
    list.append(item);
  }

  function addAll(files) {
    [...files].forEach(add);
    input.value = "";
    row.classList.remove("over");
  }

  function action(iconName, verb, onclick) {
    const made = button("", onclick, icon(iconName), el("span", {}, verb));
    made.ariaLabel = `${verb}: ${trait}`;
    return made;
  }

  const addCapture = (blob, suffix) => add(new File([blob], `capture-${++captures}.${suffix}`, { type: blob.type }));
  const input = el("input", { type: "file", multiple: true, hidden: true, onchange: () => addAll(input.files) });
  const choose = action("upload", "Files", () => input.click());
  const list = el("ul.samples");
  const row = el(
    "div.trait",
    {
      role: "group",
      "aria-label": title,
      ondragover: () => row.classList.add("over"),
      ondragleave: () => row.classList.remove("over"),
      ondrop: (event) => addAll(event.dataTransfer.files),
    },
    el(
      "div.head",
      {},
      el("span.badge", {}, icon(trait)),
      el("div.title", {}, el("strong", {}, title), el("small", {}, hint)),
      device && action(device.icon, device.verb, () => capture(title, guide, device, addCapture)),
      choose,
      input,
    ),
    list,
  );
  return row;
}

function sampleItem(sample, units, onDiscard) {
  const { name } = sample.file;
  const discard = button("quiet", onDiscard, icon("cross"));
  discard.ariaLabel = `Discard ${name}`;
  const unit =
    units &&
    select({ "aria-label": `Which ${sample.trait} is ${name}`, onchange: () => (sample.unit = unit.value) }, [
      ["", "Unspecified"],
      ...units.map((one) => [one, capitalised(one.replace("-", " "))]),
    ]);
  return el("li.sample", {}, preview(sample), el("span.name", { title: name }, name), unit, discard);
}

/** A thumbnail, or the trait's icon for what a browser cannot show. */
function preview({ trait, file }) {
  const placeholder = el("span.preview", {}, icon(trait));
  if (file.type.startsWith("image/")) {
    const image = el("img", { src: URL.createObjectURL(file), alt: "" });
    image.onload = image.onerror = () => {
      if (image.naturalWidth) placeholder.replaceWith(image);
      URL.revokeObjectURL(image.src);
    };
  }
  return placeholder;
}
