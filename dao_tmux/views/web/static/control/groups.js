// The tray under the windows of one swarm or one run, and its name.
/** @import { Box, Room } from "./types.js" */
import { copyOf, part, setBox, setText } from "./parts.js";
import { around, groupsOf } from "./placement.js";

const MARGIN = 24;
const trays = part("#groups");

/**
 * @param {Room} room
 * @param {Map<string, Box>} boxes
 */
export function drawGroups({ windows, workspaces }, boxes) {
  const groups = [...groupsOf(windows).values()];
  while (trays.children.length > groups.length) trays.lastElementChild?.remove();
  while (trays.children.length < groups.length) trays.append(copyOf("group"));
  groups.forEach((members, index) => {
    const tray = /** @type {HTMLElement} */ (trays.children[index]);
    const workspace = workspaces.find(({ id }) => id === members[0].workspace);
    const run = members.find(({ kind }) => kind === "run");
    const names = [
      workspaces.length > 1 && workspace?.name,
      members.length > 1 && (run?.title ?? "Agents"),
    ];
    setText(part("span", tray), names.filter(Boolean).join(" · "));
    setBox(
      tray,
      around(
        members.flatMap(({ id }) => boxes.get(id) ?? []),
        MARGIN,
      ),
    );
  });
}
