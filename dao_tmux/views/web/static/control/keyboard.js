// The canvas's keys. A terminal, a field and a dialog keep all of theirs.
import { canvas, panBy, reveal, zoomBy } from "./canvas.js";
import { boxOf, reshape, showWindow } from "./desk.js";
import { part } from "./parts.js";

const STEP = 32;
/** @type {Record<string, number[]>} */
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
/** @type {Record<string, string>} */
const SAME_KEY = { "=": "+", _: "-" };

/**
 * @param {KeyboardEvent} event
 * @param {string} id That of the window which has the focus, if one has.
 */
function pressArrow({ key, shiftKey, altKey }, id) {
  const [x, y] = ARROWS[key].map((sign) => sign * STEP);
  const box = boxOf(id);
  if (!box || !shiftKey) return panBy(-3 * x, -3 * y);
  reshape(
    id,
    altKey ? { width: box.width + x, height: box.height + y } : { x: box.x + x, y: box.y + y },
  );
  reveal(boxOf(id) ?? box);
}

/** @param {KeyboardEvent} event */
function press(event) {
  const target = /** @type {HTMLElement} */ (event.target);
  if (target.closest("input, textarea:not([readonly]), select, dialog") || event.defaultPrevented)
    return;
  // Some keyboards type a bracket with AltGr, which comes as Ctrl and Alt.
  const resizes = event.shiftKey && event.key in ARROWS;
  if (event.metaKey || (event.ctrlKey !== event.altKey && !resizes)) return;
  const id = target.closest(".window")?.getAttribute("data-id") ?? "";
  const key = SAME_KEY[event.key] ?? event.key;
  // Each other key is a button's, so that all can be done by touch too.
  const button = document.querySelector(`[aria-keyshortcuts="${CSS.escape(key)}"]`);
  const isOnCanvas =
    !target.closest("#panel, [popover]") && !document.querySelector(":popover-open");
  if (button instanceof HTMLElement) {
    // Tab goes on from a button into what it has opened.
    if (button.matches("[popovertarget], [aria-expanded]")) button.focus();
    button.click();
  } else if (key in ARROWS && isOnCanvas) pressArrow(event, id);
  else if (key === "Enter" && target.matches(".window")) showWindow(id, { enter: true });
  else if (key === "Escape" && id && isOnCanvas) canvas.focus();
  else return;
  event.preventDefault();
}

export function startKeyboard() {
  document.addEventListener("keydown", press);
  part(".panel-toggle").ariaKeyShortcuts = "p";
  part("#zoom-in").onclick = () => zoomBy(1.25);
  part("#zoom-out").onclick = () => zoomBy(0.8);
}
