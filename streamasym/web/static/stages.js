// The five stages of the pipeline, and how each is doing.
import { byId, cell, element, show } from "./dom.js";

const STAGES_GAP_MS = 1000;
let earlier = { stages: [], atMs: -Infinity };

export function showStages({ stages }) {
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
