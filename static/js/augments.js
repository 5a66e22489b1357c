// Deciding samples: one at a time from the keyboard, or many with the map's lasso.

import { toast } from "./app.js";
import { bindKeys, clicking } from "./keys.js";

const cards = () => [...document.querySelectorAll(".sample")];
const selection = document.getElementById("selection");
let position = Math.max(0, cards().findIndex((card) => card.dataset.status === "pending"));

function mark() {
  cards().forEach((card, index) => card.classList.toggle("current", index === position));
}

function moveTo(index) {
  position = Math.min(Math.max(index, 0), cards().length - 1);
  mark();
  cards()[position]?.focus({ preventScroll: true });
  cards()[position]?.scrollIntoView({ block: "nearest" });
}

const press = (key) => () => cards()[position]?.querySelector(`[data-key="${key}"]`).click();

// Decisions go out one at a time, so that the last one made is the one that Undo takes back.
let sent = Promise.resolve();
const onceSent = (key) => () => sent.then(clicking(key)[key]);

async function send({ elt, issueRequest }) {
  if (!elt.isConnected) return toast("That sample was still being saved. Decide it again.", "error");
  issueRequest();
  if (!elt.matches(".htmx-request")) return; // The browser found the form invalid.
  await new Promise((resolve) => elt.addEventListener("htmx:afterRequest", resolve, { once: true }));
}

document.addEventListener("htmx:confirm", (event) => {
  if (!event.target.closest(".sample")) return;
  event.preventDefault();
  sent = sent.then(() => send(event.detail));
});

document.addEventListener("click", ({ target }) => {
  const card = target.closest(".sample");
  if (!card) return;
  position = cards().indexOf(card);
  const key = target.closest("[data-key]")?.dataset.key;
  if (key === "e") {
    card.querySelector("form").hidden = false;
    card.querySelector("textarea").focus();
  }
  if (key === "a" || key === "r") moveTo(position + 1);
  else mark();
});

document.addEventListener("reset", ({ target }) => {
  target.hidden = true;
  moveTo(position);
});

document.addEventListener("keydown", (event) => {
  if (!event.target.matches(".sample textarea")) return;
  if (event.key === "Escape") event.target.form.reset();
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) event.target.form.requestSubmit();
});

document.addEventListener("htmx:afterSettle", mark);

document.addEventListener("chart:selected", ({ detail: links }) => {
  const ids = links.flatMap((link) => link?.match(/\/samples\/(\d+)\/$/)?.[1] ?? []);
  selection.elements.samples.value = ids.join(" ");
  selection.querySelector("output").textContent = `${ids.length} selected`;
  selection.querySelectorAll("button").forEach((button) => (button.disabled = !ids.length));
});

if (selection) {
  bindKeys(clicking("a", "r", "u"));
} else if (document.querySelector('[aria-keyshortcuts="u"]')) {
  const [down, up] = [() => moveTo(position + 1), () => moveTo(position - 1)];
  bindKeys({
    ...{ j: down, ArrowDown: down, k: up, ArrowUp: up },
    ...{ a: press("a"), r: press("r"), e: press("e"), u: onceSent("u"), n: onceSent("n") },
  });
  if (position) moveTo(position);
  else mark();
}
