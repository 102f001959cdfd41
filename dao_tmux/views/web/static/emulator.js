// Sets up xterm.js for every page. What a program prints is drawn, and can do nothing else.
export const RESET = "\x1bc";

const OPTIONS = {
  fontFamily: 'ui-monospace, Menlo, "DejaVu Sans Mono", monospace',
  fontSize: 12,
  lineHeight: 1.15,
  logLevel: "off",
  minimumContrastRatio: 4.5,
  scrollback: 5000,
  theme: { background: "#101216", foreground: "#d5d8de" },
};
const READ_ONLY = {
  convertEol: true,
  disableStdin: true,
  cursorInactiveStyle: "none",
  theme: { ...OPTIONS.theme, cursor: OPTIONS.theme.background },
};
const HYPERLINK = 8;
const CLIPBOARD = 52;
// tmux has answered each query already. A second answer would reach the program as keys.
const COLOUR_QUERIES = [4, 10, 11, 12];
const QUERIES = [
  { final: "c" },
  { prefix: ">", final: "c" },
  { final: "n" },
  { prefix: "?", final: "n" },
  { intermediates: "$", final: "p" },
  { prefix: "?", intermediates: "$", final: "p" },
  { prefix: ">", final: "q" },
  { final: "t" },
];
const SETTING_QUERY = { intermediates: "$", final: "q" };

// xterm.js writes style elements and attributes, and has no setting for a nonce. This lets its
// own through the content security policy, which can then go on refusing all others.
const nonce = /** @type {HTMLElement} */ (document.querySelector("script[nonce]")).nonce;
const createElement = document.createElement.bind(document);
document.createElement = (/** @type {string} */ name) => {
  const element = createElement(name);
  if (name === "style") element.nonce = nonce;
  if (name === "span") element.setAttribute = setAttributeOrStyle;
  return element;
};

/**
 * @this {HTMLElement}
 * @param {string} name
 * @param {string} value
 */
function setAttributeOrStyle(name, value) {
  if (name === "style") this.style.cssText = value;
  else Element.prototype.setAttribute.call(this, name, value);
}

/**
 * @param {HTMLElement} element
 * @param {string} label
 * @param {{ takesKeys: boolean }} options
 */
export function createTerminal(element, label, { takesKeys }) {
  const { Terminal, FitAddon } = /** @type {any} */ (globalThis);
  const terminal = new Terminal(takesKeys ? OPTIONS : { ...OPTIONS, ...READ_ONLY });
  const fit = new FitAddon.FitAddon();
  terminal.loadAddon(fit);
  const ignore = () => true;
  for (const code of [HYPERLINK, CLIPBOARD, ...COLOUR_QUERIES]) {
    terminal.parser.registerOscHandler(code, ignore);
  }
  for (const query of QUERIES) terminal.parser.registerCsiHandler(query, ignore);
  terminal.parser.registerDcsHandler(SETTING_QUERY, ignore);
  if (!takesKeys) terminal.attachCustomKeyEventHandler(scrollByKey.bind(null, terminal));
  terminal.open(element);
  terminal.textarea.setAttribute("aria-label", label);
  return { terminal, fit };
}

/**
 * No key reaches the terminal, so Tab leaves it.
 * @param {any} terminal
 * @param {KeyboardEvent} event
 */
function scrollByKey(terminal, event) {
  const steps = { ArrowUp: -1, ArrowDown: 1, PageUp: -terminal.rows, PageDown: terminal.rows };
  if (event.type === "keydown" && event.key in steps) {
    terminal.scrollLines(steps[/** @type {keyof typeof steps} */ (event.key)]);
    event.preventDefault();
  }
  return false;
}
