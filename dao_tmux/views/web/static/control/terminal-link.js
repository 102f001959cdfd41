// One terminal's socket, kept up. Input is numbered and held until the server says that it is in.
import { openSocket } from "./connection.js";

const RETRY_MS = 500;
const SLOWEST_RETRY_MS = 4000;
const KEYS_PER_FRAME = /.{1,1024}/gsu;
const MAX_HELD_FRAMES = 4096;
const SHOWN_STEP_BYTES = 32 * 1024;
const REFUSED = 1008;
const GONE = 4404;

/** @typedef {{ columns?: number, rows?: number }} Screen */

/**
 * @param {string} windowId
 * @param {object} listeners
 * @param {() => void} listeners.onConnect
 * @param {(screen: Screen) => void} listeners.onScreen All that came before is to be dropped.
 * @param {(bytes: Uint8Array, drawn: () => void) => void} listeners.onOutput
 * @param {(text: string) => void} listeners.onNotice An empty text takes the last one back.
 */
export function linkTerminal(windowId, { onConnect, onScreen, onOutput, onNotice }) {
  const typist = crypto.getRandomValues(new Uint32Array(4)).join("-");
  /** @type {{ type: string, number: number, data: string }[]} */
  let held = [];
  /** @type {WebSocket} */
  let socket;
  let [count, retryMs, timer, maxPasteBytes] = [0, RETRY_MS, 0, 0];
  let [isLive, isGone, program] = [false, false, ""];

  function connect() {
    const query = new URLSearchParams({ window: windowId, typist });
    const opened = openSocket(`/control/terminal?${query}`);
    let shown = 0;
    socket = opened;
    opened.binaryType = "arraybuffer";
    opened.onmessage = ({ data }) => {
      if (typeof data === "string") return hear(JSON.parse(data));
      onOutput(new Uint8Array(data), () => {
        shown += data.byteLength;
        if (shown < SHOWN_STEP_BYTES || opened !== socket) return;
        send({ type: "shown", count: shown });
        shown = 0;
      });
    };
    opened.onclose = ({ code, reason }) => {
      isLive = false;
      isGone = code === GONE;
      if (isGone || code === REFUSED) held = [];
      onNotice(reason || "Reconnecting…");
      timer = window.setTimeout(connect, retryMs);
      retryMs = Math.min(2 * retryMs, SLOWEST_RETRY_MS);
    };
  }

  /** @param {Screen & { type: string, number: number, program: string, maxPasteBytes: number }} frame */
  function hear(frame) {
    if (frame.type === "typed") {
      held = held.filter(({ number }) => number > frame.number);
      return;
    }
    if (program && program !== frame.program) held = [];
    ({ program, maxPasteBytes } = frame);
    if (!isLive) {
      [isLive, isGone, retryMs] = [true, false, RETRY_MS];
      onNotice("");
      held.forEach(send);
      onConnect();
    }
    onScreen(frame);
  }

  /** @param {object} frame */
  function send(frame) {
    if (isLive && socket.readyState === WebSocket.OPEN) socket.send(JSON.stringify(frame));
  }

  /**
   * @param {"keys" | "paste"} type
   * @param {string} text
   */
  function enter(type, text) {
    if (isGone) return;
    if (held.length >= MAX_HELD_FRAMES) return onNotice("Too many keys wait. No more are taken.");
    count += 1;
    const frame = { type, number: count, data: text.replace(/\p{Surrogate}/gu, "\ufffd") };
    held.push(frame);
    send(frame);
  }

  connect();
  return {
    /** @param {string} keys */
    press(keys) {
      for (const piece of keys.match(KEYS_PER_FRAME) ?? []) enter("keys", piece);
    },
    /** @param {string} text */
    paste(text) {
      if (!maxPasteBytes) return onNotice("Nothing was pasted: the terminal is not connected.");
      if (new Blob([text]).size > maxPasteBytes) {
        return onNotice(`Nothing was pasted: the limit is ${maxPasteBytes / 1024} KiB.`);
      }
      if (isLive) onNotice("");
      enter("paste", text);
    },
    /** @param {{ columns: number, rows: number, inUse: boolean }} size */
    resize: (size) => send({ type: "resize", ...size }),
    close() {
      clearTimeout(timer);
      socket.onclose = null;
      socket.onmessage = null;
      socket.close();
    },
  };
}
