// The controls of an action's form, with their suggestions and refusals.
/** @import { Field, InstalledAgent } from "./types.js" */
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
 * @param {InstalledAgent[]} inventory
 */
export function controlsOf(fields, inventory) {
  const controls = fields.map((field) => controlOf(field, inventory));
  const agentInput = controls.find(({ field }) => field.fromInventory === "agents")?.input;
  const suggest = () => {
    const agent = inventory.find(({ name }) => name === agentInput?.value);
    for (const { field, suggestions } of controls) {
      const from = field.fromInventory;
      const found = from && from !== "agents" ? (agent?.[from] ?? []) : [];
      const values = field.type === "text" ? new Set([...field.choices, ...found]) : [];
      suggestions.replaceChildren(...[...values].map((value) => make("option", { value })));
    }
  };
  agentInput?.addEventListener("change", suggest);
  suggest();
  return controls;
}

/**
 * @param {Field} field
 * @param {InstalledAgent[]} inventory
 * @returns {Control}
 */
function controlOf(field, inventory) {
  const id = `field-${++made}`;
  const input = Object.assign(inputOf(field, inventory), { id, name: field.name });
  const suggestions = make("datalist", { id: `${id}-suggestions` });
  const refusal = make("p", { id: `${id}-refusal`, className: "refusal" });
  const label = make("label", { htmlFor: id }, field.label);
  input.required = field.required;
  input.setAttribute("aria-describedby", refusal.id);
  if (field.type === "text") input.setAttribute("list", suggestions.id);
  return {
    field,
    input,
    suggestions,
    row: make("div", { className: `field ${field.type}` }, label, input, suggestions, refusal),
    value: () => (field.type === "flag" ? input.matches(":checked") : input.value),
    refuse(text) {
      refusal.textContent = text;
      input.ariaInvalid = String(Boolean(text));
    },
  };
}

/**
 * @param {Field} field
 * @param {InstalledAgent[]} inventory
 */
function inputOf(field, inventory) {
  const value = String(field.value ?? "");
  if (field.type === "flag") return make("input", { type: "checkbox", checked: !!field.value });
  if (field.type === "lines") return make("textarea", { rows: 4, value });
  if (field.type === "text") {
    return make("input", { value, autocomplete: "off", autocapitalize: "off", spellcheck: false });
  }
  const options = field.choices.map((choice) => {
    const isMissing =
      field.fromInventory === "agents" &&
      inventory.some(({ name, installed }) => name === choice && !installed);
    const label = (field.labels[choice] ?? choice) + (isMissing ? " (not installed)" : "");
    const className = isMissing ? "muted" : "";
    return make("option", { value: choice, selected: choice === value, className }, label);
  });
  // Nothing is chosen for the person, least of all a vote.
  return make("select", {}, !value && make("option", { value: "" }, "Choose…"), ...options);
}
