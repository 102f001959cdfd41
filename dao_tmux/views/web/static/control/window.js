// One window: its state, its terminal or preview, and its actions.
/** @import { Action, Window } from "./types.js" */
import { runAction } from "./dialog.js";
import { copyOf, part, setText } from "./parts.js";
import { openTerminal } from "./terminal.js";

/** @param {number} seconds */
export function duration(seconds) {
  const minutes = Math.floor(seconds / 60);
  const hours = Math.floor(minutes / 60);
  if (hours >= 48) return `${Math.floor(hours / 24)}d`;
  if (hours) return `${hours}h ${minutes % 60}m`;
  return minutes ? `${minutes}m` : `${Math.max(0, Math.floor(seconds))}s`;
}

export class CanvasWindow {
  element = copyOf("window");
  /** @type {ReturnType<typeof openTerminal> | null} */
  #terminal = null;
  #drawnActions = "";

  /** @param {Window} shown */
  constructor(shown) {
    this.shown = shown;
    this.element.dataset.id = shown.id;
    this.element.dataset.kind = shown.kind;
  }

  /** @param {string} selector */
  part(selector) {
    return part(selector, this.element);
  }

  /** @param {Window} shown */
  update(shown) {
    if (shown.terminal?.takesKeys !== this.shown.terminal?.takesKeys) this.closeTerminal();
    this.shown = shown;
    const { title, note, state, needsYou, preview, page, terminal } = shown;
    this.element.ariaLabel = `${title}, ${state.label}${needsYou ? ", needs you" : ""}`;
    this.element.classList.toggle("needs-you", needsYou);
    this.element.classList.toggle("elsewhere", Boolean(shown.machine));
    this.element.dataset.tone = state.tone;
    this.part(".state").className = `state mark ${state.tone}`;
    this.part(".state use").setAttribute("href", `#m-${state.tone}`);
    this.part("h2").title = title;
    setText(this.part("h2"), title);
    setText(this.part(".note"), note ?? "");
    setText(this.part(".label"), state.label);
    setText(this.part(".cause"), state.cause ?? "");
    setText(this.part(".preview"), preview.join("\n"));
    this.part(".body").classList.toggle("dark", shown.kind !== "run");
    this.part(".read-only").hidden = terminal?.takesKeys ?? true;
    this.part(".page").hidden = !page;
    this.part(".page").setAttribute("href", page ?? "");
    this.#drawActions();
    this.tick();
  }

  tick() {
    const { since } = this.shown.state;
    setText(this.part(".since"), since ? duration(Date.now() / 1000 - since) : "");
  }

  #drawActions() {
    const { actions, workspace } = this.shown;
    const drawn = JSON.stringify(actions);
    if (drawn === this.#drawnActions) return;
    this.#drawnActions = drawn;
    const row = this.part(".actions");
    const focused = row.querySelector(":focus")?.textContent;
    const buttons = actions.map((/** @type {Action} */ action) => {
      const button = document.createElement("button");
      button.textContent = action.label;
      button.classList.toggle("grave", action.isGrave);
      button.onclick = () => {
        // A dialog gives the focus back, and an action often takes its own button away.
        this.element.focus();
        runAction(workspace, action, this.shown.title);
      };
      return button;
    });
    row.replaceChildren(...buttons);
    if (focused) (buttons.find((button) => button.textContent === focused) ?? this.element).focus();
  }

  get hasKeyboard() {
    return this.part(".screen").contains(document.activeElement);
  }

  openTerminal() {
    const { id, title, terminal } = this.shown;
    if (this.#terminal || !terminal) return;
    this.element.classList.add("live");
    const options = { windowId: id, takesKeys: terminal.takesKeys, label: title };
    this.#terminal = openTerminal(this.part(".screen"), options);
  }

  closeTerminal() {
    if (!this.#terminal) return;
    if (this.hasKeyboard) this.element.focus();
    this.#terminal.close();
    this.#terminal = null;
    this.part(".screen").replaceChildren();
    this.element.classList.remove("live");
  }

  fit() {
    this.#terminal?.fit();
  }

  /** Gives the keyboard to the terminal, or else to the link to the window's page. */
  enter() {
    this.openTerminal();
    this.element.focus();
    (this.#terminal ?? this.part(".page")).focus();
  }
}
