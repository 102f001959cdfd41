// A window's terminal. It has its pane's size, and asks tmux for the size that would fit.
import { createTerminal, RESET } from "../emulator.js";
import { make } from "./elements.js";
import { linkTerminal } from "./terminal-link.js";
import { keyRow, scrollByTouch } from "./terminal-touch.js";

const HINT = "Enter goes into the terminal. Ctrl+] leaves it.";
const FOCUS_REPORTS = ["\x1b[I", "\x1b[O"];
const MAX_CELLS_ACROSS = 500;
const SETTLE_MS = 100;

/**
 * @param {HTMLElement} element The terminal fills it.
 * @param {{ windowId: string, takesKeys: boolean, label: string }} options
 */
export function openTerminal(element, { windowId, takesKeys, label }) {
  const root = element.appendChild(make("div", { className: "terminal-window" }));
  const frame = root.appendChild(make("div", { className: "terminal-frame" }));
  const notice = root.appendChild(make("p", { className: "terminal-notice" }));
  notice.role = "status";
  const { terminal, fit } = createTerminal(frame, takesKeys ? `${label}. ${HINT}` : label, {
    takesKeys,
  });
  let timer = 0;
  // A reader who has scrolled back stays there when the screen is drawn afresh.
  let linesBack = 0;

  const link = linkTerminal(windowId, {
    onConnect: fitNow,
    onScreen({ columns, rows }) {
      const { baseY, viewportY } = terminal.buffer.active;
      linesBack = baseY - viewportY;
      // The new size waits its turn behind the output that is still to be drawn.
      terminal.write(RESET, () => columns && terminal.resize(columns, rows));
    },
    onOutput(bytes, drawn) {
      const back = linesBack;
      linesBack = 0;
      terminal.write(bytes, () => {
        if (back) terminal.scrollLines(-back);
        drawn();
      });
    },
    onNotice(text) {
      notice.textContent = text;
    },
  });

  function fitNow() {
    const room = frame.clientHeight ? fit.proposeDimensions() : null;
    if (!room?.cols) return;
    if (!takesKeys) return fit.fit();
    const [columns, rows] = [room.cols, room.rows].map((cells) =>
      Math.max(2, Math.min(cells, MAX_CELLS_ACROSS)),
    );
    link.resize({ columns, rows, inUse: document.activeElement === terminal.textarea });
  }

  function fitSoon() {
    clearTimeout(timer);
    timer = window.setTimeout(fitNow, SETTLE_MS);
  }

  const sizes = new ResizeObserver(fitSoon);
  sizes.observe(frame);
  scrollByTouch(terminal, frame);
  frame.addEventListener("click", () => terminal.focus());
  if (takesKeys) {
    const { row, withCtrl } = keyRow(terminal);
    root.append(row);
    root.append(make("p", { className: "terminal-hint" }, HINT));
    frame.ariaLabel = `${label}. ${HINT}`;
    takeKeys(terminal, frame, (keys) => link.press(withCtrl(keys)), link.paste);
    terminal.textarea.addEventListener("focus", fitSoon);
  }

  return {
    fit: fitSoon,
    focus: () => terminal.focus(),
    close() {
      clearTimeout(timer);
      sizes.disconnect();
      link.close();
      terminal.dispose();
      root.remove();
    },
  };
}

/**
 * Tab stops at the frame and not inside it, so that no one is caught on their way through the page.
 * @param {any} terminal
 * @param {HTMLElement} frame
 * @param {(keys: string) => void} press
 * @param {(text: string) => void} paste
 */
function takeKeys(terminal, frame, press, paste) {
  Object.assign(frame, { tabIndex: 0, role: "group" });
  terminal.textarea.tabIndex = -1;
  terminal.onData((/** @type {string} */ keys) => FOCUS_REPORTS.includes(keys) || press(keys));
  // These are mouse reports in the oldest encoding, which is text only in the first 95 columns.
  terminal.onBinary((/** @type {string} */ keys) => /^\p{ASCII}*$/u.test(keys) && press(keys));
  terminal.attachCustomKeyEventHandler((/** @type {KeyboardEvent} */ event) => {
    if (!event.ctrlKey || event.altKey) return true;
    if (event.key === "]" || event.code === "BracketRight") {
      event.preventDefault();
      frame.focus();
      return false;
    }
    // The browser copies what is selected, and pastes.
    return !(event.code === "KeyV" || (event.code === "KeyC" && terminal.hasSelection()));
  });
  frame.addEventListener("keydown", (event) => {
    if (event.target !== frame) return event.stopPropagation();
    if (event.key !== "Enter") return;
    event.preventDefault();
    event.stopPropagation();
    terminal.focus();
  });
  frame.addEventListener("copy", () => setTimeout(() => terminal.clearSelection()));
  frame.addEventListener(
    "paste",
    (event) => {
      event.preventDefault();
      event.stopPropagation();
      terminal.scrollToBottom();
      paste(event.clipboardData?.getData("text/plain") ?? "");
    },
    { capture: true },
  );
}
