// The search box: Ctrl+K or ⌘K focuses it, and the arrow keys move through its results.

const form = document.querySelector("form.search");
const box = form.elements.q;

document.addEventListener("keydown", (event) => {
  if (event.key?.toLowerCase() !== "k" || !(event.ctrlKey || event.metaKey)) return;
  event.preventDefault();
  box.focus();
  box.select();
});

form.addEventListener("keydown", (event) => {
  const stops = [box, ...form.querySelectorAll(".hits a")];
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (event.key === "Escape") document.activeElement.blur();
  if (!step) return;
  event.preventDefault();
  stops.at((stops.indexOf(event.target) + step) % stops.length).focus();
});

// Safari gives a clicked link no focus, so the list would close before the click lands.
form.querySelector(".hits").addEventListener("mousedown", (event) => event.preventDefault());
