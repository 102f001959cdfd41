// One terminal's socket, kept up. Input is numbered and held until the server says that it is in.
import { openSocket } from "./connection.js";

const RETRY_MS = 500;
const SLOWEST_RETRY_MS = 4000;
const LINGER_MS = 30_000;
const KEYS_PER_FRAME = /.{1,1024}/gsu;
const MAX_HELD_FRAMES = 4096;
const SHOWN_STEP_BYTES = 32 * 1024;
const REFUSED = 1008;
const GONE = 4404;
const DROPPED = "The program has changed. Keys that waited for the last one were dropped.";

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
  let [count, retryMs, timer, maxPasteBytes] = [0, RETRY_MS, 0, Infinity];
  let [isLive, isGone, isClosed, program] = [false, false, false, ""];

  function connect() {
    const query = new URLSearchParams({ window: windowId, typist });
    const opened = openSocket(`/control/terminal?${query}`);
    let shown = 0;
    socket = opened;
    opened.binaryType = "arraybuffer";
    opened.onmessage = ({ data }) => {
      if (typeof data === "string") return hear(JSON.parse(data));
      if (isClosed) return;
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
      // `tmux attach -d` ends a socket too, so keys wait if it is known which program they are for.
      if (code === REFUSED || (isGone && !program)) held = [];
      onNotice(reason || "Reconnecting…");
      timer = window.setTimeout(connect, retryMs);
      retryMs = Math.min(2 * retryMs, SLOWEST_RETRY_MS);
      stopIfDone();
    };
  }

  /** @param {Screen & { type: string, number: number, program: string, maxPasteBytes: number }} frame */
  function hear(frame) {
    if (frame.type === "typed") {
      held = held.filter(({ number }) => number > frame.number);
      return stopIfDone();
    }
    const isAnother = program && program !== frame.program;
    ({ program, maxPasteBytes } = frame);
    if (!isLive) {
      [isLive, isGone, retryMs] = [true, false, RETRY_MS];
      onNotice(isAnother && held.length ? DROPPED : "");
      held = isAnother ? [] : held.filter(({ data }) => fits(data));
      held.forEach(send);
      if (!isClosed) onConnect();
    }
    if (!isClosed) onScreen(frame);
    stopIfDone();
  }

  /** @param {string} text The limit comes with the first screen, so an early paste waits for it. */
  function fits(text) {
    if (new Blob([text]).size <= maxPasteBytes) return true;
    onNotice(`Nothing was pasted: the limit is ${maxPasteBytes / 1024} KiB.`);
    return false;
  }

  function stopIfDone() {
    if (isClosed && !held.length) stop();
  }

  function stop() {
    clearTimeout(timer);
    socket.onclose = null;
    socket.onmessage = null;
    socket.close();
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
    if (isGone && !program) return;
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
      if (!fits(text)) return;
      if (isLive) onNotice("");
      enter("paste", text);
    },
    /** @param {{ columns: number, rows: number, inUse: boolean }} size */
    resize: (size) => send({ type: "resize", ...size }),
    /** Nothing more is drawn. The socket stays until what was typed is in. */
    close() {
      isClosed = true;
      stopIfDone();
      setTimeout(stop, LINGER_MS);
    },
  };
}
