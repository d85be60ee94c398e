// Writing the files: progress, each file's outcome, stopping and carrying on.

import { $, clock, count, debounced, notify } from "./dom.js";
import { get, post } from "./server.js";
import { allSaved, filesInScope, state, update, watch } from "./state.js";

const BADGES = { corrected: "written", copied: "written", "already done": "written", failed: "failed" };
let lastFiles = null;
let running = false;
let checkedLooks = null;

async function write(files) {
  running = true;
  update();
  await allSaved();
  const { refusal } = await post("write", { files });
  if (!refusal) return follow();
  notify(refusal);
  running = false;
  update();
}

function list({ file, name, status, messages }) {
  const item = document.createElement("li");
  item.append(Object.assign(document.createElement("b"), { textContent: status }), ` ${[name, ...messages].join(": ")}`);
  item.className = status === "failed" ? "failed" : "";
  // What needs reading goes to the top.
  $("outcomes")[messages.length ? "prepend" : "append"](item);
  if (status === "failed") $("outcome-details").open = true;
  if (status in BADGES) state.statuses.set(file, BADGES[status]);
}

async function follow() {
  const tally = { seen: 0, stopped: 0, failed: 0 };
  $("outcomes").replaceChildren();
  $("stop").disabled = false;
  do {
    const progress = await get(`progress?since=${tally.seen}`);
    running = Boolean(progress.running);
    if (progress.refusal) notify(progress.refusal);
    if (progress.outcomes) show(progress, tally);
    update();
    if (running) await new Promise((resolve) => setTimeout(resolve, 250));
  } while (running);
  checkWritten();
}

function show({ files, total, outcomes, clip, summary, notes, error }, tally) {
  lastFiles = files;
  outcomes.forEach(list);
  tally.seen += outcomes.length;
  for (const status of ["stopped", "failed"]) tally[status] += outcomes.filter((one) => one.status === status).length;
  const done = tally.seen - tally.stopped;
  const ending = tally.stopped ? `Stopped at ${done} of ${total}` : tally.failed ? `Done, but ${tally.failed} failed` : "Done";
  const now = clip ? `${clip.name} at ${clock(clip.seconds)}` : "Each file's outcome";
  $("writing").hidden = false;
  $("writing-state").textContent = running ? `Writing: ${done} of ${total}` : (error ?? ending);
  $("writing-summary").textContent = running ? now : [summary.join(", ") || "Nothing written", ...notes].join(". ");
  Object.assign($("progress"), { max: total, value: done });
  $("stop").hidden = !running;
  $("writing-close").hidden = running;
  $("carry-on").hidden = running || !(tally.stopped || error);
}

const checkWritten = debounced(async () => {
  if (running) return;
  const { files } = await get("written");
  const failed = [...state.statuses].filter(([, status]) => status === "failed");
  if (files) update({ statuses: new Map([...failed, ...files.map((file) => [file, "written"])]) });
}, 500);

$("write").onclick = () => write(null);
$("write-some").onclick = () => write(filesInScope());
$("carry-on").onclick = () => write(lastFiles);
$("writing-close").onclick = () => ($("writing").hidden = true);
$("stop").onclick = () => {
  $("stop").disabled = true;
  post("stop");
};

watch(() => {
  const files = filesInScope();
  $("write").disabled = $("write-some").disabled = running;
  $("write-some").hidden = !files;
  $("write-some").textContent = `Write ${count(files?.length ?? 0, "file")}`;
  if (state.looks !== checkedLooks) checkWritten();
  checkedLooks = state.looks;
});

// A page that is opened again finds a run that is under way.
get("progress").then((progress) => progress.running && follow());
