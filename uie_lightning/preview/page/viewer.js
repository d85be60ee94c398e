// Fetching and painting the open picture. One request is under way at a time, and the next asks for the latest state.

import { $, clamp, debounced, fineClock } from "./dom.js";
import { drawHistogram, withMarks } from "./levels.js";
import { getPixels } from "./server.js";
import { handlers, setDetailRegion, setPictureSize, viewSide, zoomedRegion } from "./stage.js";
import { change, close, lookOf, open, state, update, watch } from "./state.js";

const stage = $("stage");
// For the whole picture and for the part that is zoomed into: what is on the screen, and whether more is on its way.
const view = { kind: "view", busy: false };
const detail = { kind: "detail", busy: false };
const times = new Map();
let marked = false;

function wish(part) {
  const file = state.current;
  const where = part === view ? { side: viewSide() } : zoomedRegion();
  if (!state.viewing || !where) return null;
  const [look, seconds] = [lookOf(file), times.get(file) ?? null];
  return {
    file,
    frame: { ...where, seconds },
    sliders: Object.fromEntries(Object.keys(state.sliders).map((name) => [name, look[name]])),
    frameKey: JSON.stringify([file, seconds, where]),
    lookKey: JSON.stringify([file, seconds, look]),
  };
}

const isMet = (part, wanted) => !wanted || (wanted.frameKey === part.frameKey && wanted.lookKey === part.lookKey);

function paint(layer, part, image) {
  const canvas = $(layer).querySelector(`.${part.kind}`);
  if (canvas.width !== image.width || canvas.height !== image.height) {
    Object.assign(canvas, { width: image.width, height: image.height });
  }
  canvas.getContext("2d").putImageData(layer === "after" && marked ? withMarks(image) : image, 0, 0);
}

async function refresh(part, show) {
  if (part.busy) return;
  part.busy = true;
  for (let wanted; !isMet(part, (wanted = wish(part))); ) {
    stage.ariaBusy = true;
    const { file, frame, sliders, frameKey, lookKey } = wanted;
    const [after, before] = await Promise.all([
      getPixels(part.kind, file, { ...frame, ...sliders }),
      frameKey === part.beforeKey ? {} : getPixels(part.kind, file, { ...frame, before: 1 }),
    ]);
    if (file !== state.current) continue;
    Object.assign(part, { file, frameKey, lookKey, image: after.image });
    if (before.image) {
      paint("before", part, before.image);
      part.beforeKey = frameKey;
    }
    if (after.image) paint("after", part, after.image);
    show(after, wanted);
  }
  part.busy = false;
  stage.ariaBusy = view.busy || detail.busy;
}

function showView({ image, fullSize, duration, refusal }, { frame, lookKey }) {
  stage.classList.remove("loading");
  stage.classList.toggle("refused", !image);
  Object.assign($("stage-refusal"), { textContent: refusal ?? "", hidden: !refusal });
  $("timeline").hidden = !duration;
  $("levels").hidden = !image || !state.viewing;
  if (detail.lookKey !== lookKey) hideDetail();
  if (!image) return;
  setPictureSize(fullSize);
  drawHistogram(image);
  if (duration) {
    const seconds = frame.seconds ?? duration / 2;
    Object.assign($("scrubber"), { max: duration, value: times.get(state.current) ?? seconds });
    $("time").textContent = `${fineClock(seconds)} / ${fineClock(duration)}`;
  }
  refreshDetailSoon();
}

function hideDetail() {
  detail.lookKey = null;
  setDetailRegion(null);
}

function showDetail({ image }, { frame, lookKey }) {
  setDetailRegion(image && lookKey === wish(view)?.lookKey ? frame : null);
}

const refreshDetailSoon = debounced(() => refresh(detail, showDetail), 150);

handlers.moved = () => {
  if (!zoomedRegion()) hideDetail();
  refresh(view, showView);
  refreshDetailSoon();
};

handlers.picked = (region) => {
  update({ picking: false });
  change({ white: { region, file: state.current, seconds: times.get(state.current) ?? null } });
};

export const step = (by) => open(clamp(state.current + by, 0, state.files.length - 1));

$("previous").onclick = () => step(-1);
$("next").onclick = () => step(1);
$("back").onclick = close;
$("marks").onclick = () => update({ marks: !state.marks });
$("scrubber").oninput = () => {
  times.set(state.current, $("scrubber").valueAsNumber);
  refresh(view, showView);
};

watch(() => {
  const { viewing, current, files, marks } = state;
  $("levels").hidden = !viewing || !view.image;
  $("open-name").textContent = $("open-name").title = files[current].name;
  $("previous").disabled = current === 0;
  $("next").disabled = current === files.length - 1;
  $("marks").ariaPressed = marks;
  stage.classList.toggle("loading", view.file !== current);
  if (marks !== marked) {
    marked = marks;
    for (const part of [view, detail]) if (part.image) paint("after", part, part.image);
  }
  refresh(view, showView);
});
