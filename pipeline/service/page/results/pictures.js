// The matchers' pictures of samples and of pairs.

import { el } from "../ui/dom.js";

export const pngAddress = ({ png }) => `data:image/png;base64,${png}`;

const figure = (picture) =>
  el(
    `figure.${picture.span > 1 ? "wide" : ""}`,
    {},
    el("img", { src: pngAddress(picture), alt: "" }),
    el("figcaption", {}, picture.title),
  );

export const figures = (pictures) => el("div.pictures", {}, pictures.map(figure));
