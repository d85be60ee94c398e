// The tiles. Only those near the screen exist, so a folder of any size costs the same.

import { $, clamp, clock, count, debounced, fromTemplate } from "./dom.js";
import { getTile } from "./server.js";
import { open, savedLook, select, state, update, watch } from "./state.js";

// A browser makes six requests at once, and the open picture needs some of them.
const MOST_REQUESTS = 3;
// Scrolling keeps a core for itself.
const REQUESTS_WHILE_SCROLLING = clamp(navigator.hardwareConcurrency - 1, 1, MOST_REQUESTS);
const CAPTION = 26;
const PADDING = 6;

const scroller = $("scroller");
const grid = $("grid");
const tiles = new Map();
let layout = { columns: 1, width: 0, height: 1 };
let requests = 0;
let scrolling = false;
let anchor = 0;
let shown = {};

function measure() {
  const room = grid.clientWidth;
  if (!room) return;
  const columns = Math.max(1, Math.floor(room / (room < 600 ? 160 : 220)));
  const width = Math.floor(room / columns);
  const top = Math.round(scroller.scrollTop / layout.height) * layout.columns;
  const resized = width !== layout.width;
  layout = { columns, width, height: Math.round(((width - 2 * PADDING) * 2) / 3) + PADDING + CAPTION };
  grid.style.height = `${Math.ceil(state.files.length / columns) * layout.height + PADDING}px`;
  if (resized) scroller.scrollTop = Math.floor(top / columns) * layout.height;
  tiles.forEach(place);
  fill();
}

function place({ element }, file) {
  const { columns, width, height } = layout;
  const [left, top] = [(file % columns) * width, Math.floor(file / columns) * height];
  Object.assign(element.style, { width: `${width}px`, height: `${height}px`, left: `${left}px`, top: `${top}px` });
}

function filesInView(spareRows) {
  if (!scroller.clientHeight || !layout.width) return [];
  const { columns, height } = layout;
  const first = Math.max(0, Math.floor(scroller.scrollTop / height) - spareRows) * columns;
  const end = (Math.ceil((scroller.scrollTop + scroller.clientHeight) / height) + spareRows) * columns;
  return Array.from({ length: Math.max(0, Math.min(end, state.files.length) - first) }, (_, step) => first + step);
}

function fill() {
  const wanted = new Set(filesInView(2));
  for (const [file, tile] of tiles) {
    if (wanted.has(file)) continue;
    tile.request?.abort();
    tile.canvas.width = 0; // Frees its pixels now, and not at some later collection.
    tile.element.remove();
    tiles.delete(file);
  }
  for (const file of wanted) if (!tiles.has(file)) add(file);
  loadNext();
}

function add(file) {
  const element = fromTemplate("tile");
  const tile = { element, canvas: element.querySelector("canvas"), look: null, request: null };
  const { name, clip } = state.files[file];
  Object.assign(element, { id: `tile-${file}`, title: name, ariaPosInSet: file + 1, ariaSetSize: state.files.length });
  element.dataset.file = file;
  element.querySelector(".name").textContent = name.split("/").pop();
  element.querySelector(".length").textContent = clip ? "▶" : "";
  tiles.set(file, tile);
  place(tile, file);
  decorate(tile, file);
  grid.append(element);
}

function decorate({ element }, file) {
  const status = state.statuses.get(file) ?? "";
  element.ariaSelected = state.selection.has(file);
  element.classList.toggle("current", file === state.current);
  element.querySelector(".own").hidden = !state.own.includes(file);
  Object.assign(element.querySelector(".status"), { textContent: status, className: `status ${status}` });
}

function loadNext() {
  for (const file of [...filesInView(0), ...tiles.keys()]) {
    if (requests >= (scrolling ? REQUESTS_WHILE_SCROLLING : MOST_REQUESTS)) return;
    const tile = tiles.get(file);
    const look = JSON.stringify(savedLook(file));
    if (tile && !tile.request && tile.look !== look) load(tile, file, look);
  }
}

async function load(tile, file, look) {
  tile.request = new AbortController();
  requests++;
  const { bitmap, duration, refusal } = await getTile(file, tile.request.signal);
  requests--;
  if (!tile.request.signal.aborted) {
    Object.assign(tile, { look, request: null });
    Object.assign(tile.canvas, { width: bitmap?.width ?? 0, height: bitmap?.height ?? 0 });
    if (bitmap) tile.canvas.getContext("2d").drawImage(bitmap, 0, 0);
    if (duration) tile.element.querySelector(".length").textContent = `▶ ${clock(Math.ceil(duration))}`;
    tile.element.querySelector(".refusal").textContent = refusal ?? "";
    tile.element.classList.toggle("landscape", tile.canvas.width > 1.2 * tile.canvas.height);
    tile.element.classList.add("loaded");
  }
  bitmap?.close();
  loadNext();
}

function reveal(file) {
  const top = Math.floor(file / layout.columns) * layout.height;
  scroller.scrollTop = clamp(scroller.scrollTop, top + layout.height - scroller.clientHeight, top);
  fill();
}

function toggle(file) {
  const selection = new Set(state.selection);
  if (!selection.delete(file)) selection.add(file);
  anchor = file;
  select(selection, state.viewing ? state.current : file);
}

function selectUpTo(file) {
  const selection = new Set(state.selection);
  for (let one = Math.min(anchor, file); one <= Math.max(anchor, file); one++) selection.add(one);
  select(selection, file);
}

const selectAll = () => select(new Set(state.files.keys()));

grid.addEventListener("click", (event) => {
  const file = Number(event.target.closest(".tile")?.dataset.file);
  if (Number.isNaN(file)) return;
  if (event.shiftKey) selectUpTo(file);
  else if (event.ctrlKey || event.metaKey || event.target.closest(".tick")) toggle(file);
  else open((anchor = file));
});

grid.addEventListener("keydown", (event) => {
  const { columns, height } = layout;
  const page = columns * Math.max(1, Math.floor(scroller.clientHeight / height));
  const steps = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -columns, ArrowDown: columns, PageUp: -page, PageDown: page };
  const step = { ...steps, Home: -Infinity, End: Infinity }[event.key];
  if (step && !event.altKey) {
    const file = clamp(state.current + step, 0, state.files.length - 1);
    if (event.shiftKey) selectUpTo(file);
    else update({ current: (anchor = file) });
    reveal(file);
  } else if (event.key === "Enter") open(state.current);
  else if (event.key === " ") toggle(state.current);
  else if (event.key === "a" && (event.ctrlKey || event.metaKey)) selectAll();
  else return;
  event.preventDefault();
});

$("select-all").onclick = selectAll;
$("select-none").onclick = () => select(new Set());

const comeToRest = debounced(() => {
  scrolling = false;
  loadNext();
}, 100);

scroller.onscroll = () => {
  scrolling = true;
  fill();
  comeToRest();
};
new ResizeObserver(measure).observe(scroller);

// The open picture comes first, so its neighbours wait until the sliders rest.
const loadSoon = debounced(loadNext, 300);

watch(() => {
  const { current, viewing, selection } = state;
  if (viewing !== shown.viewing) measure();
  if (viewing !== shown.viewing || current !== shown.current) reveal(current);
  shown = { current, viewing };
  tiles.forEach(decorate);
  grid.setAttribute("aria-activedescendant", `tile-${current}`);
  grid.classList.toggle("selecting", selection.size > 0);
  $("selection-count").textContent = selection.size ? `${count(selection.size, "file")} selected` : "";
  $("select-none").hidden = !selection.size;
  (viewing ? loadSoon : loadNext)();
});
