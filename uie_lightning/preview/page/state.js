// What the page knows, and the changes that it sends. Each part of the page redraws itself from this.

import { notify, showingWait } from "./dom.js";
import { get, post } from "./server.js";

export const state = {
  ...(await get("dive")),
  current: 0,
  viewing: false,
  selection: new Set(),
  scope: "dive",
  // Sliders that have moved and are not saved yet, and the files that they are for.
  draft: { values: {}, files: null },
  statuses: new Map(),
  picking: false,
  marks: false,
};

const listeners = [];
export const watch = (listener) => listeners.push(listener);

export function update(changes = {}) {
  Object.assign(state, changes);
  for (const listener of listeners) listener();
}

// Null stands for the whole dive.
export const filesInScope = () => ({ file: [state.current], selection: [...state.selection], dive: null })[state.scope];
export const savedLook = (file) => state.looks[state.lookOf[file]];

export function lookOf(file) {
  const { values, files } = state.draft;
  return files === null || files.includes(file) ? { ...savedLook(file), ...values } : savedLook(file);
}

// The file whose values the sliders show, unless they show the dive's.
export function leader() {
  const files = filesInScope();
  return files && (files.includes(state.current) ? state.current : files[0]);
}

export const lookInScope = () =>
  state.scope === "dive" ? { ...state.looks[0], ...(state.draft.files ? {} : state.draft.values) } : lookOf(leader());

export function open(file) {
  const keep = state.viewing || (state.scope === "selection" && state.selection.has(file));
  update({ current: file, viewing: true, picking: false, scope: keep ? state.scope : "file" });
}

export function close() {
  update({ viewing: false, picking: false, scope: state.selection.size ? "selection" : "dive" });
}

export function select(selection, current = state.current) {
  update({ selection, current, scope: selection.size ? "selection" : state.viewing ? "file" : "dive" });
}

export function slide(name, value) {
  const files = filesInScope();
  const others = String(files) === String(state.draft.files) ? state.draft.values : {};
  update({ draft: { values: { ...others, [name]: value }, files } });
}

let queue = Promise.resolve();
let pending = 0;
export const allSaved = () => queue;
export const isSaving = () => pending > 0;

// One at a time, so that they arrive in the order in which they were made.
export function send(action, body, isOvertaken = () => false) {
  const draft = state.draft;
  const saves = action !== "refresh";
  pending += saves;
  queue = queue.then(async () => {
    const overtaken = isOvertaken();
    const answer = overtaken ? {} : await showingWait(post(action, body));
    pending -= saves;
    if (overtaken) return;
    const message = answer.refusal ?? answer.notes.join(" ");
    if (message) notify(message);
    const settled = state.draft === draft && saves;
    update({ ...(answer.refusal ? {} : answer), ...(settled ? { draft: { values: {}, files: null } } : {}) });
  });
  return queue;
}

const latest = { gesture: null, body: null };

// A held arrow key makes changes faster than a large sheet is saved, so only the last of a gesture need be sent.
export function change(values, gesture = null) {
  const files = filesInScope();
  const body = { files, values, gesture: gesture && `${gesture} ${state.scope} ${leader()}` };
  Object.assign(latest, { gesture: body.gesture, body });
  return send("change", body, () => gesture !== null && latest.gesture === body.gesture && latest.body !== body);
}
