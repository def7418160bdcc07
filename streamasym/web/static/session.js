// The token, and the sockets that it opens. It comes in the address's fragment, which no request carries.
import { byId, element, sleep } from "./dom.js";

const KEY = `token ${location.pathname}`;
const RETRY_MS = 1000;
const SILENCE_MS = 3000;
const WRONG_TOKEN = [4401, 4403];

if (location.hash.length > 1) {
  sessionStorage.setItem(KEY, location.hash.slice(1));
  history.replaceState(null, "", location.pathname);
}
addEventListener("hashchange", () => location.reload());

export const token = () => sessionStorage.getItem(KEY) ?? "";

export function openSocket(name) {
  const socket = new WebSocket(`${location.origin.replace("http", "ws")}/live/${name}`);
  socket.onopen = () => socket.send(token());
  return socket;
}

// Draws the pictures and hands over each report, for as long as the page is open.
export async function follow(name, onReport, onLost) {
  if (!token()) await signIn("");
  for (;;) {
    const { code, reason } = await watch(openSocket(name), onReport);
    onLost(reason);
    await (WRONG_TOKEN.includes(code) ? signIn(reason) : sleep(RETRY_MS));
  }
}

// A link that goes silent counts as lost, so that an old state never stays on show.
function watch(socket, onReport) {
  return new Promise((end) => {
    const giveUp = () => {
      socket.close();
      end({ reason: "" });
    };
    let drawn, timer = setTimeout(giveUp, SILENCE_MS);
    socket.onclose = end;
    socket.onmessage = async ({ data }) => {
      clearTimeout(timer);
      timer = setTimeout(giveUp, SILENCE_MS);
      if (data instanceof Blob) return void (drawn = draw(data));
      const { receipt, report } = JSON.parse(data);
      onReport(report);
      await drawn;
      socket.send(receipt);
    };
  });
}

async function draw(jpeg) {
  const canvas = byId("picture"), bitmap = await createImageBitmap(jpeg);
  if (canvas.width !== bitmap.width || canvas.height !== bitmap.height) {
    Object.assign(canvas, { width: bitmap.width, height: bitmap.height });
  }
  canvas.getContext("2d").drawImage(bitmap, 0, 0);
  bitmap.close();
}

async function signIn(refusal) {
  const input = element("input", { type: "password", required: true, placeholder: "Token", ariaLabel: "Token" });
  const form = element("form", { method: "dialog" },
    element("h2", { className: "brand" }, "stream", element("span", {}, "asym")),
    element("p", { className: "muted" }, "Open the address that streamasym printed, or enter this page's token."),
    element("div", { className: "row" }, input, element("button", { className: "primary" }, "Open")),
    element("p", { className: "bad sentence", hidden: !refusal }, `${refusal}.`));
  const dialog = document.body.appendChild(element("dialog", { id: "sign-in" }, form));
  dialog.showModal();
  await new Promise((closed) => (dialog.onclose = closed));
  sessionStorage.setItem(KEY, input.value.trim());
  dialog.remove();
}
