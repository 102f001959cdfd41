// An empty room says how to begin.
/** @import { Room } from "./types.js" */
import { runAction } from "./dialog.js";
import { part } from "./parts.js";

let drawn = "";

/** @param {Room} room */
export function showWelcome({ windows, workspaces: [workspace], actions }) {
  part("#welcome").hidden = windows.length > 0;
  const first = (workspace?.actions ?? actions)[0];
  const now = JSON.stringify([workspace?.id, first]);
  if (now === drawn) return;
  drawn = now;
  const button = part("#begin");
  button.hidden = !first;
  button.textContent = first?.label;
  button.onclick = () => runAction(workspace?.id ?? null, first);
}
