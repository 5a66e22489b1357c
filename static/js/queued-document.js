// Lets an analyst select a document's policy in the text layer over its page images,
// and pick its name and house from the candidates that were found.

import { bindKeys, clicking } from "./keys.js";

const pages = document.querySelector("[data-pages]");
const button = document.querySelector("[data-add-selection]");
const policy = document.querySelector("textarea[name=policy]");

function selectedLines() {
  const selection = getSelection();
  if (selection.isCollapsed || !pages.contains(selection.anchorNode)) return [];
  const copied = selection.getRangeAt(0).cloneContents();
  const lines = [...copied.querySelectorAll("text")].map((line) => line.textContent);
  return (lines.length ? lines : [copied.textContent]).map((line) => line.trim()).filter(Boolean);
}

function asProse(lines) {
  return lines
    .join("\n")
    .replace(/(\p{Ll})-\n(\p{Ll})/gu, "$1$2")
    .replace(/\n(?!•)|\t/g, " ");
}

document.addEventListener("selectionchange", () => {
  button.disabled = !selectedLines().length;
});
// Pressing the button would otherwise clear the selection before the click.
button.addEventListener("mousedown", (event) => event.preventDefault());
button.addEventListener("click", () => {
  policy.value = [policy.value.trim(), asProse(selectedLines())].filter(Boolean).join("\n");
  policy.dispatchEvent(new Event("input", { bubbles: true }));
  getSelection().removeAllRanges();
});

const choices = [...document.querySelectorAll("[data-fills]")];
const fieldOf = (choice) => choice.form.elements[choice.dataset.fills];

for (const choice of choices) {
  choice.addEventListener("click", () => {
    fieldOf(choice).value = choice.value;
    fieldOf(choice).dispatchEvent(new Event("input", { bubbles: true }));
    // Move the focus, so that Enter saves the form.
    document.querySelector("[data-save]").focus({ preventScroll: true });
  });
}
document.addEventListener("input", () => {
  for (const choice of choices) choice.ariaPressed = fieldOf(choice).value === choice.value;
});
bindKeys(clicking(...choices.map((choice) => choice.ariaKeyShortcuts)));
