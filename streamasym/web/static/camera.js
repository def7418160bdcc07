// Sends this device's camera, unmirrored, one frame at a time: the next goes when the server asks for it.
import { sleep } from "./dom.js";
import { openSocket } from "./session.js";

const LONGEST_SIDE_PX = 960;
// A hidden tab is told of no frames, so it sends one after the longest gap.
const SHORTEST_GAP_MS = 20, LONGEST_GAP_MS = 100;
const JPEG_QUALITY = 0.9;
const CAUSES = {
  NotAllowedError: "the browser was not allowed to use the camera; allow it beside the address bar, and try again",
  NotFoundError: "this device has no camera",
  NotReadableError: "another program is using the camera",
};

export class Camera {
  active = false;
  problem = "";
  // The camera while it is being sent, for a page to show as it is.
  stream = null;
  #socket;
  #isStopped = false;

  async start() {
    if (this.active) return;
    this.active = true;
    this.#isStopped = false;
    let stream;
    try {
      stream = await navigator.mediaDevices.getUserMedia({ video: { facingMode: "user", width: 960, height: 720, frameRate: 30 } });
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
    const video = Object.assign(document.createElement("video"), { srcObject: stream, muted: true, playsInline: true });
    await video.play();
    if (this.#isStopped) return "";
    const canvas = document.createElement("canvas"), context = canvas.getContext("2d", { willReadFrequently: true });
    const socket = (this.#socket = openSocket("camera"));
    stream.getVideoTracks()[0].onended = () => socket.close();
    const nextFrame = () => new Promise((came) => {
      const asked = video.requestVideoFrameCallback(came);
      setTimeout(() => came(video.cancelVideoFrameCallback(asked)), LONGEST_GAP_MS);
    });
    let sentMs = 0, fresh = nextFrame();
    socket.onmessage = async () => {
      this.stream = stream;
      await Promise.all([fresh, sleep(sentMs + SHORTEST_GAP_MS - performance.now())]);
      fresh = nextFrame();
      sentMs = performance.now();
      const scale = Math.min(LONGEST_SIDE_PX / Math.max(video.videoWidth, video.videoHeight), 1);
      const size = { width: Math.round(video.videoWidth * scale), height: Math.round(video.videoHeight * scale) };
      if (canvas.width !== size.width || canvas.height !== size.height) Object.assign(canvas, size);
      context.drawImage(video, 0, 0, canvas.width, canvas.height);
      // toBlob waits for the page to be idle, which on a busy device takes up to a second.
      const encoded = atob(canvas.toDataURL("image/jpeg", JPEG_QUALITY).split(",")[1]);
      const jpeg = new Uint8Array(encoded.length);
      for (let index = 0; index < jpeg.length; index++) jpeg[index] = encoded.charCodeAt(index);
      if (socket.readyState === WebSocket.OPEN) socket.send(jpeg);
    };
    return new Promise((end) => (socket.onclose = ({ reason }) => end(reason)));
  }
}
