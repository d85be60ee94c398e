// The header and the keys of the whole page. Importing a part starts it.

import { $, count } from "./dom.js";
import { close, isSaving, open, select, send, state, update, watch } from "./state.js";
import "./layout.js";
import "./grid.js";
import "./panel.js";
import "./writing.js";
import { zoomBy } from "./stage.js";
import { step } from "./viewer.js";

const clips = state.files.filter((file) => file.clip).length;
const kinds = [[state.files.length - clips, "photo"], [clips, "clip"]].filter(([number]) => number);
document.title = `${state.title} · uie preview`;
$("title").textContent = state.title;
$("count").textContent = kinds.map((kind) => count(...kind)).join(", ");
$("destination").textContent = `Saved as you go, in the folder “${state.output}”. Your originals are never changed.`;
$("undo").onclick = () => send("undo");
$("redo").onclick = () => send("redo");

watch(() => {
  $("undo").disabled = !state.canUndo;
  $("redo").disabled = !state.canRedo;
});

function escape() {
  if (state.picking) update({ picking: false });
  else if (state.viewing) close();
  else select(new Set());
}

function actionFor({ key, ctrlKey, metaKey, altKey, shiftKey, target }) {
  const letter = key.toLowerCase();
  const press = (id) => () => $(id).click();
  if (ctrlKey || metaKey) return { z: () => send(shiftKey ? "redo" : "undo"), y: () => send("redo") }[letter];
  if (altKey || target.matches("select")) return null;
  if (key === "Escape") return escape;
  if (!state.viewing) return null;
  const [closer, farther] = [() => zoomBy(1.5), () => zoomBy(1 / 1.5)];
  const arrows = target.matches("input") ? {} : { arrowleft: () => step(-1), arrowright: () => step(1) };
  const buttons = { b: press("compare"), z: press("zoom"), c: press("marks"), w: press("pick-white") };
  return { ...arrows, ...buttons, "+": closer, "=": closer, "-": farther }[letter];
}

addEventListener("keydown", (event) => {
  const action = !event.defaultPrevented && actionFor(event);
  if (!action) return;
  event.preventDefault();
  action();
});
// The controls file may have been edited while another window was in front.
addEventListener("focus", () => send("refresh"));
addEventListener("beforeunload", (event) => isSaving() && event.preventDefault());

if (state.files.length === 1) open(0);
else update();
$(state.viewing ? "stage" : "grid").focus({ preventScroll: true });
send("refresh");
