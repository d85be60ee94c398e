// The grid or the open picture. This is the first to see a change, since the other parts measure what it lays out.

import { $ } from "./dom.js";
import { state, watch } from "./state.js";

// Focus that the page moves by itself is ringed only for someone who uses the keyboard.
addEventListener("keydown", () => document.body.classList.add("by-keys"), true);
addEventListener("pointerdown", () => document.body.classList.remove("by-keys"), true);

watch(() => {
  const { viewing } = state;
  if ($("viewer").hidden !== viewing) return;
  document.body.classList.toggle("viewing", viewing);
  $("viewer").hidden = !viewing;
  $(viewing ? "stage" : "grid").focus({ preventScroll: true });
});
