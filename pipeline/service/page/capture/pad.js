// A drawing pad. It gives `{"strokes": [[{x, y, t, pressure}, ...], ...]}`, in pixels and milliseconds.

import { button } from "../ui/controls.js";
import { el } from "../ui/dom.js";

const [WIDTH, HEIGHT, INK] = [1200, 600, 6]; // the canvas's own pixels

export const pad = {
  verb: "Sign",
  icon: "pad",
  open({ deliver }) {
    let strokes = [];
    let pointer = null; // that of the stroke in progress, so that a second finger draws nothing
    let byPen = false; // a touch is then a resting palm, even one that came first

    function begin(event) {
      if (event.button !== 0 || (byPen && event.pointerType === "touch")) return;
      if (event.pointerType === "pen" && !byPen) {
        keep([]);
        byPen = true;
      }
      if (pointer !== null) return;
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
      stroke.push({ x, y, t: event.timeStamp, ...(event.pointerType === "pen" && { pressure: event.pressure }) });
      draw(stroke.slice(-2));
    }

    function draw(points) {
      const context = canvas.getContext("2d");
      Object.assign(context, { lineWidth: INK, lineCap: "round", lineJoin: "round" });
      context.strokeStyle = getComputedStyle(canvas).color;
      context.stroke(new Path2D(`M${[points[0], ...points].map(({ x, y }) => `${x} ${y}`).join("L")}`));
    }

    function keep(kept) {
      [strokes, pointer, use.disabled] = [kept, null, !kept.length];
      byPen &&= kept.length > 0;
      canvas.getContext("2d").clearRect(0, 0, WIDTH, HEIGHT);
      strokes.forEach(draw);
    }

    function finish() {
      const signature = new Blob([JSON.stringify({ strokes })], { type: "application/json" });
      canvas.toBlob((picture) => deliver(signature, "json", { picture }));
    }

    const canvas = el("canvas.pad", {
      width: WIDTH,
      height: HEIGHT,
      role: "img",
      "aria-label": "Drawing pad",
      onpointerdown: begin,
      onpointermove: move,
      // The system takes a touch back when it finds it to be a palm or a gesture.
      onpointercancel: ({ pointerId }) => pointerId === pointer && keep(strokes.slice(0, -1)),
      onlostpointercapture: ({ pointerId }) => pointerId === pointer && (pointer = null),
      oncontextmenu: (event) => event.preventDefault(), // as a pen that rests for a moment would open it
    });
    const use = button("primary", finish, "Use signature");
    keep([]);
    return { display: canvas, buttons: [button("", () => keep([]), "Clear"), use] };
  },
};
