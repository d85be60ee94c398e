// Names reach the page through textContent and attributes only, never as markup.
const PAGE_SIZE = 12;
const MAX_ZOOM = 16;
const byId = (id) => document.getElementById(id);
const galleries = JSON.parse(byId("gallery-data").textContent);
const viewer = byId("viewer");
const view = { zoom: 1, x: 0, y: 0, position: 0 };
let shown = []; // Indices of the images that have pictures, in the chosen order.
let page = 0;

const gallery = () => galleries[byId("test-set").value];
const metric = () => gallery().metrics[byId("metric").value];
const side = (id) => gallery().sources[byId(id).value];
const score = (source, image) => source.scores[metric().name]?.[image] ?? null;
const formatted = (value) => (value === null ? "–" : value.toFixed(metric().digits));
const hasPictures = ({ aspects }) => Object.keys(aspects).length > 0;
const clamp = (value, low, high) => Math.min(high, Math.max(low, value));

function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

function fillSelect(id, labels, selected) {
  byId(id).replaceChildren(...labels.map((label, index) => new Option(label, index)));
  byId(id).value = selected;
}

// Pictures wait in inert script elements, so the browser decodes only those on screen.
function layer(source, image, className = "") {
  const node = element("span", { className: `layer ${className}` });
  const picture = source.pictures[image];
  if (picture === undefined) {
    node.style.cssText = "display: grid; place-items: center; background: #3a3a3a; color: #ccc";
    node.append("no picture");
  } else {
    const src = `data:image/webp;base64,${byId(`picture-${picture}`).textContent}`;
    node.append(element("img", { src, alt: `${gallery().names[image]}: ${source.label}` }));
  }
  return node;
}

function comparison(image) {
  const [left, right] = [side("left"), side("right")];
  const slider = element("input", { type: "range", value: 50, ariaLabel: "Divider position" });
  const frame = element(
    "div",
    { className: "frame compare" },
    layer(right, image),
    layer(left, image, "before"),
    element("span", { className: "divider" }),
    element("span", { className: "tag" }, left.label),
    element("span", { className: "tag right" }, right.label),
    slider,
  );
  frame.style.setProperty("--aspect", gallery().aspects[image]);
  slider.oninput = () => frame.style.setProperty("--split", `${slider.value}%`);
  frame.onpointerdown = (press) => {
    const box = frame.getBoundingClientRect();
    const start = { ...view };
    const pans = viewer.open && view.zoom > 1 && !press.target.matches(".divider");
    frame.setPointerCapture(press.pointerId);
    frame.onpointermove = (move) => {
      if (pans) {
        const x = start.x + (move.clientX - press.clientX) / box.width;
        setView(view.zoom, x, start.y + (move.clientY - press.clientY) / box.height);
      } else {
        slider.value = (100 * (move.clientX - box.left)) / box.width;
        slider.oninput();
      }
    };
    frame.onpointermove(press);
  };
  frame.onpointerup = frame.onpointercancel = () => (frame.onpointermove = null);
  return frame;
}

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
  const button = element("button", { className: "frame" }, layer(source, image));
  button.ariaPressed = source === side("right");
  button.onclick = (event) => {
    byId(event.shiftKey ? "left" : "right").value = index;
    renderViewer();
    byId("strip").children[index].firstChild.focus();
  };
  const value = metric().name in source.scores ? formatted(score(source, image)) : "";
  const caption = element("figcaption", {}, element("span", {}, source.label), element("b", {}, value));
  return element("figure", {}, button, caption);
}

function renderViewer() {
  const image = shown[view.position];
  const { names, aspects, sources } = gallery();
  byId("viewer-name").textContent = `${names[image]} · ${view.position + 1} of ${shown.length} · ${metric().title}`;
  viewer.style.setProperty("--aspect", aspects[image]);
  viewer.style.setProperty("--thumb", sources.length > 4 ? "8.5rem" : "16rem");
  byId("stage").replaceChildren(comparison(image));
  byId("strip").replaceChildren(...sources.map((source, index) => thumbnail(source, index, image)));
}

function openViewer(position) {
  view.position = (position + shown.length) % shown.length;
  setView(1, 0, 0);
  renderViewer();
  if (!viewer.open) viewer.showModal();
}

function card(image, position) {
  const name = gallery().names[image];
  const open = element("button", { title: `Zoom into ${name}`, onclick: () => openViewer(position) }, name);
  const [before, after] = [score(side("left"), image), score(side("right"), image)];
  const scores = element("span", {}, before === null ? "" : `${formatted(before)} → `);
  scores.append(element("b", {}, formatted(after)), ` ${metric().title}`);
  const frame = comparison(image);
  frame.ondblclick = open.onclick;
  return element("figure", {}, frame, element("figcaption", {}, open, scores));
}

function orderedImages() {
  const { names, aspects } = gallery();
  const order = byId("order").value;
  const wanted = byId("search").value.toLowerCase();
  const quality = (id, image) => (score(side(id), image) ?? NaN) * (metric().higher_is_better ? 1 : -1);
  const key = {
    worst: (image) => quality("right", image),
    best: (image) => -quality("right", image),
    gain: (image) => quality("right", image) - quality("left", image),
    name: () => 0,
  }[order];
  const byName = (a, b) => names[a].localeCompare(names[b], "en", { numeric: true });
  return Object.keys(aspects)
    .map(Number)
    .filter((image) => names[image].toLowerCase().includes(wanted))
    .sort((a, b) => isNaN(key(a)) - isNaN(key(b)) || key(a) - key(b) || byName(a, b));
}

function renderCards(newPage = 0) {
  page = newPage;
  shown = orderedImages();
  const first = page * PAGE_SIZE;
  const images = shown.slice(first, first + PAGE_SIZE);
  byId("cards").replaceChildren(...images.map((image, offset) => card(image, first + offset)));
  byId("page").textContent = images.length
    ? `${first + 1}–${first + images.length} of ${shown.length}`
    : "No picture matches.";
  byId("page-back").disabled = page === 0;
  byId("page-next").disabled = first + PAGE_SIZE >= shown.length;
}

function renderImageTable() {
  if (!byId("image-scores").open) return;
  const sources = gallery().sources.filter((source) => metric().name in source.scores);
  const headings = ["Image", ...sources.map((source) => source.label)].map((label, column) => {
    const heading = element("th", { className: column ? "" : "text" }, element("button", {}, label));
    const worstFirst = metric().higher_is_better || !column ? "ascending" : "descending";
    Object.assign(heading.dataset, { column, first: worstFirst });
    return heading;
  });
  const body = element("tbody", { className: "measured" });
  gallery().names.forEach((name, image) => {
    if (!name.toLowerCase().includes(byId("search").value.toLowerCase())) return;
    const cells = sources.map((source) => {
      const value = score(source, image);
      const cell = element("td", {}, formatted(value));
      if (value !== null) cell.dataset.value = value;
      cell.title = source.notes[image]?.[metric().name] ?? "";
      return cell;
    });
    body.append(element("tr", {}, element("th", { className: "label" }, name), ...cells));
  });
  const head = element("thead", {}, element("tr", {}, ...headings));
  byId("image-table").replaceChildren(element("table", {}, head, body));
  headings[Math.max(0, sources.indexOf(side("right")) + 1)].click();
}

function renderSelection() {
  renderCards();
  renderImageTable();
}

function renderGallery() {
  const { sources, metrics, left, right, caption } = gallery();
  const labels = sources.map((source) => source.label);
  fillSelect("left", labels, left);
  fillSelect("right", labels, right);
  fillSelect("metric", metrics.map(({ title }) => title), 0);
  byId("gallery-caption").textContent = caption;
  for (const node of document.querySelectorAll(".needs-pictures")) node.hidden = !hasPictures(gallery());
  renderSelection();
}

byId("test-set").onchange = renderGallery;
for (const id of ["left", "right", "metric", "order"]) byId(id).onchange = renderSelection;
byId("search").oninput = renderSelection;
byId("image-scores").ontoggle = renderImageTable;
byId("page-back").onclick = () => renderCards(page - 1);
byId("page-next").onclick = () => renderCards(page + 1);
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
document.addEventListener("keydown", (event) => {
  const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (viewer.open && step && !event.target.matches("input")) openViewer(view.position + step);
});
viewer.onclose = () => renderCards(page);

fillSelect("test-set", galleries.map(({ title }) => title), Math.max(0, galleries.findIndex(hasPictures)));
renderGallery();
