// What a camera sees. The viewfinder may be a mirror; what is captured from it never is.

import { button } from "../ui/controls.js";
import { el } from "../ui/dom.js";
import { openStream, stopStream } from "./stream.js";

const SIZE = { width: { ideal: 1280 }, height: { ideal: 960 } };
const JPEG_QUALITY = 0.95;

/** Gives the `video`, and the button for the `next` camera if there is one. `facingMode` is the one to prefer. */
export async function viewfinder(facingMode, { fail, closed }) {
  const video = el("video.viewfinder", { playsinline: true, autoplay: true, "aria-label": "Viewfinder" });
  const settings = () => video.srcObject.getVideoTracks()[0].getSettings();

  async function show(choice) {
    stopStream(video.srcObject);
    video.srcObject = await openStream({ video: { ...SIZE, ...choice } }, { fail, closed });
    video.classList.toggle("mirrored", settings().facingMode !== "environment");
  }

  function showNext() {
    const current = cameras.findIndex(({ deviceId }) => deviceId === settings().deviceId);
    show({ deviceId: { exact: cameras[(current + 1) % cameras.length].deviceId } }).catch(fail);
  }

  video.muted = true; // or Safari waits for a tap before it plays
  await show({ facingMode });
  const cameras = (await navigator.mediaDevices.enumerateDevices()).filter(({ kind }) => kind === "videoinput");
  return { video, next: cameras.length > 1 && button("", showNext, "Switch camera") };
}

/** What a viewfinder shows now, as a JPEG. */
export async function photoOf(video) {
  await video.play(); // until then it is drawn black, and autoplay waits for it to be on the screen
  const canvas = el("canvas", { width: video.videoWidth, height: video.videoHeight });
  canvas.getContext("2d").drawImage(video, 0, 0);
  const photo = await new Promise((resolve) => canvas.toBlob(resolve, "image/jpeg", JPEG_QUALITY));
  if (!photo) throw new Error("The camera gave no picture.");
  return photo;
}
