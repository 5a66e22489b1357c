// One fund on the screen: which taxonomy has the focus, and what is chosen in each.

import { copyOf } from "./requests.js";

export const UNSTATED = "UNSTATED";

class Row {
  /** Whether the analyst picked a class here, as opposed to finding it selected. */
  picked = false;
  left = false;

  constructor(element) {
    this.element = element;
    this.taxonomy = Number(element.dataset.taxonomy);
    this.revision = Number(element.dataset.revision);
    this.name = element.getAttribute("aria-label");
    this.label = element.dataset.label;
    this.classes = JSON.parse(element.dataset.classes);
  }

  get radios() {
    return [...this.element.querySelectorAll("input")];
  }

  get chosen() {
    return this.classOf(this.radios.find((radio) => radio.checked)?.value);
  }

  /** A label that is already there is only saved again if it was picked, or is in doubt. */
  get willSave() {
    return Boolean(this.chosen) && (!this.label || this.picked || "asks" in this.element.dataset);
  }

  classOf(key) {
    return this.classes.find((category) => category.key === key);
  }

  pick(key) {
    (this.radios.find((radio) => radio.value === key) ?? this.#addOption(key)).checked = true;
    this.picked = true;
    this.left = false;
  }

  leave() {
    for (const radio of this.radios) radio.checked = radio.value === this.label;
    this.picked = false;
    this.left = true;
    delete this.element.dataset.asks;
  }

  markChanged({ picked }) {
    const mark = Object.assign(this.element.querySelector("[data-changed]"), { hidden: false });
    if (this.classOf(picked)) mark.append(`; you picked ${this.classOf(picked).name}`);
  }

  draw() {
    const state = this.element.querySelector("[data-state]");
    const verb = !this.label ? "confirm" : this.chosen?.key === this.label ? "keep" : "change";
    state.textContent = this.willSave ? `will ${verb}` : state.dataset.atRest;
    this.element.dataset.status = this.willSave ? "saving" : this.label ? "labelled" : "open";
  }

  #addOption(key) {
    const option = copyOf("option");
    const [radio, number, name] = option.children;
    Object.assign(radio, { name: `t${this.taxonomy}`, value: key });
    number.textContent = key === UNSTATED ? 0 : this.radios.filter((r) => r.value !== UNSTATED).length + 1;
    name.textContent = this.classOf(key).name;
    this.element.querySelector(".options").append(option);
    return radio;
  }
}

export class Card {
  /** A comment that was undone, to start the next one from. */
  draft = "";

  constructor(element) {
    this.element = element;
    this.fund = Number(element.dataset.fund);
    this.document = Number(element.dataset.document);
    this.queue = element.dataset.queue;
    this.name = this.part("name").textContent;
    this.rows = [...element.querySelectorAll(".taxonomy")].map((row) => new Row(row));
    this.row = this.rowOf(Number(element.dataset.opensOn));
    for (const row of this.rows) {
      row.element.addEventListener("focusin", () => this.#draw(row));
      row.element.addEventListener("click", ({ target }) => {
        if (target.matches("input")) row.pick(target.value);
        this.#draw(row);
      });
    }
  }

  part(name) {
    return this.element.querySelector(`[data-${name}]`);
  }

  rowOf(taxonomy) {
    return this.rows.find((row) => row.taxonomy === taxonomy);
  }

  focus(row = this.row) {
    row?.element.focus({ preventScroll: true });
    row?.element.scrollIntoView({ block: "nearest" });
    this.#draw(row);
  }

  move(steps) {
    this.focus(this.rows.at((this.rows.indexOf(this.row) + steps) % this.rows.length));
  }

  /** Choose a class, and go on to the next taxonomy that has none. */
  pick(key) {
    if (!this.row?.classOf(key)) return;
    const hadNone = !this.row.chosen;
    this.row.pick(key);
    const at = this.rows.indexOf(this.row);
    const around = [...this.rows.slice(at), ...this.rows.slice(0, at)];
    this.focus(hadNone ? around.find((row) => !row.chosen) : this.row);
  }

  pickNumber(number) {
    this.pick(this.row?.radios.find((radio) => radio.nextSibling.textContent === number)?.value);
  }

  leave() {
    this.row?.leave();
    this.focus();
  }

  answers(rows = this.rows) {
    return rows
      .filter((row) => row.willSave)
      .map((row) => ({
        fund: this.fund,
        taxonomy: row.taxonomy,
        category: row.chosen.key,
        revision: row.revision,
        suggested: row.element.dataset.suggested,
      }));
  }

  /** The taxonomies in doubt that have no class. */
  get unanswered() {
    const doubts = this.element.dataset.doubts.split(" ").map(Number);
    return this.rows.filter((row) => doubts.includes(row.taxonomy) && !row.chosen);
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
    return { document: this.document, rows };
  }

  /** Pick again what was picked before, and mark every label that has changed since. */
  restore({ document, rows }) {
    if (document !== this.document) this.part("new-text").hidden = false;
    for (const before of rows.toReversed()) {
      const row = this.rowOf(before.taxonomy);
      if (!row) continue;
      const changed = row.revision !== before.revision && row.label !== before.label;
      if (changed) (this.row = row).markChanged(before);
      if (changed && row.label) continue;
      if (before.left) row.leave();
      else if (row.classOf(before.picked)) row.pick(before.picked);
    }
  }

  showHolder(name) {
    this.part("held").hidden = !name;
    this.part("holder").textContent = name ?? "";
  }

  /** Light up, among the similar funds' labels, those of the taxonomy that has the focus. */
  drawSimilar() {
    for (const badge of this.element.querySelectorAll("[data-of]")) {
      badge.classList.toggle("info", Number(badge.dataset.of) === this.row?.taxonomy);
    }
  }

  #draw(focused) {
    this.row = focused;
    for (const row of this.rows) {
      row.element.classList.toggle("focused", row === focused);
      row.draw();
    }
    for (const word of this.element.querySelectorAll("[data-evidence]")) {
      const strength = JSON.parse(word.dataset.evidence)[focused?.taxonomy];
      word.classList.toggle("lit", Boolean(strength));
      word.style.setProperty("--strength", strength ?? 0);
    }
    const saving = this.answers().length;
    this.part("confirm-text").textContent = saving ? `Confirm ${saving}` : "Next";
    this.part("legend").textContent = focused?.element.dataset.legendText ?? "";
    const category = focused?.chosen ?? focused?.classOf(focused.element.dataset.suggested);
    this.part("definition").textContent = category?.definition ? `${category.name}: ${category.definition}` : "";
    this.drawSimilar();
  }
}
