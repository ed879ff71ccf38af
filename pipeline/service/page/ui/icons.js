// Line icons, each one path on a grid of 24.

const PATHS = {
  face: "M3 8V5a2 2 0 0 1 2-2h3M16 3h3a2 2 0 0 1 2 2v3M21 16v3a2 2 0 0 1-2 2h-3M8 21H5a2 2 0 0 1-2-2v-3M9 9v1.5M15 9v1.5M8.5 14.5q3.5 3.5 7 0",
  fingerprint: "M4 15v-4a8 8 0 0 1 16 0v3M7 19q1-2 1-5v-3a4 4 0 0 1 8 0v3q0 4-1 7M12 11v3q0 4-1.5 7M19.7 17.5l-.3 1.5",
  hand: "M8 14V6a1.5 1.5 0 0 1 3 0v5V4a1.5 1.5 0 0 1 3 0v7V5a1.5 1.5 0 0 1 3 0v7V8a1.5 1.5 0 0 1 3 0v7q0 7-7 7-3 0-5-3l-3.6-5a1.5 1.5 0 0 1 2.3-1.8z",
  ear: "M6 9a6.5 6.5 0 0 1 13 0c0 4.5-5 5.5-5.5 9a3.3 3.3 0 0 1-6.5 0M15.5 9a3 3 0 0 0-6 0v1c2.5 1 2 3.5 0 4",
  voice: "M4 10v4M8 6v12M12 3v18M16 8v8M20 10.5v3",
  signature: "M3 16C9 12 11 3 8 4S6 20 10 14s2 3 5 0 2 2 6 0M3 21h18",
  camera:
    "M3 8a1.5 1.5 0 0 1 1.5-1.5H7L9 4h6l2 2.5h2.5A1.5 1.5 0 0 1 21 8v10a1.5 1.5 0 0 1-1.5 1.5h-15A1.5 1.5 0 0 1 3 18zM8.5 12.5a3.5 3.5 0 1 0 7 0 3.5 3.5 0 1 0-7 0",
  microphone: "M9 6a3 3 0 0 1 6 0v5a3 3 0 0 1-6 0zM5.5 11a6.5 6.5 0 0 0 13 0M12 17.5V21",
  pad: "M4 20l1-4.5L16.5 4 20 7.5 8.5 19zM14 6.5l3.5 3.5",
  upload: "M12 15V4M7.5 8.5 12 4l4.5 4.5M4 15v3a2 2 0 0 0 2 2h12a2 2 0 0 0 2-2v-3",
  file: "M6 3h8l4 4v14H6zM14 3v4h4",
  together: "M12 3l9 5-9 5-9-5zM3 12l9 5 9-5M3 16l9 5 9-5",
  person: "M8 7.5a4 4 0 1 0 8 0 4 4 0 1 0-8 0M4.5 21a7.5 6.5 0 0 1 15 0",
  shield: "M12 3l8 3v6c0 5-4 8-8 9-4-1-8-4-8-9V6zM8.5 12l2.5 2.5 4.5-5",
  search: "M4 10.5a6.5 6.5 0 1 0 13 0 6.5 6.5 0 1 0-13 0M15.5 15.5l5 5",
  bin: "M4 7h16M9 7V4h6v3M6 7l1 13h10l1-13M10 11v5M14 11v5",
  group:
    "M5.5 8a3.5 3.5 0 1 0 7 0 3.5 3.5 0 1 0-7 0M2.5 20a6.5 5.5 0 0 1 13 0M15.5 4.8a3.5 3.5 0 0 1 0 6.4M18 15q3.5 1.5 3.5 5",
  pair: "M3 5h7v14H3zM14 5h7v14h-7z",
  key: "M3 15.5a4.5 4.5 0 1 0 9 0 4.5 4.5 0 1 0-9 0M10.7 12.3 20 3M16.5 6.5l3 3",
  plus: "M12 5v14M5 12h14",
  left: "M20 12H4M11 5l-7 7 7 7",
  right: "M4 12h16M13 5l7 7-7 7",
  tick: "M5 12.5l4.5 4.5L19 7.5",
  cross: "M6.5 6.5l11 11M17.5 6.5l-11 11",
  alert: "M12 5.5v8M12 18v.1",
};

const SVG = "http://www.w3.org/2000/svg";

export function icon(name) {
  const [svg, path] = ["svg", "path"].map((tag) => document.createElementNS(SVG, tag));
  svg.setAttribute("class", "icon");
  svg.setAttribute("viewBox", "0 0 24 24");
  svg.setAttribute("aria-hidden", "true");
  path.setAttribute("d", PATHS[name] ?? PATHS.file);
  svg.append(path);
  return svg;
}
