// Where new windows go. Nothing here reads the page, and no window that has a place is moved.
/** @import { Box, Window } from "./types.js" */

const SIZE = { width: 680, height: 440 };
const WINDOW_GAP = 32;
const GROUP_GAP = 160;

/**
 * @param {Box[]} boxes At least one.
 * @param {number} margin
 * @returns {Box}
 */
export function around(boxes, margin = 0) {
  const x = Math.min(...boxes.map((box) => box.x)) - margin;
  const y = Math.min(...boxes.map((box) => box.y)) - margin;
  const right = Math.max(...boxes.map((box) => box.x + box.width)) + margin;
  const bottom = Math.max(...boxes.map((box) => box.y + box.height)) + margin;
  return { x, y, width: right - x, height: bottom - y };
}

/**
 * @param {Box} a
 * @param {Box} b
 */
export function overlap(a, b) {
  return a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height;
}

/** @param {Window[]} windows */
export function groupsOf(windows) {
  return Map.groupBy(windows, ({ workspace, group }) => `${workspace}/${group}`);
}

/**
 * The free place next to `neighbours` that keeps clear of `avoided` and shows them all largest.
 * @param {{ width: number, height: number }} size
 * @param {{ neighbours: Box[], taken: Box[], avoided: Box[], gap: number, aspect: number }} scene
 * @returns {Box}
 */
function nextTo({ width, height }, { neighbours, taken, avoided, gap, aspect }) {
  if (!neighbours.length) return { x: 0, y: 0, width, height };
  const whole = around(neighbours);
  const all = around(taken);
  const places = [
    ...neighbours.map((box) => ({ x: box.x + box.width + gap, y: box.y })),
    ...neighbours.map((box) => ({ x: box.x, y: box.y + box.height + gap })),
    { x: whole.x - width - gap, y: whole.y },
    { x: whole.x, y: whole.y - height - gap },
    { x: whole.x, y: all.y + all.height + gap }, // This one is always free.
  ];
  const rated = places
    .map((place) => ({ ...place, width, height }))
    .filter((box) => !taken.some((other) => overlap(around([box], gap - 1), other)))
    .map((box) => {
      const grown = around([whole, box], gap);
      const crossed = avoided.filter((other) => overlap(grown, other)).length;
      return { box, crossed, extent: Math.max(grown.width / aspect, grown.height) };
    });
  rated.sort((a, b) => a.crossed - b.crossed || a.extent - b.extent);
  return rated[0].box;
}

/**
 * Gives each window that has no box one beside its group. A new group goes beside the others.
 * @param {Window[]} windows
 * @param {Map<string, Box>} boxes
 * @param {number} aspect The screen's width over its height.
 */
export function placeNew(windows, boxes, aspect) {
  const groups = [...groupsOf(windows).values()];
  const placed = (/** @type {Window[]} */ some) => some.flatMap(({ id }) => boxes.get(id) ?? []);
  for (const group of groups) {
    const unplaced = group.filter(({ id }) => !boxes.has(id));
    if (!unplaced.length) continue;
    const isNew = unplaced.length === group.length;
    const others = groups.filter((other) => other !== group).map(placed);
    const frames = others.filter((some) => some.length).map((some) => around(some));
    for (const { id } of unplaced) {
      const neighbours = placed(group);
      const [taken, avoided] = isNew ? [neighbours, []] : [placed(windows), frames];
      boxes.set(id, nextTo(SIZE, { neighbours, taken, avoided, gap: WINDOW_GAP, aspect }));
    }
    if (!isNew) continue;
    const from = around(placed(group));
    const to = nextTo(from, {
      neighbours: frames,
      taken: frames,
      avoided: [],
      gap: GROUP_GAP,
      aspect,
    });
    for (const box of placed(group)) {
      box.x += to.x - from.x;
      box.y += to.y - from.y;
    }
  }
}
