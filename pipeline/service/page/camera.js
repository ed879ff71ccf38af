// A photo from the camera. The viewfinder may be a mirror; the photo never is.

import { openStream, stopStream } from "./capture.js";
import { button, el } from "./dom.js";

const SIZE = { width: { ideal: 1280 }, height: { ideal: 960 } };
const JPEG_QUALITY = 0.95;

/** `facingMode` is the camera to prefer on a phone: "user" or "environment". */
export const camera = (facingMode) => ({
  verb: "Camera",
  icon: "camera",
  async open({ deliver, closed }) {
    const video = el("video.viewfinder", { playsinline: true, autoplay: true, "aria-label": "Viewfinder" });
    const settings = () => video.srcObject.getVideoTracks()[0].getSettings();

    async function show(choice) {
      stopStream(video.srcObject);
      video.srcObject = await openStream({ video: { ...SIZE, ...choice } }, closed);
      video.classList.toggle("mirrored", settings().facingMode !== "environment");
      await new Promise((resolve) => (video.onloadeddata = resolve));
    }

    function showNext() {
      const current = cameras.findIndex(({ deviceId }) => deviceId === settings().deviceId);
      show({ deviceId: { exact: cameras[(current + 1) % cameras.length].deviceId } });
    }

    function take() {
      const canvas = el("canvas", { width: video.videoWidth, height: video.videoHeight });
      canvas.getContext("2d").drawImage(video, 0, 0);
      canvas.toBlob((blob) => blob && deliver(blob, "jpg"), "image/jpeg", JPEG_QUALITY);
    }

    await show({ facingMode });
    const cameras = (await navigator.mediaDevices.enumerateDevices()).filter(({ kind }) => kind === "videoinput");
    const next = cameras.length > 1 && button("", showNext, "Switch camera");
    return { display: video, buttons: [next, button("primary", take, "Take photo")] };
  },
});
