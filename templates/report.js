// Adds sorting, filtering and copying to the decision table. The report is complete without it.
(() => {
  const table = document.querySelector("table.decisions");
  const tools = document.querySelector(".tools");
  if (!table || !tools) return;
  const [filter, show, copy, status] = ["filter", "show", "copy", "status"].map((id) =>
    document.getElementById(id),
  );
  const rows = [...table.tBodies[0].rows];
  const heads = [...table.tHead.rows[0].cells];
  const label = (cell) => [...cell.childNodes]
    .map((node) => (node.querySelector?.("summary") ?? node).textContent)
    .join(" ");
  const texts = rows.map((row) => [...row.cells].map(label).join(" ").toLowerCase());
  const collator = new Intl.Collator("en", { numeric: true });

  function sortBy(column) {
    const head = heads[column];
    const sign = head.getAttribute("aria-sort") === "ascending" ? -1 : 1;
    const numeric = head.classList.contains("n");
    const keyed = rows.map((row) => {
      const cell = row.cells[column];
      return [numeric ? parseFloat(cell.dataset.v ?? cell.textContent) : label(cell), row];
    });
    // Absent figures go last in either direction.
    keyed.sort(([a], [b]) =>
      numeric ? isNaN(a) - isNaN(b) || sign * (a - b) || 0 : sign * collator.compare(a, b),
    );
    heads.forEach((other) => other.removeAttribute("aria-sort"));
    head.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    const sorted = document.createDocumentFragment();
    keyed.forEach(([, row]) => sorted.append(row));
    table.tBodies[0].append(sorted);
  }

  function applyFilter() {
    const wanted = filter.value.trim().toLowerCase();
    rows.forEach((row, index) => {
      row.hidden = !texts[index].includes(wanted) || !row.dataset.is.includes(show.value);
    });
    status.textContent = `${rows.filter((row) => !row.hidden).length} of ${rows.length} shown`;
  }

  async function copyKept() {
    const names = JSON.parse(copy.dataset.names);
    const text = JSON.stringify(names);
    try {
      await navigator.clipboard.writeText(text);
      status.textContent = `Copied ${names.length} ${names.length === 1 ? "name" : "names"}`;
    } catch {
      window.prompt("Copy the kept list", text);
    }
  }

  heads.forEach((head, column) => {
    const button = document.createElement("button");
    button.type = "button";
    button.append(...head.childNodes);
    button.addEventListener("click", () => sortBy(column));
    head.append(button);
  });
  heads[0].setAttribute("aria-sort", "ascending");
  filter.addEventListener("input", applyFilter);
  show.addEventListener("change", applyFilter);
  copy.addEventListener("click", copyKept);
  tools.hidden = false;
})();
