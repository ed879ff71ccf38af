// A photo from the camera. The viewfinder may be a mirror; the photo never is.

import { button } from "../ui/controls.js";
import { el } from "../ui/dom.js";
import { openStream, stopStream } from "./stream.js";

const SIZE = { width: { ideal: 1280 }, height: { ideal: 960 } };
const JPEG_QUALITY = 0.95;

/** `facingMode` is the camera to prefer on a phone: "user" or "environment". */
export const camera = (facingMode) => ({
  verb: "Camera",
  icon: "camera",
  async open({ deliver, fail, closed }) {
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

    async function take() {
      if (video.readyState < video.HAVE_CURRENT_DATA) await new Promise((resolve) => (video.onloadeddata = resolve));
      const canvas = el("canvas", { width: video.videoWidth, height: video.videoHeight });
      canvas.getContext("2d").drawImage(video, 0, 0);
      const done = (blob) => (blob ? deliver(blob, "jpg") : fail(new Error("The camera gave no picture.")));
      canvas.toBlob(done, "image/jpeg", JPEG_QUALITY);
    }

    video.muted = true; // or Safari waits for a tap before it plays
    await show({ facingMode });
    const cameras = (await navigator.mediaDevices.enumerateDevices()).filter(({ kind }) => kind === "videoinput");
    const next = cameras.length > 1 && button("", showNext, "Switch camera");
    return { display: video, buttons: [next, button("primary", take, "Take photo")] };
  },
});
