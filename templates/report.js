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
  const names = new Map(rows.map((row) => [row, row.cells[1].textContent.toLowerCase()]));
  const collator = new Intl.Collator("en", { numeric: true });
  let sorted = rows;

  function arrange(order) {
    const body = table.tBodies[0];
    const current = [...body.rows];
    if (order.some((row, index) => row !== current[index])) body.append(...order);
  }

  function sortBy(column) {
    const head = heads[column];
    const sign = head.getAttribute("aria-sort") === "ascending" ? -1 : 1;
    const numeric = head.classList.contains("n");
    const keyed = rows.map((row) => {
      const cell = row.cells[column];
      return [numeric ? parseFloat(cell.dataset.v ?? cell.textContent) : label(cell), row];
    });
    // What is absent goes last in either direction.
    const absent = numeric ? isNaN : (text) => ["", "–"].includes(text.trim());
    const compare = numeric ? (a, b) => a - b : collator.compare;
    keyed.sort(([a], [b]) => absent(a) - absent(b) || sign * compare(a, b) || 0);
    heads.forEach((other) => other.removeAttribute("aria-sort"));
    head.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    sorted = keyed.map(([, row]) => row);
    arrange(sorted);
  }

  function applyFilter() {
    const wanted = filter.value.trim().toLowerCase();
    for (const [row, name] of names) {
      row.hidden = !name.includes(wanted) || !row.dataset.is.includes(show.value);
    }
    const exact = (row) => names.get(row) === wanted;
    arrange([...sorted].sort((a, b) => exact(b) - exact(a)));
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
  window.addEventListener("pageshow", () => (filter.value || show.value) && applyFilter());
  tools.hidden = false;
})();

// Only a table that is too wide needs to scroll, and to be a stop for the keyboard.
(() => {
  const observer = new ResizeObserver((changes) => {
    const boxes = changes.map(({ target }) => target.closest(".scroll"));
    const wide = boxes.map((box) => box.scrollWidth > box.clientWidth + 1);
    requestAnimationFrame(() =>
      boxes.forEach((box, index) => {
        box.classList.toggle("wide", wide[index]);
        box.tabIndex = wide[index] ? 0 : -1;
      }),
    );
  });
  document.querySelectorAll(".scroll, .scroll > table").forEach((part) => observer.observe(part));
})();
