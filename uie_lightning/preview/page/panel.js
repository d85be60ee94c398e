// The controls, which show and change the files in scope.

import { $, fromTemplate, lastPart, notify, showingWait } from "./dom.js";
import { post } from "./server.js";
import { allSaved, change, filesInScope, leader, lookInScope, send, slide, state, update, watch } from "./state.js";

const SLIDERS = {
  strength: ["Strength", "From the input to the full correction"],
  red: ["Red", "How much of the restored red to keep. Try this first if it is too red"],
  warmth: ["Warmth", "From blue to amber"],
  tint: ["Tint", "From green to magenta"],
  exposure: ["Exposure", "In stops"],
  contrast: ["Contrast", "From half to double"],
  saturation: ["Saturation", "From grey to double"],
};

// One drag, or the key presses of one visit to a slider, is one step to undo.
let gesture = Math.random();

for (const [name, [label, meaning]] of Object.entries(SLIDERS)) {
  const { min, max, normal } = state.sliders[name];
  const row = fromTemplate("slider");
  const input = Object.assign(row.querySelector("input"), { id: name, min, max });
  const restore = () => change({ [name]: normal });
  Object.assign(row.querySelector("label"), { textContent: label, htmlFor: name, title: meaning });
  Object.assign(row.querySelector("button"), { ariaLabel: `Reset ${name}`, onclick: restore });
  input.onfocus = input.onpointerdown = () => (gesture = Math.random());
  input.oninput = () => slide(name, input.valueAsNumber);
  // A drag that ends where it began has no change event, and must still settle.
  input.onchange = input.onpointerup = () => change({ [name]: input.valueAsNumber }, `${name} ${gesture}`);
  input.ondblclick = restore;
  $("sliders").append(row);
}

function showSlider(name, value) {
  const { min, normal } = state.sliders[name];
  const row = $(name).parentElement;
  const signed = `${value > 0 ? "+" : value < 0 ? "−" : ""}${Math.abs(value).toFixed(2)}`;
  $(name).value = value;
  row.querySelector("output").textContent = min < 0 ? signed : `${Math.round(100 * value)}%`;
  row.classList.toggle("moved", value !== normal);
}

function showLock(lock) {
  const references = Array.isArray(lock) ? lock : [];
  const choice = !lock ? "off" : references.length === 1 ? "other" : "across";
  $("lock").querySelector("[value=open]").disabled = !state.viewing;
  $("lock").querySelector("[value=other]").textContent = `Locked to ${references[0] ?? ""}`;
  $("lock").value = choice;
}

$("scope").onchange = (event) => update({ scope: event.target.value });
$("model").onchange = () => change({ model: $("model").value });
$("lock").onchange = () => change({ lock: { off: false, across: true, open: { file: state.current } }[$("lock").value] });
$("clear-white").onclick = () => change({ white: null });
$("reset").onclick = () => send("reset", { files: filesInScope() });
$("show-panel").onclick = () => ($("show-panel").ariaExpanded = document.body.classList.toggle("adjusting"));

$("cube").onclick = async () => {
  const stem = state.scope === "file" ? lastPart(state.files[state.current].name).replace(/\.[^.]*$/, "") : state.title;
  const body = { files: filesInScope(), like: leader() };
  $("cube").disabled = true;
  await allSaved();
  const { table, levels, refusal } = await showingWait(post("cube", body));
  $("cube").disabled = false;
  if (refusal) return notify(refusal);
  const href = URL.createObjectURL(new Blob([table], { type: "application/octet-stream" }));
  Object.assign(document.createElement("a"), { href, download: `${stem}.cube` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
  notify(`${stem}.cube is in your downloads. It is within ${levels.toFixed(1)} levels of 255 (RMS) of what you see.`);
};

let shown = {};

watch(() => {
  const { scope, selection, viewing, models } = state;
  const look = lookInScope();
  for (const input of $("scope").querySelectorAll("input")) {
    input.checked = input.value === scope;
    input.disabled = { file: !viewing, selection: !selection.size }[input.value] ?? false;
    if (input.value === "selection") input.nextSibling.textContent = selection.size ? `${selection.size} selected` : "Selection";
  }
  for (const name in SLIDERS) showSlider(name, look[name]);
  if (models.length !== shown.models) $("model").replaceChildren(...models.map((name) => new Option(lastPart(name), name)));
  shown = { models: models.length };
  $("model").value = look.model;
  showLock(look.lock);
  $("white-source").textContent = look.white ? `from ${look.white.picture ?? "each file"}` : "";
  $("clear-white").hidden = !look.white;
  $("reset").title = scope === "dive" ? "Remove every adjustment" : "Follow the whole dive again";
});
