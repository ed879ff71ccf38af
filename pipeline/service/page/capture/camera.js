// A photo from the camera.

import { button } from "../ui/controls.js";
import { photoOf, viewfinder } from "./viewfinder.js";

/** `facingMode` is the camera to prefer on a phone: "user" or "environment". */
export const camera = (facingMode) => ({
  verb: "Camera",
  icon: "camera",
  async open({ deliver, fail, closed }) {
    const { video, next } = await viewfinder(facingMode, { fail, closed });
    const take = () => photoOf(video).then((photo) => deliver(photo, "jpg"), fail);
    return { display: video, buttons: [next, button("primary", take, "Take photo")] };
  },
});
