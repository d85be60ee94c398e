// Paper cannot be unfolded, so every panel opens for printing, and is folded again afterwards.
let folded = [];
addEventListener("beforeprint", () => {
  folded = [...document.querySelectorAll("details:not([open])")];
  for (const panel of folded) {
    panel.open = true;
    // The browser's own event comes only after the page has been printed.
    panel.dispatchEvent(new Event("toggle"));
  }
});
addEventListener("afterprint", () => folded.forEach((panel) => (panel.open = false)));
