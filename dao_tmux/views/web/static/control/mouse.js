// xterm.js divides a distance on the screen by a cell's unscaled size, so under zoom it would
// select and click the wrong cell. Each mouse event is given the place that it has at full size.
import { currentView } from "./canvas.js";

/** @type {Element | null} A drag belongs to the terminal in which it began, wherever it goes. */
let dragged = null;

/** @param {MouseEvent} event */
function unscale(event) {
  const under = event.target instanceof Element ? event.target.closest(".xterm") : null;
  // The middle button pans the canvas, which needs the true place.
  if (event.button === 1 || event.buttons === 4) return;
  if (event.type === "mousedown") dragged = under;
  const screen = (event.buttons || event.type === "mouseup" ? dragged : under)?.querySelector(
    ".xterm-screen",
  );
  if (!screen) return;
  const { left, top } = screen.getBoundingClientRect();
  const { scale } = currentView();
  Object.defineProperties(event, {
    clientX: { value: left + (event.clientX - left) / scale },
    clientY: { value: top + (event.clientY - top) / scale },
  });
}

/** @param {HTMLElement} world */
export function keepMouseTrue(world) {
  for (const type of /** @type {const} */ (["mousedown", "mousemove", "mouseup", "contextmenu"])) {
    window.addEventListener(type, unscale, true);
  }
  // By here, the canvas has taken each turn of the wheel that pans or zooms.
  world.addEventListener("wheel", unscale, { capture: true, passive: true });
}
