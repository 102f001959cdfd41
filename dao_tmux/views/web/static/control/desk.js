// The windows on the canvas: which there are, where they lie, and which have a terminal open.
/** @import { Box, Room } from "./types.js" */
import { canvas, currentView, frame, inSight, isFar, reveal, world } from "./canvas.js";
import { drawGroups } from "./groups.js";
import { arrange, boxes, narrow, save } from "./layout.js";
import { part, setBox } from "./parts.js";
import { around, overlap } from "./placement.js";
import { CanvasWindow } from "./window.js";

const MIN_WIDTH = 320;
const MIN_HEIGHT = 200;
const MAX_SIDE = 4000;
const INSET = 6;

/** @type {Map<string, CanvasWindow>} */
const windows = new Map();
/** @type {Room | undefined} */
let room;
/** The id of the window that was last in use. */
let current = "";
/** On a phone, the window that is zoomed to fills the screen. Its kept size does not change. */
let filling = "";
let top = 0;

/** @param {string} id */
export function boxOf(id) {
  const box = boxes.get(id);
  if (!box || id !== filling) return box;
  return { ...box, width: canvas.clientWidth - 2 * INSET, height: canvas.clientHeight - 2 * INSET };
}

export const currentId = () => (windows.has(current) ? current : (room?.windows[0]?.id ?? ""));

/** @param {Room} news */
export function showRoom(news) {
  room = news;
  arrange(room, canvas.clientWidth / canvas.clientHeight || 1);
  for (const [id, gone] of windows) {
    if (boxes.has(id)) continue;
    gone.closeTerminal();
    if (gone.element.contains(document.activeElement)) canvas.focus();
    gone.element.remove();
    windows.delete(id);
  }
  for (const shown of room.windows)
    (windows.get(shown.id) ?? add(new CanvasWindow(shown))).update(shown);
  if (filling && !windows.has(filling)) fitAll();
  layOut();
}

/** @param {CanvasWindow} added */
function add(added) {
  const { element, shown } = added;
  const { id } = shown;
  windows.set(id, added);
  part("#windows").append(element);
  element.addEventListener("focusin", () => {
    current = id;
    element.style.zIndex = `${++top}`;
  });
  element.addEventListener("click", ({ target }) => {
    if (isFar() && !(/** @type {Element} */ (target).closest("a, button"))) showWindow(id);
  });
  added.part("header").ondblclick = () => showWindow(id);
  added.part(".enlarge").onclick = () =>
    id === filling ? fitAll() : showWindow(id, { enter: true });
  follow(added.part("header"), id, (box, x, y) => ({ x: box.x + x, y: box.y + y }));
  follow(added.part(".grip"), id, (box, x, y) => ({
    width: box.width + x,
    height: box.height + y,
  }));
  return added;
}

/**
 * Changes a window's box as `handle` is dragged.
 * @param {Element} handle
 * @param {string} id
 * @param {(start: Box, x: number, y: number) => Partial<Box>} change
 */
function follow(handle, id, change) {
  const drag = d3.drag().container(canvas).clickDistance(4);
  // A card is nearly all title, so a finger on it pans.
  drag.filter(
    ({ button, target, touches }) =>
      !button && !target.closest("button") && id !== filling && !(touches && isFar()),
  );
  drag.on("start", (start) => {
    const box = boxes.get(id);
    const { scale } = currentView();
    if (!box) return;
    windows.get(id)?.element.focus();
    start.on("drag", (/** @type {{ x: number, y: number }} */ { x, y }) =>
      reshape(id, change(box, (x - start.x) / scale, (y - start.y) / scale)),
    );
  });
  d3.select(handle).call(drag);
}

/**
 * @param {string} id
 * @param {Partial<Box>} change
 */
export function reshape(id, change) {
  const box = boxes.get(id);
  if (!box) return;
  const { x, y, width, height } = { ...box, ...change };
  boxes.set(id, {
    x: Math.round(x),
    y: Math.round(y),
    width: Math.round(Math.min(MAX_SIDE, Math.max(MIN_WIDTH, width))),
    height: Math.round(Math.min(MAX_SIDE, Math.max(MIN_HEIGHT, height))),
  });
  layOut();
  windows.get(id)?.fit();
  save();
}

function layOut() {
  for (const [id, { element }] of windows) {
    const box = boxOf(id);
    if (box) setBox(element, box);
    element.classList.toggle("filling", id === filling);
  }
  document.body.classList.toggle("filled", Boolean(filling));
  if (room) drawGroups(room, boxes);
}

/** @param {string} id Or none, to give the window its own size again. */
function fill(id) {
  const before = windows.get(filling);
  filling = id;
  layOut();
  before?.fit();
  windows.get(id)?.fit();
}

/** Only a window that can be read has a terminal, so a large room costs what is on the screen. */
export function settle() {
  const sight = inSight();
  const filled = boxOf(filling);
  if (filled && (isFar() || !overlap(filled, sight))) fill("");
  for (const [id, each] of windows) {
    const box = boxOf(id);
    if (!box) continue;
    const isCovered = filling && id !== filling;
    if (!isFar() && !isCovered && overlap(box, sight)) each.openTerminal();
    // One that is just out of sight stays open, with its selection and its place in the scrollback.
    else if (isFar() || !(each.hasKeyboard || overlap(box, around([sight], sight.width / 2)))) {
      each.closeTerminal();
    }
  }
}

export function fitAll(glide = true) {
  fill("");
  if (boxes.size) frame(around([...boxes.values()], 32), { glide });
}

/**
 * Zooms to a window. With `enter`, its terminal gets the keyboard.
 * @param {string} id
 */
export function showWindow(id, { enter = false } = {}) {
  const shown = windows.get(id);
  fill(shown && narrow.matches ? id : "");
  const box = boxOf(id);
  if (!shown || !box) return;
  // A card has no place for a terminal, nor for a link, so the canvas must be near at once.
  if (enter) frame(box, { margin: INSET, glide: !isFar() && !filling });
  if (enter) shown.enter();
  else {
    shown.element.focus();
    frame(box, { margin: INSET });
  }
}

/** @param {number} by 1 for the next window, -1 for the one before. */
export function step(by) {
  const ids = room?.windows.map(({ id }) => id) ?? [];
  const at = ids.indexOf(current);
  const id = ids.at((at < 0 ? Math.min(by, 0) : at + by) % ids.length) ?? "";
  if (filling) showWindow(id);
  else windows.get(id)?.element.focus();
  const box = boxOf(id);
  if (box) reveal(box);
}

export function startDesk() {
  setInterval(() => {
    for (const each of windows.values()) each.tick();
  }, 1000);
  // Tab may lead to a window that is out of sight.
  world.addEventListener("keyup", ({ key }) => {
    const box = boxOf(current);
    if (key === "Tab" && box && !windows.get(current)?.hasKeyboard) reveal(box);
  });
  new ResizeObserver(() => {
    fill(narrow.matches ? filling : "");
    const box = boxOf(filling);
    if (box) frame(box, { margin: INSET, glide: false });
    settle();
  }).observe(canvas);
}
