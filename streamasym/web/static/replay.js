// A replay's controls.
import { request } from "./api.js";
import { byId, setText, show } from "./dom.js";

const SEEK_GAP_MS = 80;
const KEYS = { " ": "replay-pause", ArrowLeft: "replay-back", ArrowRight: "replay-on", b: "replay-best", B: "replay-best" };
const slider = byId("replay-seek");
let state, shownFrame, dragging = false, soughtMs = 0, focusIsByPointer = false;

export function showReplay({ replay }) {
  show("replay", replay);
  if (replay && replay.speed !== state?.speed) byId("replay-speed").value = replay.speed;
  state = replay;
  if (!replay) return;
  setText("replay-pause", replay.paused ? "Play" : "Pause");
  showCounter();
  if (!dragging) Object.assign(slider, { min: replay.first_frame, max: replay.last_frame, value: replay.frame });
}

// It counts the picture on show, which trails the player while a seek is being computed.
function showCounter() {
  if (!state || shownFrame === undefined) return;
  const seeking = state.paused && shownFrame !== state.frame ? `, seeking ${state.frame}` : "";
  setText("replay-frame", `frame ${shownFrame} of ${state.last_frame}${seeking}`);
}

// A control keeps its own keys if it was reached with Tab. One that was merely clicked leaves them to the replay.
function buttonFor({ key, target, ctrlKey, metaKey, altKey }) {
  const typing = "dialog *, input:not([type=range])", own = key === " " ? "select, button, summary" : "select";
  if (!state || ctrlKey || metaKey || altKey || target.matches(focusIsByPointer ? typing : `${typing}, ${own}`)) return null;
  return byId(KEYS[key]);
}

function seek() {
  soughtMs = performance.now();
  request("replay/seek", { frame: slider.valueAsNumber });
}

slider.onpointerdown = () => (dragging = true);
slider.onpointerup = slider.onpointercancel = () => setTimeout(() => (dragging = false));
slider.oninput = () => performance.now() - soughtMs > SEEK_GAP_MS && seek();
slider.onchange = seek;
byId("replay-pause").onclick = () => request("replay/pause", { paused: (state.paused = !state.paused) });
byId("replay-back").onclick = () => request("replay/step", { frames: -1 });
byId("replay-on").onclick = () => request("replay/step", { frames: 1 });
byId("replay-best").onclick = () => request("replay/best", {});
byId("replay-speed").onchange = ({ target }) => request("replay/speed", { speed: Number(target.value) });
addEventListener("liveframe", ({ detail }) => {
  shownFrame = detail.frame;
  showCounter();
});
addEventListener("pointerdown", () => (focusIsByPointer = true));
addEventListener("keydown", (event) => {
  if (event.key === "Tab") focusIsByPointer = false;
  const button = buttonFor(event);
  if (!button) return;
  event.preventDefault();
  button.click();
});
// Firefox presses the focused button when the space bar comes up.
addEventListener("keyup", (event) => buttonFor(event) && event.preventDefault());
