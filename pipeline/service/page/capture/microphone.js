// A recording from the microphone, in the browser's own format: WebM, Ogg or MP4.

import { button } from "../ui/controls.js";
import { el, fill } from "../ui/dom.js";
import { icon } from "../ui/icons.js";
import { openStream, unplugged } from "./stream.js";

// The browser's clean-up for calls would also change what tells voices apart.
const UNPROCESSED = { echoCancellation: false, noiseSuppression: false, autoGainControl: false };
const BITS_A_SECOND = 128_000;
const LONGEST_SECONDS = 60;
const TICK_MS = 80;

export const microphone = {
  verb: "Record",
  icon: "microphone",
  async open({ deliver, fail, closed }) {
    const stream = await openStream({ audio: UNPROCESSED }, { fail, closed });
    const recorder = new MediaRecorder(stream, { audioBitsPerSecond: BITS_A_SECOND });
    const chunks = [];
    recorder.ondataavailable = ({ data }) => chunks.push(data);
    recorder.onerror = () => fail(new Error("The recording failed."));
    recorder.onstop = () => {
      const recording = new Blob(chunks, { type: chunks[0]?.type });
      if (!stream.active) fail(unplugged());
      else if (!recording.size) fail(new Error("Nothing was recorded."));
      else deliver(recording, recording.type.match(/\/(\w+)/)?.[1] ?? "audio");
    };

    const [level, clock] = [el("meter", { "aria-label": "Loudness" }), el("strong", { role: "timer" }, "Ready")];
    const display = el("div.recorder", {}, icon("microphone"), level, clock);
    const loudness = listen(stream, closed);
    let started;
    const ticker = setInterval(() => {
      level.value = loudness();
      if (recorder.state !== "recording") return;
      const seconds = Math.floor((performance.now() - started) / 1000);
      fill(clock, `Recording: ${seconds} s`);
      display.dispatchEvent(new Event("capturing", { bubbles: true })); // a speaker touches nothing, yet is there
      if (seconds >= LONGEST_SECONDS) recorder.stop();
    }, TICK_MS);
    closed.addEventListener("abort", () => clearInterval(ticker));

    function toggle({ currentTarget }) {
      if (recorder.state === "recording") return recorder.stop();
      recorder.start();
      started = performance.now();
      display.classList.add("bad");
      fill(currentTarget, "Stop and use");
    }

    return { display, buttons: [button("primary", toggle, "Start recording")] };
  },
};

/** A function that gives the stream's present loudness, from 0 to 1. */
function listen(stream, closed) {
  const context = new AudioContext();
  const analyser = context.createMediaStreamSource(stream).connect(context.createAnalyser());
  const wave = new Float32Array(analyser.fftSize);
  closed.addEventListener("abort", () => context.close());
  return () => {
    analyser.getFloatTimeDomainData(wave);
    return Math.sqrt(Math.max(...wave));
  };
}
