// The controls of an action's form, with their suggestions and refusals.
/** @import { Field, InstalledAgent, Machine } from "./types.js" */
import { make } from "./elements.js";

/**
 * @typedef {object} Control
 * @property {Field} field
 * @property {HTMLElement} row
 * @property {HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement} input
 * @property {HTMLDataListElement} suggestions
 * @property {() => string | boolean} value
 * @property {(text: string) => void} refuse An empty text takes the refusal away.
 */

let made = 0;

/**
 * @param {Field[]} fields
 * @param {Machine[]} machines This one is first.
 */
export function controlsOf(fields, machines) {
  const controls = fields.map((field) => controlOf(field, machines));
  /** @param {Field["fromInventory"]} from */
  const named = (from) => controls.find(({ field }) => field.fromInventory === from)?.input;
  const [machineInput, agentInput] = [named("machines"), named("agents")];
  const suggest = () => {
    const other = machines.slice(1).find(({ name }) => name === machineInput?.value);
    const inventory = (other ?? machines[0])?.agents ?? [];
    if (agentInput instanceof HTMLSelectElement) markMissing(agentInput, inventory);
    const agent = inventory.find(({ name }) => name === agentInput?.value);
    for (const { field, suggestions } of controls) {
      const from = field.fromInventory;
      const found = from === "models" || from === "efforts" ? (agent?.[from] ?? []) : [];
      const values = field.type === "text" ? new Set([...field.choices, ...found]) : [];
      suggestions.replaceChildren(...[...values].map((value) => make("option", { value })));
    }
  };
  for (const input of [machineInput, agentInput]) input?.addEventListener("change", suggest);
  suggest();
  return controls;
}

/**
 * @param {HTMLSelectElement} select
 * @param {InstalledAgent[]} inventory
 */
function markMissing(select, inventory) {
  for (const option of select.options) {
    const agent = inventory.find(({ name }) => name === option.value);
    const isMissing = agent?.installed === false;
    option.label = option.text + (isMissing ? " (not installed)" : "");
    option.classList.toggle("muted", isMissing);
  }
}

/**
 * @param {Field} field
 * @param {Machine[]} machines
 * @returns {Control}
 */
function controlOf(field, machines) {
  const id = `field-${++made}`;
  const input = Object.assign(inputOf(field, machines), { id, name: field.name });
  const suggestions = make("datalist", { id: `${id}-suggestions` });
  const refusal = make("p", { id: `${id}-refusal`, className: "refusal" });
  const label = make("label", { htmlFor: id }, field.label);
  input.required = field.required;
  input.setAttribute("aria-describedby", refusal.id);
  if (field.type === "text") input.setAttribute("list", suggestions.id);
  const row = make("div", { className: `field ${field.type}` }, label, input, suggestions, refusal);
  row.hidden = field.fromInventory === "machines" && machines.length < 2;
  return {
    field,
    input,
    suggestions,
    row,
    value: () => (field.type === "flag" ? input.matches(":checked") : input.value),
    refuse(text) {
      refusal.textContent = text;
      input.ariaInvalid = String(Boolean(text));
    },
  };
}

/**
 * @param {Field} field
 * @param {Machine[]} machines
 */
function inputOf(field, machines) {
  const value = String(field.value ?? "");
  if (field.type === "flag") return make("input", { type: "checkbox", checked: !!field.value });
  if (field.type === "lines") return make("textarea", { rows: 4, value });
  if (field.type === "text") {
    return make("input", { value, autocomplete: "off", autocapitalize: "off", spellcheck: false });
  }
  if (field.fromInventory === "machines") return make("select", {}, ...machines.map(machineOption));
  const options = field.choices.map((choice) =>
    make("option", { value: choice, selected: choice === value }, field.labels[choice] ?? choice),
  );
  // Nothing is chosen for the person, least of all a vote.
  return make("select", {}, !value && make("option", { value: "" }, "Choose…"), ...options);
}

/** @param {Machine} machine */
function machineOption({ name, state }) {
  if (state === "this") return make("option", { value: "" }, `This machine (${name})`);
  const disabled = state === "away";
  return make("option", { value: name, disabled }, disabled ? `${name} (away)` : name);
}
