// Wires the control room's parts together.
import { showMessages } from "./arcs.js";
import { showNeeds, visitNext } from "./attention.js";
import { canvas, currentView, goTo, inSight, startCanvas, world } from "./canvas.js";
import { connect, onRoom } from "./connection.js";
import { currentId, fitAll, settle, showRoom, showWindow, startDesk, step } from "./desk.js";
import { startKeyboard } from "./keyboard.js";
import { boxes, keepView, narrow, sharesLayout } from "./layout.js";
import { keepMouseTrue } from "./mouse.js";
import { mountPanel } from "./panel.js";
import { part, setText } from "./parts.js";
import { overlap } from "./placement.js";
import { showWelcome } from "./welcome.js";

const CONNECTION = {
  live: "",
  lost: "Reconnecting. What you see may be out of date.",
  refused: "Disconnected. Open the address that dao view --control printed.",
};

const panel = mountPanel(part("#panel"), { showWindow });
let wasEmpty = true;

startCanvas(() => {
  settle();
  if (!narrow.matches) keepView(currentView());
});
startDesk();
startKeyboard();
keepMouseTrue(world);

part("#fit").onclick = () => fitAll();
part("#scale").onclick = () => showWindow(currentId());
part("#previous").onclick = () => step(-1);
part("#next").onclick = () => step(1);
part("#needs").onclick = visitNext;
canvas.addEventListener("pointerdown", () => panel.close());
canvas.addEventListener("keydown", ({ key }) => key === "Escape" && panel.close());

onRoom((room) => {
  showRoom(room);
  if (wasEmpty && boxes.size) {
    const kept = sharesLayout ? room.layout?.view : null;
    if (kept) goTo(kept, false);
    // The kept view may be that of a larger screen, or of windows that are gone.
    const isAnyInSight = [...boxes.values()].some((box) => overlap(box, inSight()));
    if (!kept || !isAnyInSight) fitAll(false);
  }
  wasEmpty = !boxes.size;
  settle();
  showNeeds(room);
  showMessages(room);
  showWelcome(room);
  panel.update(room);
});

connect((state) => {
  setText(part("#outage"), CONNECTION[state]);
  document.body.dataset.connection = state;
});
