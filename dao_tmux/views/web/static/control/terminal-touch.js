// What a terminal needs on a phone: scrolling by finger, and the keys that a soft keyboard lacks.
const KEYS = { Esc: "\x1b", Tab: "\t" };
const ARROWS = [
  ["←", "Left", "D"],
  ["↓", "Down", "B"],
  ["↑", "Up", "A"],
  ["→", "Right", "C"],
];

/**
 * @param {any} terminal
 * @returns {{ row: HTMLElement, withCtrl: (keys: string) => string }} Ctrl holds for one key.
 */
export function keyRow(terminal) {
  const row = document.createElement("div");
  row.className = "terminal-keys";
  // The terminal keeps the focus, or the soft keyboard would close.
  row.onmousedown = (event) => event.preventDefault();

  /**
   * @param {string} text
   * @param {() => void} press
   */
  function add(text, press) {
    const button = document.createElement("button");
    Object.assign(button, { type: "button", textContent: text, onclick: press });
    return row.appendChild(button);
  }

  for (const [name, keys] of Object.entries(KEYS)) add(name, () => terminal.input(keys));
  const ctrl = add("Ctrl", () => {
    ctrl.ariaPressed = String(ctrl.ariaPressed !== "true");
    terminal.focus();
  });
  ctrl.ariaPressed = "false";
  for (const [sign, name, letter] of ARROWS) {
    add(sign, () => {
      const plain = terminal.modes.applicationCursorKeysMode ? "O" : "[";
      terminal.input(`\x1b${ctrl.ariaPressed === "true" ? "[1;5" : plain}${letter}`);
    }).ariaLabel = name;
  }

  /** @param {string} keys */
  function withCtrl(keys) {
    const isHeld = ctrl.ariaPressed === "true";
    ctrl.ariaPressed = "false";
    return isHeld && /^[ @-_a-z]$/.test(keys) ? String.fromCharCode(keys.charCodeAt(0) & 31) : keys;
  }

  return { row, withCtrl };
}

/**
 * A drag up or down moves through the scrollback. To a full-screen program it is the wheel.
 * @param {any} terminal
 * @param {HTMLElement} frame It scrolls first, where the pane is taller than the window.
 */
export function scrollByTouch(terminal, frame) {
  const screen = terminal.element.querySelector(".xterm-screen");
  let lastY = 0;
  frame.addEventListener("pointerdown", (event) => {
    lastY = event.clientY;
    // A row that is drawn again is replaced, and would take the finger's events with it.
    if (event.pointerType === "touch") screen.setPointerCapture(event.pointerId);
  });
  frame.addEventListener("pointermove", ({ pointerType, clientX, clientY }) => {
    if (pointerType !== "touch") return;
    const rowHeight = screen.getBoundingClientRect().height / terminal.rows;
    const lines = Math.trunc((lastY - clientY) / rowHeight);
    lastY -= lines * rowHeight;
    const before = frame.scrollTop;
    frame.scrollTop += lines * rowHeight;
    if (frame.scrollTop !== before) return;
    if (terminal.buffer.active.type === "normal") return terminal.scrollLines(lines);
    // The canvas leaves the wheel only to the window that has the focus.
    if (!frame.matches(":focus-within")) frame.focus();
    const wheel = { clientX, clientY, deltaY: Math.sign(lines), deltaMode: 1, bubbles: true };
    for (let left = Math.abs(lines); left > 0; left--) {
      screen.dispatchEvent(new WheelEvent("wheel", { ...wheel, cancelable: true }));
    }
  });
}
