// The dialog in which an edit is previewed and applied.

const preview = document.getElementById("preview");

preview.addEventListener("htmx:afterSwap", () => preview.showModal());
preview.addEventListener("click", ({ target }) => target.closest("[data-close]") && preview.close());

// An open dialog would hide an error's toast, so the dialog shows the error and keeps its input.
document.addEventListener("htmx:responseError", ({ target }) => {
  const toast = document.querySelector("#toasts .error:last-child");
  if (!toast || !target.closest("dialog")) return;
  target.querySelector("[role=alert]")?.remove();
  target.append(Object.assign(toast, { role: "alert" }));
});

// In a rule's form, add a line for one more input.
document.querySelector("[data-add-line]")?.addEventListener("click", ({ target }) => {
  const lines = target.closest("fieldset").querySelectorAll(".pair");
  const line = lines[lines.length - 1].cloneNode(true);
  for (const field of line.children) {
    field.value = "";
    field.ariaLabel = field.ariaLabel.replace(/\d+$/, lines.length + 1);
  }
  target.parentElement.before(line);
  line.firstElementChild.focus();
});
