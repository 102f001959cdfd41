// Pan and zoom. D3 follows the mouse and the fingers, and keeps the transform.
/** @import { Box, View } from "./types.js" */
import { part, setText } from "./parts.js";
import { around } from "./placement.js";

const CARDS_BELOW = 0.55;
const MIN_SCALE = 0.05;
const MAX_SCALE = 2;
const GLIDE_MS = 250;
const REST_MS = 120;
const GRID = 32;
const LINE = 16;

export const canvas = part("#canvas");
export const world = part("#world");
const surface = d3.select(/** @type {Element} */ (canvas));
const calm = matchMedia("(prefers-reduced-motion: reduce)");
const zoom = d3.zoom().scaleExtent([MIN_SCALE, MAX_SCALE]).clickDistance(4).filter(startsGesture);
let resting = 0;

/** @returns {View} */
export function currentView() {
  const { x, y, k } = d3.zoomTransform(canvas);
  return { x, y, scale: k };
}

export const isFar = () => currentView().scale < CARDS_BELOW;

/** @returns {Box} The part of the canvas that is on the screen. */
export function inSight() {
  const { x, y, scale } = currentView();
  const { clientWidth, clientHeight } = canvas;
  return { x: -x / scale, y: -y / scale, width: clientWidth / scale, height: clientHeight / scale };
}

/** @param {View} view */
export function goTo({ x, y, scale }, glide = true) {
  const to = d3.zoomIdentity.translate(x, y).scale(scale);
  if (glide && !calm.matches) zoom.transform(surface.transition().duration(GLIDE_MS), to);
  else zoom.transform(surface, to);
}

/**
 * Centres a box, as large as it fits up to the scale `most`.
 * @param {Box} box
 */
export function frame(box, { margin = 48, most = 1, glide = true } = {}) {
  const { clientWidth, clientHeight } = canvas;
  const edges = 2 * Math.min(margin, clientWidth / 16);
  const fitting = Math.min(
    (clientWidth - edges) / box.width,
    (clientHeight - 2 * margin) / box.height,
  );
  const scale = Math.max(MIN_SCALE, Math.min(most, fitting));
  const x = Math.round(clientWidth / 2 - scale * (box.x + box.width / 2));
  const y = Math.round(clientHeight / 2 - scale * (box.y + box.height / 2));
  goTo({ x, y, scale }, glide);
}

/** @param {Box} box Is brought into sight, if it is not. */
export function reveal(box) {
  const sight = inSight();
  const both = around([sight, box]);
  if (both.width > sight.width + 1 || both.height > sight.height + 1) {
    frame(box, { margin: 8, most: currentView().scale });
  }
}

/**
 * @param {number} factor
 * @param {[number, number]} [point] What stays in place: by default, the middle.
 */
export function zoomBy(factor, point) {
  zoom.scaleBy(surface, factor, point);
}

/**
 * @param {number} x In pixels of the screen.
 * @param {number} y
 */
export function panBy(x, y) {
  const { scale } = currentView();
  zoom.translateBy(surface, x / scale, y / scale);
}

/**
 * Two fingers always zoom. One finger or the mouse is left to whatever else takes it.
 * @param {MouseEvent | TouchEvent} event
 */
function startsGesture(event) {
  if (event.type === "wheel") return false;
  if ("touches" in event ? event.touches.length > 1 : event.button === 1) return true;
  const target = /** @type {Element} */ (event.target);
  const isTaken = target.closest(isFar() ? "button, a" : ".window :is(.body, footer, button)");
  return !isTaken && !("button" in event && event.button);
}

/**
 * The wheel scrolls only the window that has the focus, so that a pan goes on across the others.
 * @param {WheelEvent} event
 */
function turnWheel(event) {
  const zooms = event.ctrlKey || event.metaKey;
  const target = /** @type {Element} */ (event.target);
  if (!zooms && !isFar() && target.closest(".window:focus-within :is(.body, footer)")) return;
  event.preventDefault();
  event.stopPropagation();
  const unit = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : LINE;
  const [x, y] = [event.deltaX * unit, event.deltaY * unit];
  // A trackpad's pinch comes in small steps and a wheel's notch as one large one.
  if (zooms) zoomBy(2 ** (-Math.max(-25, Math.min(25, y)) / 80), d3.pointer(event, canvas));
  else if (event.shiftKey) panBy(-x - y, 0);
  else panBy(-x, -y);
}

function draw() {
  const { x, y, scale } = currentView();
  world.style.transform = `translate(${x}px, ${y}px) scale(${scale})`;
  // A card's words grow as the canvas shrinks, in steps, since each step lays all cards out anew.
  const growth = isFar() ? Math.min(5, Math.round(4 / scale) / 4) : 1;
  world.style.setProperty("--growth", `${growth}`);
  // A card has no buttons, and one that is hidden would drop the keyboard's focus.
  const withButtonInUse = world.querySelector(".window:has(:is(button, a):focus)");
  if (isFar() && withButtonInUse instanceof HTMLElement) withButtonInUse.focus();
  world.classList.toggle("far", isFar());
  const grid = GRID * scale * 2 ** Math.max(0, Math.round(-Math.log2(scale)));
  canvas.style.backgroundSize = `${grid}px ${grid}px`;
  canvas.style.backgroundPosition = `${x}px ${y}px`;
  setText(part("#scale"), `${Math.round(scale * 100)}%`);
}

/** @param {() => void} atRest Is called when the canvas has stopped moving. */
export function startCanvas(atRest) {
  function awaitRest() {
    clearTimeout(resting);
    // A glide dips far out, and a busy browser can pause there. A terminal would lose the keyboard.
    resting = setTimeout(() => (d3.active(canvas) ? awaitRest() : atRest()), REST_MS);
  }
  zoom.on("zoom", () => {
    draw();
    awaitRest();
  });
  surface.call(zoom).on("dblclick.zoom", null);
  canvas.addEventListener("wheel", turnWheel, { capture: true, passive: false });
  draw();
}
