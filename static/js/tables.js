// A table that is too wide for its card is stacked: each row becomes a block, and each cell is
// shown under its column's heading. With <table data-scrolls>, that happens only on a phone.

const PHONE = matchMedia("(max-width: 56rem)");
const widths = new WeakMap();

function headingsOf(table) {
  return [...(table.tHead?.rows[0]?.cells ?? [])].flatMap((cell) => {
    const heading = cell.querySelector(".visually-hidden") ? "" : cell.innerText.replace(/\s+/g, " ").trim();
    return Array(cell.colSpan).fill(heading);
  });
}

function labelCells(table) {
  const headings = headingsOf(table);
  for (const row of table.querySelectorAll(":scope > :not(thead) > tr")) {
    // A heading that spans several rows leaves the later ones without a first cell.
    let column = headings.length - [...row.cells].reduce((sum, cell) => sum + cell.colSpan, 0);
    for (const cell of row.cells) {
      const isBlank = !cell.children.length && !cell.textContent.trim();
      cell.classList.toggle("blank", isBlank);
      if (cell.colSpan === 1 && headings[column]) cell.dataset.heading = headings[column];
      column += cell.colSpan;
    }
  }
}

function fit(card) {
  const table = card.querySelector(":scope > table");
  if (!table) return;
  table.classList.remove("stacked");
  if (card.scrollWidth <= card.clientWidth || ("scrolls" in table.dataset && !PHONE.matches)) return;
  labelCells(table);
  table.classList.add("stacked");
}

// Stacking changes the card's height, and that must not start another round.
const resizes = new ResizeObserver((entries) => {
  for (const { target } of entries) {
    if (widths.get(target) === target.clientWidth) continue;
    widths.set(target, target.clientWidth);
    requestAnimationFrame(() => fit(target));
  }
});

function fitAll(cards) {
  for (const card of cards) {
    fit(card);
    resizes.observe(card);
  }
}

fitAll(document.querySelectorAll(".card.flush"));
document.addEventListener("htmx:load", ({ target }) => {
  const around = target.closest(".card.flush");
  fitAll(around ? [around] : target.querySelectorAll(".card.flush"));
});
