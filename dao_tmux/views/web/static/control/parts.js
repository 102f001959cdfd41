// Finds and fills the parts of control.html.

/**
 * @param {string} selector
 * @param {ParentNode} within
 */
export function part(selector, within = document) {
  const found = within.querySelector(selector);
  if (!found) throw new Error(`The page has no ${selector}.`);
  return /** @type {HTMLElement} */ (found);
}

/** @param {string} id That of a `template` element. */
export function copyOf(id) {
  const { content } = /** @type {HTMLTemplateElement} */ (part(`#${id}`));
  return /** @type {HTMLElement} */ (document.importNode(content, true).firstElementChild);
}

/**
 * Leaves the same text alone, so that a selection lasts and a screen reader does not repeat it.
 * @param {Element} element
 * @param {string} text
 */
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/**
 * @param {HTMLElement} element
 * @param {import("./types.js").Box} box
 */
export function setBox({ style }, { x, y, width, height }) {
  Object.assign(style, {
    left: `${x}px`,
    top: `${y}px`,
    width: `${width}px`,
    height: `${height}px`,
  });
}
