// The panel: workspaces with their agents, runs and templates, and what is installed.
/** @import { Action, Machine, Room, Template, Window, Workspace } from "./types.js" */
import { runAction } from "./dialog.js";
import { make } from "./elements.js";

const coversCanvas = matchMedia("(max-width: 40rem)");
const MACHINE_STATES = {
  this: ["absent", "this machine"],
  connected: ["good", "connected"],
  away: ["warning", "away"],
};

/**
 * Fills `element` with the panel and the button that opens it.
 * @param {HTMLElement} element
 * @param {{ showWindow: (id: string) => void }} canvas
 */
export function mountPanel(element, { showWindow }) {
  const body = make("div", { id: "panel-body", className: "panel-body", hidden: true });
  const toggle = make("button", { className: "panel-toggle", ariaExpanded: "false" }, "Panel");
  toggle.setAttribute("aria-controls", body.id);
  element.append(toggle, body);
  /** @type {Room | undefined} */
  let room;
  let drawn = "";

  const isOpen = () => !body.hidden;

  /** @param {boolean} open */
  function setOpen(open) {
    if (!open && body.contains(document.activeElement)) toggle.focus();
    body.hidden = !open;
    toggle.ariaExpanded = String(open);
    draw();
  }

  /** @param {string} id */
  function choose(id) {
    if (coversCanvas.matches) setOpen(false);
    showWindow(id);
  }

  /** It waits while a dialog is open, which gives the focus back to the button that opened it. */
  function draw() {
    if (!room || !isOpen() || document.querySelector("dialog[open]")) return;
    const { workspaces, machines, actions } = room;
    const windows = room.windows.filter(({ kind }) => kind !== "seat");
    const shown = JSON.stringify([workspaces, machines, actions, windows], (key, value) =>
      key === "preview" ? undefined : value,
    );
    if (shown === drawn) return;
    drawn = shown;
    const focused = body.contains(document.activeElement) && document.activeElement?.id;
    body.replaceChildren(
      ...workspaces.map((workspace) => workspaceSection(workspace, windows, choose)),
      ...machines.map((machine) => machineSection(workspaces[0].id, machine)),
      buttons(null, "room", actions),
    );
    if (focused) (document.getElementById(focused) ?? toggle).focus({ preventScroll: true });
  }

  toggle.onclick = () => setOpen(!isOpen());
  element.addEventListener("keydown", (event) => {
    if (event.key !== "Escape" || !isOpen()) return;
    event.stopPropagation();
    setOpen(false);
  });
  document.addEventListener("close", draw, { capture: true });
  return {
    /** @param {Room} latest */
    update(latest) {
      room = latest;
      const proposed = latest.workspaces.flatMap((workspace) => workspace.proposed).length;
      toggle.textContent = proposed ? `Panel (${proposed} proposed)` : "Panel";
      draw();
    },
    close: () => setOpen(false),
  };
}

/**
 * @param {Workspace} workspace
 * @param {Window[]} windows
 * @param {(id: string) => void} choose
 */
function workspaceSection(workspace, windows, choose) {
  const { id, name, path, problem, actions, templates, proposed } = workspace;
  /** @param {Window["kind"]} kind */
  const rows = (kind) =>
    windows
      .filter((window) => window.workspace === id && window.kind === kind)
      .map((window) => windowRow(window, choose));
  return make(
    "section",
    { ariaLabel: name },
    make("h2", {}, name),
    make("small", {}, path),
    problem && make("p", { className: "notice" }, problem),
    buttons(id, id, actions),
    ...list(
      "Proposed templates",
      proposed.map((t) => templateRow(id, t, `proposed by ${t.by}`)),
    ),
    ...list("Agents", rows("agent")),
    ...list("Runs", rows("run")),
    ...list(
      "Templates",
      templates.map((t) => templateRow(id, t, t.source)),
    ),
  );
}

/**
 * @param {Window} window
 * @param {(id: string) => void} choose
 */
function windowRow({ id, workspace, title, machine, state, needsYou, actions }, choose) {
  const show = make(
    "button",
    { id: `panel/${id}`, className: "choose", onclick: () => choose(id) },
    make("span", {}, make("b", {}, title), machine && ` on ${machine}`),
    " ",
    make("span", { className: `mark ${state.tone}` }, state.label, needsYou && ", needs you"),
  );
  const cause = state.cause && make("small", {}, state.cause);
  return make("li", {}, show, cause, buttons(workspace, id, actions, title));
}

/**
 * @param {string} workspace
 * @param {Template} template
 * @param {string} origin
 */
function templateRow(workspace, { name, agent, model, effort, prompt, actions }, origin) {
  return make(
    "li",
    {},
    make("b", {}, name),
    make("small", {}, [agent, model, effort, origin].filter(Boolean).join(" · ")),
    prompt && make("p", { className: "prompt" }, prompt),
    buttons(workspace, `${workspace}/${origin}/${name}`, actions, name),
  );
}

/**
 * @param {string} home The workspace whose hub it is.
 * @param {Machine} machine
 */
function machineSection(home, { name, state, checking, problem, agents, actions }) {
  const rows = agents
    .filter(({ installed }) => installed)
    .map((agent) =>
      make(
        "li",
        {},
        make("b", {}, agent.name),
        make("small", {}, agent.version ?? "installed"),
        make("p", { className: "prompt" }, agent.models.join(", ")),
      ),
    );
  const missing = agents.filter(({ installed }) => !installed).map((agent) => agent.name);
  if (missing.length) {
    rows.push(make("li", { className: "missing" }, `${missing.join(", ")}: not installed`));
  }
  const heading = checking ? "Agent CLIs (checking…)" : "Agent CLIs";
  const [tone, words] = MACHINE_STATES[state];
  return make(
    "section",
    { ariaLabel: name, className: "machine" },
    make("h2", {}, name),
    make("span", { className: `mark ${tone}` }, words),
    problem && state !== "away" && make("p", { className: "notice" }, problem),
    buttons(home, `machine/${name}`, actions, state === "this" ? "" : name),
    ...list(heading, rows, checking),
  );
}

/**
 * @param {string} heading
 * @param {HTMLElement[]} rows
 */
function list(heading, rows, evenIfEmpty = false) {
  if (!rows.length && !evenIfEmpty) return [];
  return [make("h3", {}, heading), make("ul", { ariaLabel: heading }, ...rows)];
}

/**
 * @param {string | null} workspace
 * @param {string} owner Makes the buttons' ids, by which the focus outlives a redrawing.
 * @param {Action[]} actions
 */
function buttons(workspace, owner, actions, subject = "") {
  const made = actions.map((action, place) =>
    make(
      "button",
      {
        id: `panel/${owner}/${action.name}/${place}`,
        ariaLabel: subject ? `${action.label}: ${subject}` : null,
        onclick: () => runAction(workspace, action, subject),
      },
      action.label,
    ),
  );
  return make("div", { className: "buttons" }, ...made);
}
