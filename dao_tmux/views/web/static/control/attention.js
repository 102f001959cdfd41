// Says who needs the person, in the bar and in the tab's title, and takes them there.
/** @import { Room, Window } from "./types.js" */
import { currentId, showWindow } from "./desk.js";
import { part, setText } from "./parts.js";

const title = document.title;
/** @type {Window[]} Whoever has waited longest is first. */
let waiting = [];
let visited = "";

/** @param {Room} room */
export function showNeeds({ windows }) {
  waiting = windows.filter(({ needsYou }) => needsYou);
  waiting.sort((a, b) => (a.state.since ?? 0) - (b.state.since ?? 0));
  const [first, ...others] = waiting;
  const words = !first
    ? ""
    : `${first.title} ${others.length ? `and ${others.length} more need` : "needs"} you`;
  document.title = first ? `(${waiting.length}) ${words} · dao` : title;
  part("#needs").hidden = !first;
  part("#needs").ariaLabel = words;
  part("#needs").dataset.short = `${waiting.length} ${others.length ? "need" : "needs"} you`;
  setText(part("#needs span"), words);
  setText(part("#announcement"), words);
}

/** Stops at the window: a key that was meant for the canvas must not answer an agent's question. */
export function visitNext() {
  const at = waiting.findIndex(({ id }) => id === visited && id === currentId());
  const next = waiting[(at + 1) % waiting.length];
  if (!next) return;
  visited = next.id;
  showWindow(next.id);
}
