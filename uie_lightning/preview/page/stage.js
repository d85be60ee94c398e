// Where the open picture lies on the screen: zoom, panning, the divider and the white picker, by any pointer or key.

import { $, clamp } from "./dom.js";
import { state, update, watch } from "./state.js";

const MOST_ZOOM = 4;
const stage = $("stage");
const pointers = new Map();
let room = [0, 0];
let size = [1, 1];
// Screen pixels for each of the picture's, or null to fit. Points are shares of the picture.
let zoom = null;
let centre = [0.5, 0.5];
let aim = [0.5, 0.5];
let divide = 0.5;
let comparing = true;
let detailRegion = null;
let drag = null;

export const handlers = { moved() {}, picked() {} };

const fit = () => Math.min(room[0] / size[0], room[1] / size[1]) * devicePixelRatio;
const extent = () => size.map((length) => (length * (zoom ?? fit())) / devicePixelRatio);
const corner = () => extent().map((length, axis) => room[axis] / 2 - centre[axis] * length);
const shareAt = (point) => point.map((place, axis) => (place - corner()[axis]) / extent()[axis]);

function pointOf(event) {
  const { left, top } = stage.getBoundingClientRect();
  return [event.clientX - left, event.clientY - top];
}

// The corner and size of the part of the stage that the picture covers.
const covered = () => [corner().map((place) => Math.max(0, place)), extent().map((one, axis) => Math.min(one, room[axis]))];

function put(element, [left, top], [width, height]) {
  Object.assign(element.style, { left: `${left}px`, top: `${top}px`, width: `${width}px`, height: `${height}px` });
}

function arrange() {
  const lengths = extent();
  const margins = lengths.map((length, axis) => Math.min(0.5, room[axis] / 2 / length || 0.5));
  centre = centre.map((share, axis) => clamp(share, margins[axis], 1 - margins[axis]));
  const [origin, scale] = [corner(), lengths[0] / size[0]];
  for (const canvas of stage.querySelectorAll(".view")) put(canvas, origin, lengths);
  for (const canvas of detailRegion ? stage.querySelectorAll(".detail") : []) {
    const { left, top, right, bottom } = detailRegion;
    put(canvas, [origin[0] + left * scale, origin[1] + top * scale], [(right - left) * scale, (bottom - top) * scale]);
  }
  const [[left, top], [width, height]] = covered();
  const split = left + divide * width;
  $("before").hidden = $("divider").hidden = !comparing || state.picking;
  $("before").style.clipPath = `inset(0 ${room[0] - split}px 0 0)`;
  put($("divider"), [split, top], [44, height]);
  $("divider").ariaValueNow = Math.round(100 * divide);
  put($("crosshair"), aim.map((share, axis) => origin[axis] + share * lengths[axis]), [22, 22]);
  $("compare").ariaPressed = comparing;
  $("zoom").ariaPressed = zoom !== null;
  $("zoom").textContent = `${Math.round(100 * (zoom ?? 1))}%`;
  stage.classList.toggle("zoomed", zoom !== null);
}

function move() {
  arrange();
  handlers.moved();
}

export function setPictureSize(fullSize) {
  if (String(fullSize) !== String(size)) [size, zoom] = [fullSize, null];
  arrange();
}

export function setDetailRegion(region) {
  detailRegion = region;
  for (const canvas of stage.querySelectorAll(".detail")) canvas.hidden = !region;
  arrange();
}

// In steps, so that resizing the window seldom decodes the file again.
export const viewSide = () => clamp(Math.ceil((stage.clientWidth * devicePixelRatio) / 400) * 400, 800, 2400);

// The part of the picture that is on the screen, in its own pixels, if it is zoomed into.
export function zoomedRegion() {
  if (zoom === null) return null;
  const inPixels = (point, round) => shareAt(point).map((share, axis) => round(clamp(share, 0, 1) * size[axis]));
  const [[left, top], [right, bottom]] = [inPixels([0, 0], Math.floor), inPixels(room, Math.ceil)];
  return { left, top, right, bottom, side: Math.ceil(Math.max(right - left, bottom - top) * Math.min(zoom, 1)) };
}

function zoomTo(wanted, point = room.map((length) => length / 2)) {
  const share = shareAt(point);
  zoom = wanted;
  centre = share.map((one, axis) => one + (room[axis] / 2 - point[axis]) / extent()[axis]);
  move();
}

export function zoomBy(factor, point) {
  const wanted = Math.min((zoom ?? fit()) * factor, Math.max(MOST_ZOOM, 2 * fit()));
  zoomTo(wanted <= fit() ? null : wanted, point);
}

function pan(steps) {
  centre = centre.map((share, axis) => share - steps[axis] / extent()[axis]);
  move();
}

function divideAt(share) {
  divide = clamp(share, 0, 1);
  arrange();
}

function pick(share) {
  if (share.every((one) => one >= 0 && one <= 1)) handlers.picked(share.map((one) => Number(one.toFixed(4))));
}

function pinch() {
  const [one, other] = pointers.values();
  return { span: Math.hypot(one[0] - other[0], one[1] - other[1]), middle: one.map((at, axis) => (at + other[axis]) / 2) };
}

stage.addEventListener("pointerdown", (event) => {
  if (event.button) return;
  stage.setPointerCapture(event.pointerId);
  pointers.set(event.pointerId, pointOf(event));
  const divides = event.target.closest("#divider") || (zoom === null && !$("divider").hidden);
  drag = { divides, travelled: pointers.size > 1 ? Infinity : 0 };
});

stage.addEventListener("pointermove", (event) => {
  const [last, point] = [pointers.get(event.pointerId), pointOf(event)];
  if (!last) return;
  const earlier = pointers.size > 1 && pinch();
  const steps = point.map((place, axis) => place - last[axis]);
  pointers.set(event.pointerId, point);
  drag.travelled += Math.hypot(...steps);
  if (earlier) {
    drag.divides = false;
    zoomBy(pinch().span / (earlier.span || 1), pinch().middle);
  } else if (!drag.divides) pan(steps);
  else if (drag.travelled > 3) divideAt((point[0] - covered()[0][0]) / covered()[1][0]);
});

stage.addEventListener("pointerup", (event) => {
  if (pointers.delete(event.pointerId) && state.picking && drag.travelled < 8) pick(shareAt(pointOf(event)));
});
stage.addEventListener("pointercancel", (event) => pointers.delete(event.pointerId));
stage.addEventListener("dblclick", (event) => zoomTo(zoom === null ? 1 : null, pointOf(event)));
stage.addEventListener("wheel", (event) => {
  event.preventDefault();
  zoomBy(Math.exp(-clamp(event.deltaY * (event.ctrlKey ? 5 : 1), -120, 120) / 400), pointOf(event));
}, { passive: false });

stage.addEventListener("keydown", (event) => {
  const way = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] }[event.key];
  if (event.target === $("divider")) {
    const step = way ? (way[0] - way[1]) / 20 : { Home: -1, End: 1 }[event.key];
    if (!step) return;
    divideAt(divide + step);
  } else if (state.picking && way) {
    aim = aim.map((share, axis) => clamp(share + (way[axis] * (event.shiftKey ? 40 : 8)) / extent()[axis], 0, 1));
    $("crosshair").hidden = false;
    arrange();
  } else if (state.picking && event.key === "Enter") pick(aim);
  else if (zoom !== null && way) pan(way.map((step) => -80 * step));
  else return;
  event.preventDefault();
});

$("zoom").onclick = () => zoomTo(zoom === null ? 1 : null);
$("compare").onclick = () => {
  comparing = !comparing;
  arrange();
};
$("pick-white").onclick = () => {
  aim = centre;
  update({ picking: !state.picking, viewing: true });
  stage.focus();
  $("crosshair").hidden = !state.picking || !document.body.matches(".by-keys");
};

new ResizeObserver(() => {
  room = [stage.clientWidth, stage.clientHeight];
  if (room[0]) move();
}).observe(stage);

watch(() => {
  stage.classList.toggle("picking", state.picking);
  $("stage-hint").hidden = !state.picking;
  $("pick-white").ariaPressed = state.picking;
  if (!state.picking) $("crosshair").hidden = true;
  if (!state.viewing) zoom = null;
  else if (room[0]) arrange();
});
