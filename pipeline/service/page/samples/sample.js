// One sample in a form.

export class Sample {
  /** The service has had it, and refused the request. */
  refused = false;
  /** It belongs to a request that is over, so the next new sample replaces it. */
  used = false;

  /** `side` starts its field's name, `picture` shows a file that is none itself, and a clip may answer a `challenge`. */
  constructor({ side, trait, file, unit = "", picture = null, challenge = "" }) {
    Object.assign(this, { side, trait, file, unit, picture, challenge });
  }

  /** Its field of a request, and its file. */
  get part() {
    return [this.side + (this.unit ? `${this.trait}/${this.unit}` : this.trait), this.file];
  }

  /** What the service calls it. */
  get label() {
    return `${this.part[0]}/${this.file.name}`;
  }
}

/**
 * The file under a name that is not `taken`, and that reaches the service unchanged, so that each cause in an
 * answer finds its sample. A phone calls every photo image.jpg.
 */
export function namedApart(file, taken) {
  const plain =
    file.name
      .normalize()
      .replace(/["\\\r\n]/g, "_")
      .trim() || "sample";
  let name = plain;
  for (let copy = 2; taken.includes(name); copy++) name = plain.replace(/(\.[^.]*)?$/, ` (${copy})$1`);
  return name === file.name ? file : new File([file], name, { type: file.type });
}
