// The page of `streamasym exam`: the panel, the console's socket and, if it is the source, this device's camera.
import { request } from "./api.js";
import { Camera } from "./camera.js";
import { byId } from "./dom.js";
import { ExamPanel } from "./exam.js";
import { follow } from "./session.js";

const CAMERA_RETRY_MS = 3000;
const camera = new Camera();
const drawings = await (await fetch("/api/exam/drawings")).json();
const panel = new ExamPanel({ mirror: byId("picture"), drawings, send: (asked) => request("exam/request", asked) });
let cameraDueMs = 0, isOver = false;

async function onReport({ flowing, wants_camera, exam }) {
  if (isOver) return;
  if (!exam) return panel.wait("This run has no exam", "Start one with: streamasym exam");
  const isDone = exam.prompt.phase === "done";
  if (isDone) camera.stop();
  else if (wants_camera && performance.now() >= cameraDueMs) {
    cameraDueMs = performance.now() + CAMERA_RETRY_MS;
    camera.start();
  }
  if (flowing || isDone) panel.show(exam);
  else panel.wait("Waiting for the camera", camera.problem);
  // The command ends once the page has the result, which then stays on show.
  if ((isOver = exam.findings !== null)) {
    const report = await (await request("exam/report", {}))?.blob();
    if (report?.size) panel.offerReport(report);
  }
}

document.querySelector("main").append(panel.root);
addEventListener("keydown", (event) => panel.press(event));
panel.wait("Connecting");
follow("exam", onReport, (reason) => isOver || panel.wait("Not connected", reason));
