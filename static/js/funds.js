// The funds table: filters that apply as they change, and ticks for a bulk edit.

const filters = document.querySelector("[data-filters]");
const bulk = document.querySelector("[data-bulk]");

filters?.addEventListener("change", ({ target }) => {
  // Another taxonomy has other classes.
  if (target.name === "taxonomy") filters.querySelector("[data-within]")?.remove();
  if (target.matches("select")) filters.requestSubmit();
});

filters?.addEventListener("formdata", ({ formData }) => {
  for (const [name, value] of [...formData]) if (!value) formData.delete(name);
});

bulk?.addEventListener("change", ({ target }) => {
  const boxes = [...bulk.querySelectorAll("[name=funds]")];
  if (target.matches("[data-tick-all]")) for (const box of boxes) box.checked = target.checked;
  const { scope } = bulk.elements;
  if (!scope) return;
  const ticked = boxes.filter((box) => box.checked).length;
  if (target.type === "checkbox") scope.value = "selection";
  scope.options[0].text = ticked ? `the ${ticked} ticked` : "the ticked funds";
  const isEmpty = scope.value === "selection" && !ticked;
  scope.setCustomValidity(isEmpty ? "Tick some funds, or choose every fund here." : "");
});
