// The zoom: one image under every method. It continues gallery.js, in the same module.
const MAX_ZOOM = 16;
const PAN_STEP = 0.1;

function setView(zoom, x, y) {
  Object.assign(view, { zoom, x: clamp(x, 1 - zoom, 0), y: clamp(y, 1 - zoom, 0) });
  viewer.style.setProperty("--zoom", zoom);
  viewer.style.setProperty("--pan-x", `${100 * view.x}%`);
  viewer.style.setProperty("--pan-y", `${100 * view.y}%`);
  viewer.classList.toggle("zoomed", zoom > 1);
  byId("zoom-reset").textContent = `${zoom.toFixed(1)}×`;
}

// (x, y), in fractions of the frame, is the point that stays where it is.
function zoomBy(factor, x = 0.5, y = 0.5) {
  const zoom = clamp(view.zoom * factor, 1, MAX_ZOOM);
  const growth = zoom / view.zoom;
  setView(zoom, x - (x - view.x) * growth, y - (y - view.y) * growth);
}

function thumbnail(source, index, image) {
  const button = element("button", { className: "frame", ariaLabel: source.label }, layer(source, image));
  button.ariaPressed = source === side("right");
  button.onclick = (event) => {
    byId(event.shiftKey ? "left" : "right").value = index;
    renderViewer();
  };
  const value = metric().name in source.scores ? scoreText(source, image) : "";
  const caption = element("figcaption", {}, element("span", {}, source.label), element("b", {}, value));
  return element("figure", {}, button, caption);
}

function renderViewer() {
  const image = shown[view.position];
  const { names, aspects, sources } = gallery();
  byId("viewer-name").textContent = `${names[image]} · ${view.position + 1} of ${shown.length} · ${metric().title}`;
  viewer.style.setProperty("--aspect", aspects[image]);
  viewer.style.setProperty("--thumb", sources.length > 4 ? "8.5rem" : "16rem");
  const controls = () => [...viewer.querySelectorAll(".sides :is(input, button)")];
  const focused = controls().indexOf(document.activeElement);
  byId("stage").replaceChildren(comparison(image));
  byId("strip").replaceChildren(...sources.map((source, index) => thumbnail(source, index, image)));
  controls()[focused]?.focus();
}

function openViewer(position) {
  view.position = (position + shown.length) % shown.length;
  setView(1, 0, 0);
  renderViewer();
  if (!viewer.open) viewer.showModal();
}

function onViewerKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const [x, y] = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] }[event.key] ?? [0, 0];
  const factor = { "+": 2, "=": 2, "-": 0.5, 0: 0 }[event.key];
  const step = { PageUp: -1, PageDown: 1 }[event.key];
  if (factor !== undefined) zoomBy(factor);
  else if (step) openViewer(view.position + step);
  else if (event.target.matches("input")) return; // The arrows move a focused divider.
  else if (view.zoom > 1 && (x || y)) setView(view.zoom, view.x - x * PAN_STEP, view.y - y * PAN_STEP);
  else if (x) openViewer(view.position + x);
  else return;
  event.preventDefault();
}

viewer.onkeydown = onViewerKey;
viewer.onclose = () => {
  // The sides, and so the order, may have changed in the zoom.
  const image = shown[view.position];
  renderCards(Math.floor(orderedImages().indexOf(image) / PAGE_SIZE));
  renderImageTable();
  focusCard(shown.indexOf(image) % PAGE_SIZE);
};
byId("viewer-back").onclick = () => openViewer(view.position - 1);
byId("viewer-next").onclick = () => openViewer(view.position + 1);
byId("viewer-close").onclick = () => viewer.close();
byId("zoom-in").onclick = () => zoomBy(2);
byId("zoom-out").onclick = () => zoomBy(0.5);
byId("zoom-reset").onclick = () => setView(1, 0, 0);
byId("stage").addEventListener(
  "wheel",
  (event) => {
    event.preventDefault();
    const box = byId("stage").getBoundingClientRect();
    const x = (event.clientX - box.left) / box.width;
    zoomBy(2 ** (-event.deltaY / 300), x, (event.clientY - box.top) / box.height);
  },
  { passive: false },
);
