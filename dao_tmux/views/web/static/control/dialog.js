// The one dialog: it asks for an action's fields, and shows what came of it.
/** @import { Action, Done, Machine, Problem } from "./types.js" */
/** @import { Control } from "./fields.js" */
import { act, onRoom } from "./connection.js";
import { make } from "./elements.js";
import { controlsOf } from "./fields.js";

const TOAST_MS = 6000;
/** An action that asks nothing, and is done this soon, needs no dialog. */
const QUICK_MS = 400;
/** Past this a diff is not coloured, since each line would be an element. */
const MAX_COLOURED_LINES = 5000;
/** @type {Record<string, string>} */
const LINE_CLASSES = { "+": "added", "-": "removed", "@": "hunk", d: "file" };

const toasts = document.body.appendChild(make("div", { className: "toasts", role: "status" }));
/** @type {Machine[]} */
let machines = [];
let home = "";
onRoom((room) => {
  ({ machines } = room);
  home = room.workspaces[0]?.id ?? "";
});

/**
 * @param {string | null} workspace
 * @param {Action} action
 * @param {string} subject What it acts on, for the heading.
 */
export function runAction(workspace, action, subject = "") {
  const title = [action.label, subject].filter(Boolean).join(": ");
  // The other machines belong to the workspace in which the room was started.
  const controls = controlsOf(action.fields, workspace === home ? machines : machines.slice(0, 1));
  const refusal = make("p", { className: "refusal", role: "alert", tabIndex: -1 });
  const progress = make("p", { className: "muted", role: "status" });
  const submit = make("button", { className: action.isGrave ? "grave" : "primary" }, action.label);
  const back = make("button", { type: "button", onclick: () => dialog.close() }, "Close");
  const form = make(
    "form",
    { noValidate: true },
    action.isGrave && make("p", { className: "notice" }, "Are you sure? This acts at once."),
    ...controls.map(({ row }) => row),
    refusal,
    action.command && make("p", { className: "command" }, make("code", {}, action.command)),
    make("div", { className: "buttons" }, progress, submit, back),
  );
  const dialog = dialogOf(title, form);
  let isWorking = false;

  async function send() {
    if (isWorking) return;
    isWorking = true;
    submit.ariaDisabled = "true"; // A disabled button would lose the focus.
    progress.textContent = "Working. It goes on if you close this.";
    const values = Object.fromEntries(controls.map(({ field, value }) => [field.name, value()]));
    const outcome = await act(workspace, action.name, { ...action.arguments, ...values });
    isWorking = false;
    submit.ariaDisabled = "false";
    progress.textContent = "";
    if ("problems" in outcome) {
      show(dialog);
      return showProblems(outcome.problems, controls, refusal);
    }
    dialog.close();
    showDone(title, outcome);
  }

  form.onsubmit = (event) => {
    event.preventDefault();
    send();
  };
  form.onkeydown = (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) form.requestSubmit();
  };
  if (action.isGrave || controls.length) {
    show(dialog);
    // An Enter that was meant for something else must not confirm.
    if (!controls.length) back.focus();
  } else {
    send();
    setTimeout(() => isWorking && show(dialog), QUICK_MS);
  }
}

/**
 * @param {string} title
 * @param {HTMLElement[]} content
 */
function dialogOf(title, ...content) {
  const heading = make("h2", {}, title);
  const dialog = make("dialog", { className: "action", ariaLabel: title }, heading, ...content);
  dialog.onclose = () => dialog.open || dialog.remove();
  // Its keys are not the canvas's, and its Escape is not the panel's.
  dialog.onkeydown = (event) => event.stopPropagation();
  return dialog;
}

/** @param {HTMLDialogElement} dialog */
function show(dialog) {
  if (!dialog.open) document.body.appendChild(dialog).showModal();
}

/**
 * @param {Problem[]} problems
 * @param {Control[]} controls
 * @param {HTMLElement} general Takes those that are about no field of the form.
 */
function showProblems(problems, controls, general) {
  /** @param {Control | undefined} control */
  const about = (control) =>
    problems
      .filter((problem) => controls.find(({ field }) => field.name === problem.field) === control)
      .map(({ text }) => text)
      .join("\n");
  for (const control of controls) control.refuse(about(control));
  general.textContent = about(undefined);
  (controls.find(about)?.input ?? general).focus();
}

/**
 * @param {string} title
 * @param {Done} done
 */
function showDone(title, { message, text, format }) {
  if (!text) {
    const toast = toasts.appendChild(make("p", { className: "card" }, message));
    setTimeout(() => toast.remove(), TOAST_MS);
    return;
  }
  const lines = format === "diff" ? text.split(/(?<=\n)/) : [];
  const shown = make("pre", { className: format ?? "", tabIndex: 0 }, text);
  if (lines.length && lines.length <= MAX_COLOURED_LINES) {
    const coloured = (/** @type {string} */ line) =>
      make("span", { className: LINE_CLASSES[line.charAt(0)] ?? "" }, line);
    shown.replaceChildren(...lines.map(coloured));
  }
  const close = make("button", { onclick: () => dialog.close() }, "Close");
  const buttons = make("div", { className: "buttons" }, close);
  const dialog = dialogOf(title, make("p", {}, message), shown, buttons);
  dialog.classList.add("result");
  show(dialog);
}
