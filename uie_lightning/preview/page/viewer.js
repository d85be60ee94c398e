// Fetching and painting the open picture. The view is quick, and follows a slider. Once that rests, the detail covers it
// with the pixels that would be written. Each has one request under way at most, and the next asks for the latest state.

import { $, clamp, debounced, fineClock } from "./dom.js";
import { drawHistogram, withMarks } from "./levels.js";
import { getPixels } from "./server.js";
import { handlers, setDetailRegion, setPictureSize, viewSide, zoomedRegion } from "./stage.js";
import { change, close, lookOf, open, state, update, watch } from "./state.js";

// A larger photo takes seconds and gigabytes, so it waits to be zoomed into.
const MOST_PIXELS_UNASKED = 65e6;

const stage = $("stage");
const view = { kind: "view", busy: false };
const detail = { kind: "detail", busy: false };
const times = new Map();
let marked = false;

function wholeRegion() {
  const [right, bottom] = view.fullSize ?? [];
  const rests = view.file === state.current && !Object.keys(state.draft.values).length;
  const suits = !state.files[state.current].clip && right * bottom <= MOST_PIXELS_UNASKED;
  return rests && suits ? { left: 0, top: 0, right, bottom, side: viewSide() } : null;
}

function wish(part) {
  const file = state.current;
  const where = part === view ? { side: viewSide() } : (zoomedRegion() ?? wholeRegion());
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

// Tells whether it asked for anything, in which case the state may have moved on meanwhile.
async function fetchAndShow(part, show) {
  const wanted = wish(part);
  if (part.busy || isMet(part, wanted)) return false;
  const { file, frame, sliders, frameKey, lookKey } = wanted;
  part.busy = true;
  stage.ariaBusy = view.busy;
  const [after, before] = await Promise.all([
    getPixels(part.kind, file, { ...frame, ...sliders }),
    frameKey === part.beforeKey ? {} : getPixels(part.kind, file, { ...frame, before: 1 }),
  ]);
  part.busy = false;
  stage.ariaBusy = view.busy;
  if (file !== state.current) return true;
  Object.assign(part, { file, frameKey, lookKey, image: after.image, fullSize: after.fullSize });
  if (before.image) {
    paint("before", part, before.image);
    part.beforeKey = frameKey;
  }
  if (after.image) paint("after", part, after.image);
  show(after, wanted);
  return true;
}

const refreshDetailSoon = debounced(async () => (await fetchAndShow(detail, showDetail)) && refreshDetailSoon(), 300);

async function refresh() {
  refreshDetailSoon();
  if (await fetchAndShow(view, showView)) refresh();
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
}

function hideDetail() {
  detail.lookKey = null;
  setDetailRegion(null);
}

function showDetail({ image }, { frame, lookKey }) {
  if (lookKey !== wish(view)?.lookKey) hideDetail();
  else {
    setDetailRegion(image ? frame : null);
    if (image && !zoomedRegion()) drawHistogram(image);
  }
}

handlers.moved = refresh;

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
  refresh();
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
  refresh();
});
