// The passage that is evidence for each answer: quoted beside the classes, and marked in the text.

import { toast } from "../app.js";
import { scrollIntoPane } from "./documents.js";

const LONGEST = 2000;
const HIGHLIGHT = "passage";

export class Passages {
  /** By taxonomy, the passage that the analyst chose. One with no text means that there is none. */
  chosen = {};
  #drawn;

  constructor(card) {
    this.card = card;
    this.documents = card.documents;
  }

  get #text() {
    return this.documents.text;
  }

  /** The row's passage. The model's quote counts only for the class that the model suggested. */
  of(row) {
    const key = row.chosen?.key ?? row.suggested;
    return this.chosen[row.taxonomy] ?? row.passages.find(({ category }) => category === key);
  }

  /** What is saved with a row's answer. */
  fieldsOf(row) {
    const passage = row.answer && this.of(row);
    return passage?.text ? { evidence: passage.text, evidence_document: passage.document } : {};
  }

  useSelection() {
    const selection = getSelection();
    const range = selection.rangeCount ? selection.getRangeAt(0) : undefined;
    const text = this.#text.contains(range?.commonAncestorContainer ?? null) ? range.toString().trim() : "";
    if (!text) return toast("Select a passage of the text first, or step to a sentence with the keys , and .");
    if (text.length > LONGEST) return toast(`A passage has at most ${LONGEST.toLocaleString("en")} characters.`, "error");
    selection.removeAllRanges();
    this.#choose(text);
  }

  /** Make the next sentence (1) or the previous one (-1) the passage. */
  step(steps) {
    const whole = this.#text.textContent;
    const sentences = this.#sentences(whole);
    const passage = this.card.row && this.of(this.card.row);
    const at = passage?.text ? whole.indexOf(passage.text.split("\n")[0]) : -1;
    const now = at < 0 ? Math.min(-steps, 0) : sentences.findLastIndex(({ index }) => index <= at);
    this.#choose(sentences.at((now + steps) % sentences.length)?.segment.trim().slice(0, LONGEST) ?? "");
  }

  remove() {
    this.#choose("");
  }

  /** Mark the focused row's passage in the text and on the PDF. */
  mark(row) {
    const passage = row && this.of(row);
    const lines = passage?.text ? passage.text.split("\n") : [];
    const ranges = lines.map((line) => rangeOf(line, this.#text)).filter(Boolean);
    CSS.highlights?.set(HIGHLIGHT, new Highlight(...ranges));
    const { shown, showsPdf, textPane } = this.documents;
    const drawn = JSON.stringify([row?.taxonomy, shown, showsPdf, ranges.length ? lines : []]);
    if (drawn !== this.#drawn && this.card.element.isConnected) {
      this.#drawn = drawn;
      if (ranges.length) scrollIntoPane(ranges[0], textPane);
      this.documents.markOnPdf(ranges.length ? passage.text : "");
    }
  }

  /** Quote the row's passage. While `lacksRoom()`, whole sentences are left off its end. */
  quote(row, lacksRoom) {
    const box = Object.assign(this.card.part("quote"), { hidden: !row });
    const passage = row && this.of(row);
    const sentences = (passage?.text ?? "").split("\n").flatMap((line) => this.#sentences(`${line}\n`));
    box.querySelector("[data-do=removePassage]").hidden = !passage?.text;
    for (let shown = sentences.length; shown >= 0; shown--) {
      const quoted = sentences.slice(0, shown).map(({ segment }) => segment);
      box.querySelector("blockquote").textContent = quoted.join("").trim();
      box.querySelector("small").textContent = noteOn(passage, shown, sentences.length);
      if (!lacksRoom()) break;
    }
  }

  #sentences(text) {
    const segments = new Intl.Segmenter(this.#text.lang || undefined, { granularity: "sentence" }).segment(text);
    return [...segments].filter(({ segment }) => /[\p{L}\p{N}]/u.test(segment));
  }

  #choose(text) {
    const { row } = this.card;
    if (!row) return;
    this.chosen[row.taxonomy] = { text, document: this.documents.shown, note: text ? "Your passage" : "No passage is quoted" };
    // A label is saved again only if it was picked.
    if (row.chosen) row.choose(row.chosen.key);
    this.card.focus();
  }
}

function noteOn(passage, shown, sentences) {
  if (shown === sentences) return passage?.note ?? "No passage is quoted";
  return shown ? "The rest is underlined" : "Underlined in the text";
}

/** The range that a text covers in an element, across any markup. */
function rangeOf(text, element) {
  const start = element.textContent.indexOf(text);
  if (start < 0) return undefined;
  const [range, nodes] = [new Range(), document.createTreeWalker(element, NodeFilter.SHOW_TEXT)];
  for (let before = 0, node; (node = nodes.nextNode()); before += node.length) {
    if (before <= start && start < before + node.length) range.setStart(node, start - before);
    if (start + text.length <= before + node.length) {
      range.setEnd(node, start + text.length - before);
      break;
    }
  }
  return range;
}
