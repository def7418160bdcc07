// The operator's page: the picture, the camera and the stages, and the panels of the other modules.
import { Camera } from "./camera.js";
import { refreshLists, showDoor } from "./checkpoint.js";
import { byId, cell, element, setText, show } from "./dom.js";
import { showGallery } from "./gallery.js";
import { showReplay } from "./replay.js";
import { follow } from "./session.js";

const LISTS_GAP_MS = 5000;
const STAGES_GAP_MS = 1000;
const camera = new Camera();
let listsDueMs = 0, cameraOffered = false, earlier = { stages: [], atMs: -Infinity };

function showLink(text, tone, curtain) {
  setText("link", text);
  byId("link").dataset.state = tone;
  setText("curtain-text", curtain);
  show("curtain", curtain);
}

function showStages({ stages }) {
  const atMs = performance.now();
  if (atMs - earlier.atMs < STAGES_GAP_MS) return;
  show("health", stages.length);
  byId("stages").replaceChildren(...stages.map((stage, index) => {
    const before = earlier.stages[index] ?? stage, messages = stage.messages - before.messages;
    const running = stage.state === "running";
    const row = element("tr", {},
      cell(stage.name),
      cell(running ? ((1000 * messages) / (atMs - earlier.atMs)).toFixed(0) : stage.state),
      cell(messages > 0 ? `${((1000 * (stage.busy_s - before.busy_s)) / messages).toFixed(1)} ms` : "–"),
      cell(stage.restarts, stage.restarts ? "bad" : "muted"));
    row.dataset.state = running ? "good" : "notice";
    return row;
  }));
  earlier = { stages, atMs };
}

// At a checkpoint the camera is left to the door's page, unless the operator asks.
function showCamera({ wants_camera, door }) {
  if (wants_camera && !door && !cameraOffered) {
    cameraOffered = true;
    camera.start();
  }
  show("camera-start", wants_camera && !camera.active);
  show("camera-stop", camera.active);
}

function onReport(report) {
  if (report.replay) showLink("Replay", "notice", "");
  else if (report.flowing) showLink("Live", "good", "");
  else showLink("No picture", "notice", camera.problem || (report.source ? "Waiting for the camera" : "Starting"));
  setText("source", report.source);
  for (const showPart of [showCamera, showStages, showGallery, showDoor, showReplay]) showPart(report);
  if (performance.now() < listsDueMs) return;
  listsDueMs = performance.now() + LISTS_GAP_MS;
  if (report.has_gallery) refreshLists();
}

function onLost(reason) {
  showLink("Not connected", "bad", reason || "The run has ended, or cannot be reached");
  for (const id of ["camera-start", "camera-stop", "door", "enrolment", "health", "replay"]) show(id, false);
}

byId("camera-start").onclick = () => camera.start();
byId("camera-stop").onclick = () => camera.stop();
follow("operator", onReport, onLost);
