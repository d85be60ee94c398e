// Names reach the page through textContent and attributes only, never as markup.
const PAGE_SIZE = 12;
// Pixels that a finger moves sideways before it counts as dragging the divider.
const TOUCH_SLACK = 8;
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
const scoreText = (source, image) => formatted(score(source, image)) + (source.seen.includes(image) ? "*" : "");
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
    // A finger on a card may be about to scroll the page.
    let drags = press.pointerType !== "touch" || viewer.open;
    frame.setPointerCapture(press.pointerId);
    frame.onpointermove = (move) => {
      drags ||= Math.abs(move.clientX - press.clientX) > Math.max(TOUCH_SLACK, Math.abs(move.clientY - press.clientY));
      if (!drags) return;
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

function card(image, position) {
  const name = gallery().names[image];
  const open = element("button", { title: `Zoom into ${name}`, onclick: () => openViewer(position) }, name);
  const scored = [side("left"), side("right")].filter((source) => metric().name in source.scores);
  const texts = scored.map((source) => scoreText(source, image));
  const scores = element("span", {}, texts.length > 1 ? `${texts[0]} → ` : "");
  if (texts.length) scores.append(element("b", {}, texts.at(-1)), ` ${metric().title}`);
  const frame = comparison(image);
  frame.ondblclick = open.onclick;
  return element("figure", {}, frame, element("figcaption", {}, open, scores));
}

// The sources whose score orders the cards. The reference has none, so then the other side or the methods stand in.
function judges() {
  const scored = (source) => metric().name in source.scores;
  const own = [side("right"), side("left")].find((source, left) => scored(source) && !(left && source.role === "input"));
  return own ? [own] : gallery().sources.filter((source) => scored(source) && source.role === "output");
}

// Every image, with or without pictures, in the chosen order.
function ranking() {
  const { names } = gallery();
  const judged = judges();
  const quality = (source, image) => (score(source, image) ?? NaN) * (metric().higher_is_better ? 1 : -1);
  const mean = (image) => judged.reduce((sum, source) => sum + quality(source, image), 0) / judged.length;
  const key = {
    worst: mean,
    best: (image) => -mean(image),
    gain: (image) => mean(image) - (hasGain() ? quality(side("left"), image) : 0),
    name: () => 0,
  }[byId("order").value];
  const keys = names.map((_, image) => key(image));
  const collator = new Intl.Collator("en", { numeric: true });
  const byName = (a, b) => collator.compare(names[a], names[b]);
  return [...names.keys()].sort((a, b) => isNaN(keys[a]) - isNaN(keys[b]) || keys[a] - keys[b] || byName(a, b));
}

function hasGain() {
  return metric().name in side("left").scores && !(judges().length === 1 && judges()[0] === side("left"));
}

function orderedImages() {
  const { names, aspects } = gallery();
  const wanted = byId("search").value.toLowerCase();
  return ranking().filter((image) => image in aspects && names[image].toLowerCase().includes(wanted));
}

function orderNote() {
  const { title, names, aspects } = gallery();
  const order = byId("order").value;
  if (order === "name") return `${title}, by name.`;
  const judged = judges();
  const whose = judged.length === 1 ? `${metric().title} of ${judged[0].label}` : `methods' mean ${metric().title}`;
  const first = order === "gain" && hasGain() ? `least gain over ${side("left").label}` : order.replace("gain", "worst");
  const ranked = ranking();
  const skipped = ranked.slice(0, ranked.findIndex((image) => image in aspects)).map((image) => names[image]);
  const more = skipped.length > 3 ? ` and ${skipped.length - 3} more` : "";
  const absent = ` Before these come ${skipped.slice(0, 3).join(", ")}${more}, whose pictures need a larger --gallery.`;
  return `${title}, ${first} first, by the ${whose}.${skipped.length ? absent : ""}`;
}

function renderCards(newPage = 0) {
  page = newPage;
  shown = orderedImages();
  const first = page * PAGE_SIZE;
  const images = shown.slice(first, first + PAGE_SIZE);
  byId("cards").replaceChildren(...images.map((image, offset) => card(image, first + offset)));
  byId("order-note").textContent = orderNote();
  byId("page").textContent = images.length
    ? `${first + 1}–${first + images.length} of ${shown.length}`
    : "No picture matches.";
  byId("page-back").disabled = page === 0;
  byId("page-next").disabled = first + PAGE_SIZE >= shown.length;
}

function focusCard(offset, block = "nearest") {
  const figure = byId("cards").children[offset];
  figure.querySelector("figcaption button").focus({ preventScroll: true });
  figure.scrollIntoView({ block });
}

function turnPage(step) {
  renderCards(page + step);
  focusCard(0, "start");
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
      const cell = element("td", {}, scoreText(source, image));
      if (value !== null) cell.dataset.value = value;
      cell.title = source.notes[image]?.[metric().name] ?? "";
      return cell;
    });
    body.append(element("tr", {}, element("th", { className: "label" }, name), ...cells));
  });
  const head = element("thead", {}, element("tr", {}, ...headings));
  const table = element("table", {}, head, body);
  table.style.setProperty("--columns", sources.length);
  byId("image-table").replaceChildren(table);
  byId("image-caption").textContent = `${metric().title} on ${gallery().title}.`;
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
byId("page-back").onclick = () => turnPage(-1);
byId("page-next").onclick = () => turnPage(1);

fillSelect("test-set", galleries.map(({ title }) => title), Math.max(0, galleries.findIndex(hasPictures)));
renderGallery();
