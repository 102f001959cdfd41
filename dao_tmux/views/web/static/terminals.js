// A read-only xterm.js for each seat on show.
import { scrollByTouch } from "./control/terminal-touch.js";
import { createTerminal, RESET } from "./emulator.js";

const tiles = new Map();
// A line that scrolls in takes the background colour in force, which tmux leaves on at a line's end.
const BLANK_LINE = "\n\x1b7\x1b[m\x1b[K\x1b8";

/**
 * @param {HTMLElement} grid
 * @param {string} seat
 */
function addTile(grid, seat) {
  const element = document.createElement("article");
  element.className = "card tile";
  element.dataset.seat = seat;
  element.innerHTML = '<p class="byline"></p><div class="screen"><div></div></div>';
  grid.append(element);
  const screen = /** @type {HTMLElement} */ (element.querySelector(".screen > div"));
  const { terminal, fit } = createTerminal(screen, `Output of ${seat}`, { takesKeys: false });
  scrollByTouch(terminal, screen);
  // A swipe on a tile that has nothing to scroll is left to the page.
  terminal.onRender(() => screen.classList.toggle("scrolls", terminal.buffer.active.baseY > 0));
  const sizes = new ResizeObserver(() => fit.fit());
  sizes.observe(screen);
  tiles.set(seat, { element, terminal, sizes, fit });
}

/**
 * @param {{ tiles: { seat: string, title: string }[], page: number, pages: number }} news
 * @param {(page: number) => void} turnTo
 */
export function layTiles({ tiles: wanted, page, pages }, turnTo) {
  const grid = document.getElementById("tiles");
  const seats = grid ? wanted.map(({ seat }) => seat) : [];
  if (seats.join() !== [...tiles.keys()].join() || !grid?.children.length) {
    for (const { element, terminal, sizes } of tiles.values()) {
      sizes.disconnect();
      terminal.dispose();
      element.remove();
    }
    tiles.clear();
    if (grid) for (const seat of seats) addTile(grid, seat);
    for (const { fit } of tiles.values()) fit.fit();
  }
  if (!grid) return;
  for (const { seat, title } of wanted) tiles.get(seat).element.firstChild.innerHTML = title;
  const pager = /** @type {HTMLElement} */ (document.getElementById("pager"));
  pager.hidden = pages === 1;
  const count = /** @type {HTMLElement} */ (pager.querySelector("span"));
  count.textContent = `${page + 1} of ${pages}`;
  for (const button of pager.querySelectorAll("button")) {
    button.onclick = () => turnTo((page + pages + Number(button.dataset.step)) % pages);
  }
}

/** @param {{ seat: string, anew: boolean, text: string }} news */
export function showOutput({ seat, anew, text }) {
  tiles.get(seat)?.terminal.write(anew ? RESET + text : text);
}

/**
 * A screen comes whole. A reader who has scrolled back stays there.
 * @param {{ seat: string, text: string }} news
 */
export function showScreen({ seat, text }) {
  const terminal = tiles.get(seat)?.terminal;
  if (!terminal) return;
  const { viewportY, baseY } = terminal.buffer.active;
  // On a resize, xterm.js cuts the cursor's line instead of wrapping it.
  const lines = `${text}\n`.replaceAll("\n", BLANK_LINE);
  terminal.write(RESET + lines, () => viewportY < baseY && terminal.scrollToLine(viewportY));
}
