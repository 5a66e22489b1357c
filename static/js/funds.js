// The funds table: filters that apply at once, checkboxes for a bulk edit, and the column chooser.

const filters = document.querySelector("[data-filters]");
const bulk = document.querySelector("[data-bulk]");
const columns = document.querySelector("[data-columns]");

filters?.addEventListener("change", ({ target }) => {
  // The filters within a taxonomy, such as the class, do not apply to another taxonomy.
  if (target.name === "taxonomy") filters.querySelector("[data-within]")?.remove();
  if (target.matches("select[name]")) filters.requestSubmit();
});

filters?.addEventListener("formdata", ({ formData }) => {
  const filled = [...formData].filter(([, value]) => value);
  const wanted = filters.querySelector("[data-attribute-value]")?.value.trim();
  if (wanted) filled.push(["attribute", `${filters.querySelector("[data-attribute]").value}:${wanted}`]);
  for (const name of [...formData.keys()]) formData.delete(name);
  for (const [name, value] of filled) formData.append(name, value);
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

columns?.addEventListener("click", ({ target }) => {
  const row = target.closest("li");
  if (target.dataset.move === "up") row.previousElementSibling?.before(row);
  if (target.dataset.move === "down") row.nextElementSibling?.after(row);
  if (target.dataset.move) target.focus();
});
