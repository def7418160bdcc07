// Sends this device's camera, unmirrored. The server answers each frame, and only a few may be unanswered.
import { asJpeg, asPlanes, GIVES_FRAMES, hasPlanes, IS_LOCAL, openFrames, withTime } from "./camera-frames.js";
import { sleep } from "./dom.js";
import { openSocket } from "./session.js";

const WISH = { facingMode: "user", width: IS_LOCAL ? 1280 : 960, height: 720, frameRate: 30 };
const SHORTEST_GAP_MS = 18;
// On a slow network, a second frame under way would only wait behind the first.
const MOST_UNDER_WAY = IS_LOCAL ? 2 : 1;
// A local address may be a tunnel, too slow for planes. Until planes have once been answered in time, a run of late
// answers changes to JPEG for a while.
const LATE_MS = 100, LATE_RUN = 10, JPEG_SPELL_MS = 10_000;
const CAUSES = {
  NotAllowedError: "the browser was not allowed to use the camera; allow it beside the address bar, and try again",
  NotFoundError: "this device has no camera",
  NotReadableError: "another program is using the camera",
};

export class Camera {
  active = false;
  problem = "";
  // The camera while it is being sent, for a page to show as it is. Beside planes it stays null: without a GPU, playing
  // it costs more than drawing the pictures that come back.
  stream = null;
  #socket;
  #isStopped = false;

  async start() {
    if (this.active) return;
    this.active = true;
    this.#isStopped = false;
    let stream;
    try {
      stream = await navigator.mediaDevices.getUserMedia({ video: WISH });
      this.problem = "";
      if (!this.#isStopped) this.problem = await this.#send(stream);
    } catch (error) {
      this.problem = CAUSES[error.name] ?? `the camera cannot be used: ${error.message}`;
    }
    stream?.getTracks().forEach((track) => track.stop());
    this.active = false;
    this.stream = null;
  }

  stop() {
    this.#isStopped = true;
    this.#socket?.close();
  }

  // Resolves, once the socket is closed, to the server's reason.
  async #send(stream) {
    const nextFrame = await openFrames(stream);
    if (this.#isStopped) return "";
    const socket = (this.#socket = openSocket("camera")), underWay = [];
    const closed = new Promise((end) => (socket.onclose = ({ reason }) => end(reason)));
    stream.getVideoTracks()[0].onended = () => socket.close();
    let answered, sentMs = 0, lateRun = 0, planesDueMs = 0, isFast = false;
    const answer = () => new Promise((came) => (answered = came));
    socket.onmessage = () => {
      const { isPlanes, sinceMs } = underWay.shift() ?? {};
      if (isPlanes) isFast ||= performance.now() - sinceMs < LATE_MS;
      if (isPlanes && !isFast && ++lateRun >= LATE_RUN) planesDueMs = performance.now() + JPEG_SPELL_MS;
      answered();
    };
    const pump = async () => {
      await answer();
      if (!GIVES_FRAMES) this.stream = stream;
      while (socket.readyState === WebSocket.OPEN) {
        if (underWay.length >= MOST_UNDER_WAY) await answer();
        const earlyMs = sentMs + SHORTEST_GAP_MS - performance.now();
        if (earlyMs > 0) await sleep(earlyMs);
        const { frame, capturedS } = await nextFrame();
        if (!frame) break;
        sentMs = performance.now();
        const isPlanes = (isFast || sentMs >= planesDueMs) && hasPlanes(frame);
        const bytes = isPlanes ? await asPlanes(frame) : asJpeg(frame);
        underWay.push({ isPlanes, sinceMs: sentMs });
        frame.close?.();
        if (socket.readyState === WebSocket.OPEN) socket.send(withTime(bytes, capturedS));
      }
      return socket.readyState === WebSocket.OPEN ? "" : closed;
    };
    return Promise.race([closed, pump()]).finally(() => socket.close());
  }
}
