// A replay's controls.
import { request } from "./api.js";
import { byId, setText, show } from "./dom.js";

const SEEK_GAP_MS = 80;
const KEYS = { " ": "replay-pause", ArrowLeft: "replay-back", ArrowRight: "replay-on", b: "replay-best" };
const slider = byId("replay-seek");
let state, dragging = false, soughtMs = 0;

export function showReplay({ replay, frame }) {
  show("replay", replay);
  if (replay && replay.speed !== state?.speed) byId("replay-speed").value = replay.speed;
  state = replay;
  if (!replay) return;
  setText("replay-pause", replay.paused ? "Play" : "Pause");
  const seeking = replay.paused && frame !== replay.frame;
  setText("replay-frame", `${seeking ? "seeking " : ""}frame ${replay.frame} of ${replay.last_frame}`);
  if (!dragging) Object.assign(slider, { min: replay.first_frame, max: replay.last_frame, value: replay.frame });
}

function seek() {
  soughtMs = performance.now();
  request("replay/seek", { frame: slider.valueAsNumber });
}

slider.onpointerdown = () => (dragging = true);
slider.onpointerup = slider.onpointercancel = () => setTimeout(() => (dragging = false));
slider.oninput = () => performance.now() - soughtMs > SEEK_GAP_MS && seek();
slider.onchange = seek;
byId("replay-pause").onclick = () => request("replay/pause", { paused: !state.paused });
byId("replay-back").onclick = () => request("replay/step", { frames: -1 });
byId("replay-on").onclick = () => request("replay/step", { frames: 1 });
byId("replay-best").onclick = () => request("replay/best", {});
byId("replay-speed").onchange = ({ target }) => request("replay/speed", { speed: Number(target.value) });
addEventListener("keydown", (event) => {
  const isForControl = event.target.matches(`select, input:not([type=range])${event.key === " " ? ", button" : ""}`);
  if (!state || !KEYS[event.key] || isForControl || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  byId(KEYS[event.key]).click();
});
