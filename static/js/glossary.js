// Keyboard shortcuts for the glossary's card. They are the same as at the desk.

import { bindKeys, clicking } from "./keys.js";

const finder = document.getElementById("find-concept");
const choices = [...document.querySelectorAll(".choices label")];
const shown = () => choices.filter((choice) => !choice.hidden).map((choice) => choice.control);

function move(step) {
  const radios = shown();
  const picked = radios.findIndex((radio) => radio.checked);
  radios.at(picked < 0 ? Math.min(step, 0) : (picked + step) % radios.length)?.click();
}

function narrow(typed) {
  for (const choice of choices) {
    choice.hidden = !choice.dataset.name.toLowerCase().includes(typed.toLowerCase());
  }
}

finder?.addEventListener("input", () => {
  narrow(finder.value);
  shown()[0]?.click();
});

// In the search box, Enter picks the match and leaves the box. A second Enter confirms the pick.
finder?.addEventListener("keydown", (event) => {
  if (!["Enter", "Escape"].includes(event.key)) return;
  event.preventDefault();
  finder.value = "";
  narrow("");
  finder.blur();
});

const showKeys = () => document.getElementById("glossary-keys").showModal();
document.getElementById("show-keys")?.addEventListener("click", showKeys);

bindKeys({
  ...clicking("Enter", "s", "u", "n", ..."0123456789"),
  j: () => move(1),
  k: () => move(-1),
  ArrowDown: () => move(1),
  ArrowUp: () => move(-1),
  "/": () => finder?.focus(),
  t: () => document.querySelector("[aria-keyshortcuts=t]").select(),
  "?": showKeys,
});
