// The Exam tab: what an exam is, the guided exam itself, and the way to its report.
import { element, write } from "./dom.js";
import { ExamPanel } from "./exam-panel.js";

const STEPS = [
  "Sit facing the camera, in even light, with nobody else in view.",
  "Rest your face for a moment.",
  "Make six expressions, twice each, as the drawings show. You can skip or retake any of them.",
];

export async function mount(place, session) {
  const canvas = element("canvas", { role: "img", ariaLabel: "Mirror" });
  const drawings = await (await fetch("/api/exam/drawings")).json();
  const panel = new ExamPanel({ mirror: canvas, drawings, send: (asked) => session.request("exam/request", asked) });
  const begin = element("button", { className: "primary", onclick: start });
  const open = element("button", { onclick: () => session.showTab("results") }, "Go to the results");
  const long = element("input", { id: "exam-long", type: "checkbox" });
  const problem = element("p", { className: "bad sentence", role: "alert" });
  const intro = element("div", { className: "card exam-intro", hidden: true },
    element("h2", {}, "How far does each side of your face move?"),
    element("p", { className: "muted" }, "The exam takes a minute or two, and ends in a report that you can save or print."),
    element("ol", {}, ...STEPS.map((step) => element("li", {}, step))),
    element("label", { className: "exam-form" }, long, "Longer form: also a tight eye closure and a small smile"),
    element("div", { className: "row" }, begin, open), problem);
  let shown, mirror, cameraState, ownsCamera, asking, isWaiting = false, isOver = Boolean(session.report.camera);

  async function start() {
    [isWaiting, asking, ownsCamera] = [true, null, cameraState === "off"];
    if ((await session.camera.start()) === false) isWaiting = false;
  }

  // The app ends in the report. A command ends once the page has it, and its findings then stay on show.
  async function conclude({ result }, isApp) {
    if (ownsCamera) session.camera.stop();
    ownsCamera = false;
    if (isApp) return result && shown && (await import("./results.js")).showResult(result);
    const report = await (await session.request("exam/report", {}))?.blob();
    if (report?.size) panel.offerReport(report);
  }

  function showMirror(isWanted) {
    if (isWanted === Boolean(mirror)) return;
    mirror?.abort();
    mirror = isWanted ? new AbortController() : null;
    if (mirror) session.follow("door", () => {}, () => {}, { canvas, signal: mirror.signal });
    else canvas.width = 0;
  }

  function update({ run, exam, camera, ended }) {
    const isUnderWay = Boolean(exam) && !exam.findings;
    if (isWaiting && run.flowing && !asking) asking = session.request("exam/begin", { long: long.checked }).then((begun) => (isWaiting &&= Boolean(begun)));
    if (isUnderWay) isWaiting = false;
    if (camera?.state === "off" && cameraState !== "off") isWaiting = false;
    cameraState = camera?.state;
    intro.hidden = !camera || isUnderWay || isWaiting || Boolean(ended);
    panel.root.hidden = !intro.hidden && (!exam || Boolean(exam.result));
    open.hidden = !exam?.result;
    write(begin, exam ? "Start another exam" : "Start the exam");
    write(problem, session.camera.problem);
    if (exam && !isWaiting && (run.flowing || exam.prompt.phase === "done")) panel.show(exam);
    else panel.wait("Waiting for the camera", "If your browser asks, allow it to use the camera.");
    showMirror(Boolean(shown) && isUnderWay && !ended);
    if (exam?.findings && !isOver) conclude(exam, Boolean(camera));
    isOver = !isUnderWay;
  }

  place.append(panel.root, intro);
  addEventListener("keydown", (event) => shown && !panel.root.hidden && panel.press(event));
  session.onReport(update);
  const showing = (isShown) => () => {
    shown = isShown;
    update(session.report);
  };
  return { show: showing(true), hide: showing(false) };
}
