// Messages: each flies between its windows as it is sent, and stays in the list.
/** @import { Box, Message, Point, Room } from "./types.js" */
import { boxOf } from "./desk.js";
import { copyOf, part, setText } from "./parts.js";

const SHOWN_MS = 7000;
const MOST_IN_FLIGHT = 8;
const MOST_LISTED = 50;

/** @type {Set<string> | undefined} What was sent before the page opened does not fly. */
let seen;
/** @type {Map<string, HTMLElement>} The latest message of each pair, oldest first. */
const inFlight = new Map();

/** @param {Box} box */
const middle = ({ x, y, width, height }) => ({ x: x + width / 2, y: y + height / 2 });

/**
 * A point inside a window, near its edge on the way to `other`.
 * @param {Box} box
 * @param {Point} other
 */
function facing(box, other) {
  const { x, y } = middle(box);
  const share =
    0.3 / Math.max(Math.abs(other.x - x) / box.width, Math.abs(other.y - y) / box.height, 0.3);
  return { x: x + (other.x - x) * share, y: y + (other.y - y) * share };
}

/**
 * The person has no window, and stands above the one that they talk with.
 * @param {Message} message
 * @returns {Point[]}
 */
function ends({ from, to }) {
  const [sender, receiver] = [boxOf(from ?? ""), boxOf(to ?? "")];
  if (sender && receiver)
    return [facing(sender, middle(receiver)), facing(receiver, middle(sender))];
  const box = sender ?? receiver;
  if (!box) return [];
  const { x } = middle(box);
  const inward = [
    { x: x - 80, y: box.y - 90 },
    { x, y: box.y + 4 },
  ];
  return sender ? inward.reverse() : inward;
}

/**
 * @param {HTMLElement} element
 * @param {Message} message
 * @param {Room} room
 */
function withWords(element, { from, to, text }, { windows }) {
  const name = (/** @type {string | null} */ end) =>
    end === null
      ? "you"
      : (windows.find(({ id }) => id === end)?.title ?? "an agent that has left");
  setText(part("b", element), `${name(from)} → ${name(to)}`);
  setText(part("span", element), text);
  return element;
}

/**
 * @param {Message} message
 * @param {Room} room
 */
function fly(message, room) {
  const [start, end] = ends(message);
  if (!start) return;
  // Each arc bends to its own left, so that an answer does not cover its question.
  const bend = { x: (end.y - start.y) * 0.3, y: (start.x - end.x) * 0.3 };
  const [x, y] = [(start.x + end.x) / 2, (start.y + end.y) / 2];
  const arc = withWords(copyOf("arc"), message, room);
  part("path", arc).setAttribute(
    "d",
    `M${start.x} ${start.y}Q${x + bend.x} ${y + bend.y} ${end.x} ${end.y}`,
  );
  Object.assign(part("p", arc).style, { left: `${start.x}px`, top: `${start.y}px` });
  // The words stand at the sender, on the side that the arc leaves free.
  arc.classList.toggle("below", y + bend.y < start.y);
  const pair = JSON.stringify([message.from, message.to]);
  land(pair);
  if (inFlight.size === MOST_IN_FLIGHT) land([...inFlight.keys()][0]);
  inFlight.set(pair, arc);
  part("#arcs").append(arc);
  setTimeout(() => inFlight.get(pair) === arc && land(pair), SHOWN_MS);
}

/** @param {string} pair */
function land(pair) {
  inFlight.get(pair)?.remove();
  inFlight.delete(pair);
}

/** @param {Room} room */
export function showMessages(room) {
  const messages = room.messages.toSorted((a, b) => a.time - b.time);
  const fresh = messages.filter(({ id }) => !seen?.has(id));
  if (seen) for (const message of fresh.slice(-MOST_IN_FLIGHT)) fly(message, room);
  seen = new Set(messages.map(({ id }) => id));
  const list = part("#messages ol");
  for (const message of fresh.slice(-MOST_LISTED)) {
    const row = withWords(copyOf("message"), message, room);
    setText(part("small", row), new Date(message.time * 1000).toLocaleTimeString());
    list.prepend(row);
  }
  while (list.children.length > MOST_LISTED) list.lastElementChild?.remove();
}
