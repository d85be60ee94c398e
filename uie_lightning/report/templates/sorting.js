// Click a heading to sort, best first; click again to reverse. Only measured rows move, so the
// input and the published figures are never ranked among them.
document.addEventListener("click", (event) => {
  const heading = event.target.closest("th[data-column]");
  if (!heading) return;
  const table = heading.closest("table");
  const current = heading.getAttribute("aria-sort");
  const ascending = current ? current === "descending" : heading.dataset.first === "ascending";
  table.querySelector("[aria-sort]")?.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", ascending ? "ascending" : "descending");

  const body = table.querySelector("tbody.measured");
  const cell = (row) => row.cells[heading.dataset.column];
  const isText = heading.classList.contains("text");
  const compare = isText
    ? (a, b) => cell(a).textContent.localeCompare(cell(b).textContent, "en", { numeric: true })
    : (a, b) => cell(a).dataset.value - cell(b).dataset.value;
  const hasValue = (row) => isText || "value" in cell(row).dataset;
  const rows = [...body.rows];
  const sorted = rows.filter(hasValue).sort((a, b) => (ascending ? compare(a, b) : compare(b, a)));
  body.append(...sorted, ...rows.filter((row) => !hasValue(row)));
});
