// The documents of the fund on the screen, and the passage that speaks for each answer.

import { toast } from "../app.js";

const LONGEST = 2000;
const HIGHLIGHT = "passage";

export class Passages {
  /** By taxonomy, the passage that the analyst chose. One with no text says that there is none. */
  chosen = {};
  #texts = new Map();
  #drawn;

  constructor(card) {
    this.card = card;
    this.counted = card.part("policy");
    this.other = card.part("other-text");
    this.tabs = [...card.element.querySelectorAll("[data-shows]")];
    this.shown = card.document;
    for (const tab of this.tabs) {
      tab.addEventListener("click", (event) => {
        event.preventDefault();
        this.show(Number(tab.dataset.shows)).then(() => card.focus());
      });
    }
  }

  get #text() {
    return this.shown === this.card.document ? this.counted : this.other;
  }

  /** A quote speaks only for the class that it was offered for. */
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

  /** Take the next sentence, or the one before. */
  step(steps) {
    const whole = this.#text.textContent;
    const segments = new Intl.Segmenter(this.#text.lang || undefined, { granularity: "sentence" }).segment(whole);
    const sentences = [...segments].filter(({ segment }) => /\p{L}/u.test(segment));
    const passage = this.card.row && this.of(this.card.row);
    const at = passage?.text ? whole.indexOf(passage.text.split("\n")[0]) : -1;
    const now = at < 0 ? Math.min(-steps, 0) : sentences.findLastIndex(({ index }) => index <= at);
    this.#choose(sentences.at((now + steps) % sentences.length)?.segment.trim().slice(0, LONGEST) ?? "");
  }

  remove() {
    this.#choose("");
  }

  async showNext() {
    const ids = this.tabs.map((tab) => Number(tab.dataset.shows));
    if (ids.length) await this.show(ids[(ids.indexOf(this.shown) + 1) % ids.length]);
    this.card.focus();
  }

  async show(id) {
    const tab = this.tabs.find((each) => Number(each.dataset.shows) === id);
    if (id !== this.card.document) {
      const text = this.#texts.get(id) ?? (await fetched(tab.href));
      if (text === undefined) return toast("That document could not be loaded.", "error");
      this.#texts.set(id, text);
      Object.assign(this.other, { textContent: text, lang: tab.hreflang });
    }
    this.shown = id;
    this.counted.hidden = id !== this.card.document;
    this.other.hidden = !this.counted.hidden;
    for (const each of this.tabs) each.ariaCurrent = each === tab ? "true" : null;
  }

  /** Quote the focused row's passage, and mark it in the text and on the PDF. Returns whether it is in the text. */
  draw(row) {
    const passage = row && this.of(row);
    this.#drawQuote(row, passage);
    const lines = passage?.text ? passage.text.split("\n") : [];
    const ranges = lines.map((line) => rangeOf(line, this.#text)).filter(Boolean);
    CSS.highlights?.set(HIGHLIGHT, new Highlight(...ranges));
    const drawn = JSON.stringify([this.shown, ranges.length ? lines : []]);
    if (drawn !== this.#drawn && this.card.element.isConnected) {
      this.#drawn = drawn;
      if (ranges.length) scrollToRange(ranges[0], this.card.part("reading"));
      this.#drawOriginal(ranges.length ? passage.text : "", drawn);
    }
    return ranges.length > 0;
  }

  #choose(text) {
    const { row } = this.card;
    if (!row) return;
    this.chosen[row.taxonomy] = { text, document: this.shown, note: text ? "Your passage" : "No passage" };
    // A label is saved again only if it was picked.
    if (row.chosen) row.choose(row.chosen.key);
    this.card.focus();
  }

  #drawQuote(row, passage) {
    const quote = this.card.part("quote");
    quote.hidden = !row;
    quote.querySelector("blockquote").textContent = passage?.text ?? "";
    quote.querySelector("small").textContent = passage?.note ?? "No passage";
    quote.querySelector("[data-do=removePassage]").hidden = !passage?.text;
  }

  async #drawOriginal(text, drawn) {
    const [panel, link] = [this.card.part("original"), this.card.part("to-original")];
    if (!panel) return;
    const address = `/documents/${this.shown}/marked/?${new URLSearchParams({ passage: text })}`;
    const tab = this.tabs.find((each) => Number(each.dataset.shows) === this.shown);
    const hasPdf = !tab || "hasPdf" in tab.dataset;
    Object.assign(link, { hidden: !hasPdf }).querySelector("a").href = address;
    if (!hasPdf) panel.textContent = "This text is not from a PDF.";
    const html = hasPdf && panel.checkVisibility() ? await fetched(address) : undefined;
    if (html === undefined || drawn !== this.#drawn) return;
    panel.innerHTML = html;
    panel.querySelector("rect")?.scrollIntoView({ block: "nearest" });
  }
}

async function fetched(address) {
  const response = await fetch(address).catch(() => undefined);
  return response?.ok ? response.text() : undefined;
}

/** Where a text is in an element, whatever other marks divide it. */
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

function scrollToRange(range, pane) {
  const scroller = [pane.querySelector(".sheet"), pane].find((each) => each.scrollHeight > each.clientHeight) ?? pane;
  const [passage, view] = [range.getBoundingClientRect(), scroller.getBoundingClientRect()];
  const covered = pane.querySelector("header").getBoundingClientRect().bottom;
  if (passage.top < Math.max(view.top, covered) || passage.bottom > view.bottom) {
    scroller.scrollTop += passage.top - view.top - view.height / 3;
  }
}
