// What the server and the page say to each other. Every string is text, never HTML.

export type Tone =
  "good" | "bad" | "warning" | "absent" | "waiting" | "running" | "chosen" | "person";

export interface Field {
  name: string;
  label: string;
  type: "text" | "lines" | "choice" | "flag";
  choices: string[];
  value: string | boolean | null;
  required: boolean;
  /** What to show for a choice, where its value says too little. */
  labels: Record<string, string>;
  /** It names a machine or an agent CLI there, or gets its suggestions from that CLI. */
  fromInventory: "machines" | "agents" | "models" | "efforts" | null;
}

export interface Action {
  name: string;
  label: string;
  /** What to type instead. */
  command: string;
  arguments: Record<string, unknown>;
  fields: Field[];
  isGrave: boolean;
}

export interface Done {
  message: string;
  text?: string | null;
  format?: string | null;
}

export interface Problem {
  field: string | null;
  text: string;
}

export interface Template {
  name: string;
  agent: string;
  model: string | null;
  effort: string | null;
  prompt: string | null;
  actions: Action[];
}

export interface Workspace {
  id: string;
  name: string;
  path: string;
  problem: string | null;
  actions: Action[];
  templates: (Template & { source: string })[];
  proposed: (Template & { by: string })[];
}

export interface InstalledAgent {
  name: string;
  command: string;
  installed: boolean;
  version: string | null;
  models: string[];
  efforts: string[];
}

export interface Machine {
  name: string;
  state: "this" | "connected" | "away";
  checking: boolean;
  problem: string | null;
  agents: InstalledAgent[];
  actions: Action[];
}

export interface State {
  label: string;
  tone: Tone;
  /** In seconds since 1970. */
  since: number | null;
  cause: string | null;
}

export interface Window {
  id: string;
  workspace: string;
  group: string;
  kind: "agent" | "run" | "seat";
  title: string;
  note: string;
  /** The other machine that it lives on, or else empty. */
  machine: string;
  state: State;
  needsYou: boolean;
  terminal: null | { takesKeys: boolean };
  preview: string[];
  page: string | null;
  actions: Action[];
}

/** Each end is a window's id, or null for the person. */
export interface Message {
  id: string;
  from: string | null;
  to: string | null;
  text: string;
  time: number;
}

export interface Point {
  x: number;
  y: number;
}

export interface Box extends Point {
  width: number;
  height: number;
}

/** A point of the canvas is on the screen at `x + scale * point.x`. */
export interface View extends Point {
  scale: number;
}

export interface Layout {
  windows: Record<string, Box>;
  view: View | null;
}

export interface Room {
  workspaces: Workspace[];
  machines: Machine[];
  windows: Window[];
  messages: Message[];
  layout: Layout | null;
  actions: Action[];
}
