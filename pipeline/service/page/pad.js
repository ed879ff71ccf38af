// A drawing pad. It gives `{"strokes": [[{x, y, t, pressure}, ...], ...]}`, in pixels and milliseconds.

import { button, el } from "./dom.js";

const [WIDTH, HEIGHT, INK] = [1200, 600, 4]; // the canvas's own pixels

export const pad = {
  verb: "Sign",
  icon: "pad",
  open({ deliver }) {
    let strokes = [];
    let pointer = null; // that of the stroke in progress, so that a resting palm draws nothing

    function begin(event) {
      if (pointer !== null || event.button !== 0) return;
      canvas.setPointerCapture((pointer = event.pointerId));
      strokes.push([]);
      use.disabled = false;
      add(event);
    }

    function move(event) {
      if (event.pointerId !== pointer) return;
      // A pen reports more often than the screen is drawn.
      const events = event.getCoalescedEvents?.() ?? [];
      (events.length ? events : [event]).forEach(add);
    }

    function add(event) {
      const [stroke, box] = [strokes.at(-1), canvas.getBoundingClientRect()];
      const [x, y] = [event.clientX - box.x, event.clientY - box.y].map((place) => (place * WIDTH) / box.width);
      const from = stroke.at(-1) ?? { x, y };
      stroke.push({ x, y, t: event.timeStamp, ...(event.pointerType === "pen" && { pressure: event.pressure }) });
      const context = canvas.getContext("2d");
      Object.assign(context, { lineWidth: INK, lineCap: "round", strokeStyle: getComputedStyle(canvas).color });
      context.stroke(new Path2D(`M${from.x} ${from.y}L${x} ${y}`));
    }

    function clear() {
      [strokes, pointer, use.disabled] = [[], null, true];
      canvas.getContext("2d").clearRect(0, 0, WIDTH, HEIGHT);
    }

    const canvas = el("canvas.pad", {
      width: WIDTH,
      height: HEIGHT,
      role: "img",
      "aria-label": "Drawing pad",
      onpointerdown: begin,
      onpointermove: move,
      onlostpointercapture: ({ pointerId }) => pointerId === pointer && (pointer = null),
    });
    const finish = () => deliver(new Blob([JSON.stringify({ strokes })], { type: "application/json" }), "json");
    const use = button("primary", finish, "Use signature");
    clear();
    return { display: canvas, buttons: [button("", clear, "Clear"), use] };
  },
};
