// The Live tab.
import { element } from "./dom.js";

export function mount(place, session) {
  const canvas = place.appendChild(element("canvas", { role: "img", ariaLabel: "The video with its measurements" }));
  canvas.style.width = "100%";
  let watching;
  return {
    show: () => session.follow("operator", () => {}, () => {}, { canvas, signal: (watching = new AbortController()).signal }),
    hide: () => watching.abort(),
  };
}
