// Known terms in a policy are underlined, and an analyst can add a phrase that they select.

import { csrfToken, toast } from "./app.js";
import { bindKeys } from "./keys.js";

/** Underline a range of a policy. If other markup splits the range, each piece is wrapped alone. */
function underline(policy, start, end, concept) {
  const walker = document.createTreeWalker(policy, NodeFilter.SHOW_TEXT);
  const pieces = [];
  for (let at = 0; at < end && walker.nextNode(); at += walker.currentNode.length) {
    const node = walker.currentNode;
    if (at + node.length <= start) continue;
    const piece = new Range();
    piece.setStart(node, Math.max(start - at, 0));
    piece.setEnd(node, Math.min(end - at, node.length));
    pieces.push(piece);
  }
  pieces.forEach((piece, index) => {
    const term = Object.assign(document.createElement("span"), { className: "term" });
    term.dataset.concept = concept;
    if (index === 0) Object.assign(term, { tabIndex: 0, ariaDescription: concept });
    piece.surroundContents(term);
  });
}

function underlineKnownTerms() {
  for (const policy of document.querySelectorAll("[data-policy]:not(:has(.term))")) {
    const found = document.querySelector(`[data-mentions-of="${policy.dataset.fund}"]`);
    // The server's offsets count characters, but the browser's count UTF-16 units.
    const characters = [...policy.textContent];
    const offset = (index) => characters.slice(0, index).join("").length;
    for (const [start, end, concept] of JSON.parse(found?.dataset.mentions ?? "[]")) {
      underline(policy, offset(start), offset(end), concept);
    }
  }
}

/** Return the phrase that is selected inside a policy, if any, with its position. */
function selectedPhrase() {
  const selection = getSelection();
  if (selection.isCollapsed) return null;
  const range = selection.getRangeAt(0);
  const inside = range.commonAncestorContainer;
  const policy = (inside instanceof Element ? inside : inside.parentElement)?.closest("[data-policy]");
  const words = policy && /[\p{L}\p{N}](.*[\p{L}\p{N})%+])?/su.exec(range.toString());
  if (!words) return null;
  const before = new Range();
  before.setStart(policy, 0);
  before.setEnd(range.startContainer, range.startOffset);
  const start = before.toString().length + words.index;
  return { policy, start, text: words[0], box: range.getBoundingClientRect() };
}

function offerToAddPhrases(offer, dialog) {
  const form = dialog.querySelector("form");
  const problem = dialog.querySelector("[role=alert]");
  let phrase = null;

  function open() {
    phrase = selectedPhrase();
    form.reset();
    form.elements.term.value = phrase?.text.replace(/\s+/g, " ") ?? "";
    problem.hidden = true;
    dialog.showModal();
  }

  async function add() {
    const body = new URLSearchParams(new FormData(form));
    const headers = { "X-CSRFToken": csrfToken, Accept: "application/json" };
    const response = await fetch(form.action, { method: "POST", body, headers });
    const { detail } = await response.json();
    if (!response.ok) return detail;
    dialog.close();
    toast(detail, "success");
    if (body.get("concept") && body.get("term") === phrase?.text) {
      underline(phrase.policy, phrase.start, phrase.start + phrase.text.length, body.get("concept"));
    }
  }

  form.addEventListener("submit", async (event) => {
    if (event.submitter?.formMethod === "dialog") return;
    event.preventDefault();
    problem.textContent = (await add().catch(() => "The server does not answer. Try again.")) ?? "";
    problem.hidden = !problem.textContent;
  });

  document.addEventListener("selectionchange", () => {
    const box = selectedPhrase()?.box;
    offer.hidden = !box;
    if (box) offer.style.inset = `${box.bottom + scrollY + 6}px auto auto ${box.left + scrollX}px`;
  });
  // Pressing a button would otherwise clear the selection before the click.
  offer.addEventListener("mousedown", (event) => event.preventDefault());
  offer.addEventListener("click", open);
  bindKeys({ g: open });
}

underlineKnownTerms();
document.addEventListener("desk:shown", underlineKnownTerms);

const offer = document.getElementById("offer-phrase");
if (offer) offerToAddPhrases(offer, document.getElementById("add-phrase"));
