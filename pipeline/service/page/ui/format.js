// Numbers, times and words as the page writes them.

export const number = (value) => value.toLocaleString("en");

export const counted = (count, one, several = `${one}s`) => `${number(count)} ${count === 1 ? one : several}`;

export const people = (count) => counted(count, "person", "people");

export const megabytes = (bytes) => `${(bytes / 1e6).toLocaleString("en", { maximumFractionDigits: 2 })} MB`;

export const oneIn = (share) => `1 in ${number(Math.round(1 / share))}`;

export const dated = (iso) => new Date(iso).toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "short" });

/** Today by this machine's clock, as year-month-day. */
export const today = () => new Date().toLocaleDateString("sv");

export const listed = (words) => new Intl.ListFormat("en-GB").format(words);

export const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);

export const sentence = (text) => text && capitalised(text) + (/[.!?]$/.test(text) ? "" : ".");
