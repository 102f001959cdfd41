// Where each window is. The server keeps that, for the next visit and for other tabs.
/** @import { Box, Room, View } from "./types.js" */
import { putLayout } from "./connection.js";
import { overlap, placeNew } from "./placement.js";

const SAVE_AFTER_MS = 400;
const MOST_ABSENT = 200;

export const narrow = matchMedia("(max-width: 44rem)");
/** What suits a wide screen would be a thin strip on a phone, so a phone lays out its own. */
export const sharesLayout = !narrow.matches;

/** @type {Map<string, Box>} Those of the windows that are in the room. */
export const boxes = new Map();
/** @type {Map<string, Box>} A window that comes back gets its place again, if that is free. */
const absent = new Map();
/** @type {View | null} */
let view = null;
let heard = "";
let timer = 0;
let changes = 0;
let isUnsaved = false;

/**
 * @param {Room} room
 * @param {number} aspect The screen's width over its height.
 */
export function arrange({ windows, layout }, aspect) {
  const present = new Set(windows.map(({ id }) => id));
  const kept = JSON.stringify(layout?.windows);
  view ??= layout?.view ?? null;
  if (sharesLayout && kept !== heard && !isUnsaved) {
    for (const [id, box] of Object.entries(layout?.windows ?? {})) {
      (boxes.has(id) ? boxes : absent).set(id, box);
    }
  }
  heard = kept;
  for (const [id, box] of boxes) {
    if (present.has(id)) continue;
    absent.set(id, box);
    boxes.delete(id);
  }
  const taken = [...boxes.values()];
  for (const id of present) {
    const box = absent.get(id);
    if (box && !taken.some((other) => overlap(box, other))) boxes.set(id, box);
    absent.delete(id);
  }
  if (boxes.size < present.size) {
    placeNew(windows, boxes, aspect);
    save();
  } else if (isUnsaved) flushSoon(); // The server may have been away.
}

/** @param {View} seen */
export function keepView(seen) {
  view = seen;
  save();
}

export function save() {
  if (!sharesLayout) return;
  isUnsaved = true;
  changes++;
  flushSoon();
}

/** The wait is never begun again, or a busy room would put the saving off for good. */
function flushSoon() {
  timer ||= setTimeout(flush, SAVE_AFTER_MS);
}

async function flush() {
  clearTimeout(timer);
  timer = 0;
  const sent = changes;
  const windows = Object.fromEntries([...[...absent].slice(-MOST_ABSENT), ...boxes]);
  const isKept = await putLayout({ windows, view });
  if (isKept && sent === changes) isUnsaved = false;
}

document.addEventListener("visibilitychange", () => isUnsaved && flush());
