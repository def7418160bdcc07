// The door's state, the claim box and the audit log.
import { refresher, request } from "./api.js";
import { byId, cell, element, setText, show } from "./dom.js";
import { nameOf, refreshPeople } from "./gallery.js";

const STATES = {
  waiting: "Waiting", face_seen: "Face seen", guiding: "Guiding", challenge: "Challenge",
  granted: "✓ Granted", denied: "✕ Denied", cool_down: "Cooling down",
};
const pageEnds = [];
let page = { entries: [] }, state;

const refreshAudit = refresher(() => (pageEnds.length ? `audit?before=${pageEnds.at(-1)}` : "audit"), (fetched) => {
  page = fetched;
  byId("entries").replaceChildren(...page.entries.map(entryRow));
  setText("audit-note", page.entries.length ? "" : "No decisions yet.");
  byId("audit-newer").disabled = !pageEnds.length;
  byId("audit-older").disabled = !page.has_older;
});

// The people come first, since an entry whose person is not among them reads as erased.
export const refreshLists = () => refreshPeople().then(() => state && refreshAudit());

function entryRow({ id, time_utc, granted, reason, person, claimed, score, has_picture }) {
  const name = person && nameOf(person);
  const who = name ? element("bdi", {}, name) : element("span", { className: "muted" }, person ? "erased" : "unknown");
  return element("tr", {},
    cell(new Date(time_utc).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "medium" }), "muted"),
    cell(STATES[granted ? "granted" : "denied"], granted ? "good" : "bad"),
    element("td", {}, who, element("span", { className: "muted" }, claimed ? " (claimed)" : "")),
    cell(reason),
    cell(score?.toFixed(2) ?? "–"),
    cell(has_picture ? element("button", { onclick: () => showPicture(id) }, "View") : "–"));
}

async function showPicture(id) {
  const response = await request(`audit/picture?id=${id}`);
  if (!response) return;
  const url = (byId("snapshot-picture").src = URL.createObjectURL(await response.blob()));
  byId("snapshot").onclose = () => URL.revokeObjectURL(url);
  byId("snapshot").showModal();
}

export function showDoor({ door }) {
  show("door", door);
  show("audit", door);
  if (!door) return;
  byId("door").dataset.state = door.state;
  setText("door-state", STATES[door.state]);
  setText("door-prompt", door.prompt);
  byId("door-progress").value = door.progress;
  if (state && door.state !== state && ["granted", "denied"].includes(door.state)) refreshLists();
  state = door.state;
}

function turnPage(move) {
  byId("audit-newer").disabled = byId("audit-older").disabled = true;
  move();
  refreshAudit(true);
}

addEventListener("people", () => state && refreshAudit(true));
byId("audit-older").onclick = () => turnPage(() => pageEnds.push(page.entries.at(-1).id));
byId("audit-newer").onclick = () => turnPage(() => pageEnds.pop());
byId("audit-export").onclick = async () => {
  const response = await request("audit.csv");
  if (!response) return;
  const href = URL.createObjectURL(await response.blob());
  element("a", { href, download: "audit.csv" }).click();
  URL.revokeObjectURL(href);
};
byId("claim").onsubmit = async (event) => {
  event.preventDefault();
  if (await request("claim", { text: byId("claim-text").value })) byId("claim").reset();
};
