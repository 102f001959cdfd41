// What the scripts in static/vendor/ define.
import "d3-transition";

declare global {
  const d3: typeof import("d3-drag") & typeof import("d3-selection") & typeof import("d3-transition") & typeof import("d3-zoom");
  const FitAddon: typeof import("@xterm/addon-fit");
  const Terminal: typeof import("@xterm/xterm").Terminal;
  type Terminal = import("@xterm/xterm").Terminal;
}
