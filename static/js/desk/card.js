// One fund on the screen: which taxonomy has the focus, and what is chosen in each.

import { Documents } from "./documents.js";
import { Passages } from "./passages.js";
import { copyOf, request } from "./requests.js";
import { pathOf, Row } from "./row.js";

const NOT_ASKED = {
  waits: "May be asked once you have answered above",
  undecidable: "Not asked, because the text does not say whether they apply",
  "ruled out": "Does not apply",
};

const numbers = (text) => text.split(" ").filter(Boolean).map(Number);

export class Card {
  /** The comment and the reason of a save that was undone or refused, to start from. */
  draft = "";
  reason = "";
  /** Set while the server works out what the picks do to the other rows. */
  effectsDue;

  /** `isNarrowed` says that the queue is limited to one taxonomy. */
  constructor(element, { isNarrowed }) {
    Object.assign(this, { element, isNarrowed });
    this.fund = Number(element.dataset.fund);
    this.document = Number(element.dataset.document);
    this.queue = element.dataset.queue;
    this.name = this.part("name").textContent;
    const taxonomies = JSON.parse(element.dataset.taxonomies);
    this.rows = JSON.parse(element.dataset.rows).map((row) => new Row(taxonomies[row.taxonomy], row));
    element.append(copyOf("decisions"));
    this.part("not-asked").before(...this.rows.map((row) => row.element));
    this.doubts = numbers(element.dataset.doubts);
    this.documents = new Documents(this);
    this.passages = new Passages(this);
    if (element.dataset.effects) this.#showEffects(element.dataset.effects);
    this.#follow();
    const byNeed = numbers(element.dataset.byNeed).map((taxonomy) => this.rowOf(taxonomy));
    this.row = this.isBlind ? this.#shown[0] : byNeed.find((row) => row.isShown);
    element.querySelector(".rows").addEventListener("scroll", () => this.#drawMoreBelow());
    for (const row of this.rows) {
      // Under the mouse, the rows wait for the click. Otherwise they would move while the button is down.
      row.element.addEventListener("focusin", () => row.element.matches(":active") || this.#draw(row));
      row.element.addEventListener("click", ({ target }) => {
        if (target.matches("input")) {
          if (row.multiple) target.checked = !target.checked;
          row.pick(target.value);
          this.#askForEffects();
        }
        this.#draw(row);
      });
    }
  }

  get isBlind() {
    return "blind" in this.element.dataset;
  }

  get #shown() {
    return this.rows.filter((row) => row.isShown);
  }

  part(name) {
    return this.element.querySelector(`[data-${name}]`);
  }

  rowOf(taxonomy) {
    return this.rows.find((row) => row.taxonomy === taxonomy);
  }

  focus(row = this.row) {
    this.#draw(row);
    this.row?.element.focus({ preventScroll: true });
    this.row?.element.scrollIntoView({ block: "nearest" });
  }

  /** For a window that has a new size. */
  redraw() {
    this.element.querySelector(".rows").classList.remove("folded", "folded-all");
    this.#draw(this.row);
  }

  move(steps) {
    const rows = this.#shown;
    this.focus(rows.at((rows.indexOf(this.row) + steps) % rows.length));
  }

  /** Choose a class, and go on to the next taxonomy that has none. */
  pick(key) {
    if (!this.row?.classOf(key) || this.row.standing !== "asked") return;
    const goesOn = !this.row.chosen && !this.row.multiple;
    const wereOpen = this.rows.filter((row) => row.isOpen);
    this.row.pick(key);
    this.#askForEffects();
    this.#follow();
    const at = this.rows.indexOf(this.row);
    const open = [...this.rows.slice(at), ...this.rows.slice(0, at)].filter((row) => row.isOpen);
    this.focus(open.find((row) => goesOn || (!this.row.multiple && !wereOpen.includes(row))));
  }

  pickByKey(key) {
    this.pick(this.row?.inputs.find((input) => input.nextSibling.textContent === key.toUpperCase())?.value);
  }

  leave() {
    this.row?.leave();
    this.#askForEffects();
    this.focus();
  }

  answers(rows = this.rows) {
    return rows
      .filter((row) => row.answer !== undefined)
      .map((row) => ({
        fund: this.fund,
        taxonomy: row.taxonomy,
        category: row.answer,
        revision: row.revision,
        suggested: row.suggested,
        ...this.passages.fieldsOf(row),
      }));
  }

  /** The taxonomies in doubt that have no class. */
  get unanswered() {
    return this.rows.filter((row) => this.doubts.includes(row.taxonomy) && row.isOpen);
  }

  get hasPicks() {
    return this.rows.some((row) => row.picked || row.left);
  }

  /** Whether confirming now would take the fund out of its queue. */
  get #isComplete() {
    const wantsEveryLabel = !this.doubts.length || (["unsure", "mine"].includes(this.queue) && !this.isNarrowed);
    const needed = this.rows.filter((row) => wantsEveryLabel || this.doubts.includes(row.taxonomy));
    return needed.every((row) => !row.isOpen && !(row.left && this.doubts.includes(row.taxonomy)));
  }

  /** What the analyst sees here, and what they have picked. */
  get seen() {
    const rows = this.rows.map(({ taxonomy, revision, label, picked, left, chosen }) => ({
      taxonomy,
      revision,
      label,
      left,
      picked: picked && chosen?.key,
    }));
    return { document: this.document, rows, passages: this.passages.chosen, isComplete: this.#isComplete };
  }

  /** Pick again what was picked before, and mark every label that has changed since. */
  restore({ document, rows, passages }) {
    if (document !== this.document) this.part("new-text").hidden = false;
    else this.passages.chosen = { ...passages };
    for (const before of rows.toReversed()) {
      const row = this.rowOf(before.taxonomy);
      if (!row) continue;
      const changed = row.revision !== before.revision && row.label !== before.label;
      if (changed) (this.row = row).markChanged(before);
      if (changed && row.label) continue;
      if (before.left) row.leave();
      else if (row.classOf(before.picked)) row.choose(before.picked);
    }
    this.#askForEffects();
  }

  showHolder(name) {
    this.part("held").hidden = !name;
    this.part("holder").textContent = name ?? "";
  }

  /** Among the similar funds' labels, highlight those in the taxonomy that has the focus. */
  drawSimilar() {
    for (const badge of this.element.querySelectorAll("[data-of]")) {
      badge.classList.toggle("info", Number(badge.dataset.of) === this.row?.taxonomy);
    }
  }

  #showEffects(json) {
    for (const [taxonomy, effect] of Object.entries(JSON.parse(json))) this.rowOf(Number(taxonomy))?.showEffect(effect);
  }

  /** Only the server knows the rules. If it does not answer, it still checks the save. */
  #askForEffects() {
    if (!this.element.dataset.effects) return;
    const picked = this.rows.filter((row) => row.picked && row.chosen).sort((a, b) => a.pickedAt - b.pickedAt);
    const guessed = this.rows.filter((row) => row.guess && !row.left);
    const asked = request("effects/", {
      fund: this.fund,
      picks: picked.map((row) => [row.taxonomy, row.chosen.key]),
      guesses: guessed.map((row) => [row.taxonomy, row.guess]),
    });
    const due = (this.effectsDue = asked.catch(() => "{}").then((json) => {
      if (this.effectsDue !== due) return this.effectsDue;
      this.effectsDue = undefined;
      const hadFocus = this.element.contains(document.activeElement);
      this.#showEffects(json);
      return hadFocus ? this.focus() : this.#draw(this.row);
    }));
  }

  #follow() {
    // On a blind card, asking a conditional taxonomy at once would reveal the answer that it depends on.
    const inDoubt = (row) => !this.isBlind && this.doubts.includes(row.taxonomy) && this.queue !== "unsure";
    const mustBeAnswered = this.queue === "expert";
    for (const row of this.rows) row.follow((taxonomy) => this.rowOf(taxonomy), inDoubt(row), mustBeAnswered);
  }

  #drawNotAsked() {
    const lines = Object.entries(NOT_ASKED).flatMap(([standing, title]) => {
      const names = this.rows.filter((row) => !row.isShown && row.standing === standing).map((row) => row.name);
      return names.length && !this.isBlind ? `${title}: ${names.join(", ")}.` : [];
    });
    this.part("not-asked").textContent = lines.join(" ");
  }

  #draw(wanted) {
    this.#follow();
    this.#drawNotAsked();
    const focused = (this.row = wanted?.isShown ? wanted : this.#shown[0]);
    for (const row of this.rows) {
      row.element.classList.toggle("focused", row === focused);
      row.draw();
    }
    for (const word of this.element.querySelectorAll("[data-evidence]")) {
      const strength = Number(new RegExp(`\\b${focused?.taxonomy}:(\\S+)`).exec(word.dataset.evidence)?.[1] ?? 0);
      word.classList.toggle("lit", Boolean(strength));
      word.style.setProperty("--strength", strength);
    }
    const saving = this.answers().length;
    this.part("confirm-text").textContent = saving ? `Save ${saving} answer${saving > 1 ? "s" : ""}` : "Next fund";
    this.part("legend").textContent = focused?.basis && focused.label ? "" : (focused?.legend ?? "");
    const category = focused?.chosen ?? focused?.classOf(focused.suggested);
    const saysMore = category?.definition || category?.above?.length;
    this.part("definition").textContent = saysMore ? [pathOf(category), category.definition].filter(Boolean).join(": ") : "";
    this.drawSimilar();
    this.documents.drawView();
    this.#fitQuestions();
    this.passages.mark(focused);
  }

  /** Make room for all the questions: fold those without the focus, and then shorten the quote. */
  #fitQuestions() {
    const list = this.element.querySelector(".rows");
    const overflows = () => list.scrollHeight > list.clientHeight + 1;
    this.passages.quote(this.row, () => {
      // They stay folded, so that the rows do not jump about as the focus moves.
      for (const folding of ["folded", "folded-all"]) if (overflows()) list.classList.add(folding);
      return overflows();
    });
    this.#drawMoreBelow();
  }

  #drawMoreBelow() {
    const { bottom } = this.element.querySelector(".rows").getBoundingClientRect();
    const below = this.#shown.filter((row) => row.element.getBoundingClientRect().bottom > bottom + 2).length;
    this.part("more-below").textContent = below ? `↓ ${below} more question${below > 1 ? "s" : ""}` : "";
  }
}
