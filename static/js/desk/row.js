// One taxonomy of the fund on the screen: whether it is asked, and what is chosen in it.

import { copyOf } from "./requests.js";

export const UNSTATED = "UNSTATED";
const NONE = "(none)";
const JOIN = ";";
/** The keys that pick a class. After the digits come the letters that the desk has no other use for. */
export const CLASS_KEYS = [..."123456789bhilmqtyz"];
/** The answers that go with no other, even where a fund may have several classes. */
const ALONE = [UNSTATED, NONE];

export const pathOf = ({ above = [], name }) => [...above, name].join(" › ");

function make(tag, className, ...content) {
  const element = Object.assign(document.createElement(tag), { className });
  element.append(...content);
  return element;
}

export class Row {
  /** Whether the analyst picked a class here, as opposed to finding it selected. */
  picked = false;
  left = false;
  /** "asked". Or, by an answer that it depends on: "waits" for it, "undecidable" if unstated, or "ruled out". */
  standing = "asked";
  /** Whether its label goes against an answer that it depends on, which the analyst has given or confirmed. */
  clears = false;
  /** Whether its category is cleared, because the analyst has picked a class that goes against it. */
  dropsLabel = false;
  /** The keys of the categories that fit the other classes, where it has a category table. */
  choices = null;
  pickedAt = 0;
  static #picks = 0;

  /** `fund` is how the fund stands in the taxonomy, as `Row.for_script` has it. */
  constructor(taxonomy, { options, flags, opinions, remark, settled, disputed, ...fund }) {
    Object.assign(this, taxonomy, fund);
    const element = (this.element = copyOf("row"));
    element.role = this.multiple ? "group" : "radiogroup";
    element.ariaLabel = element.querySelector("h3").textContent = this.name;
    element.toggleAttribute("data-settled", settled);
    if (!disputed) element.querySelector("[data-disputed]").remove();
    for (const [key, name, note, checked] of options) this.#addOption(key, name, note).checked = checked;
    this.stored = { label: this.source === "rule" ? "" : this.label, status: this.status, options, asks: this.asks };
    this.guess = this.label ? undefined : this.chosen?.key;
    element.append((this.notes = make("div", "notes")), ...flags.map((flag) => make("p", "flag", flag)));
    for (const [source, name, quote] of opinions) {
      element.append(make("small", "opinion", make("strong", "", `${source}:`), ` ${name} `, quote && make("q", "", quote)));
    }
    if (remark) element.append((this.remark = make("small", "", remark)));
  }

  get inputs() {
    return [...this.element.querySelectorAll("input")];
  }

  get chosen() {
    const keys = this.inputs.filter((input) => input.checked).map((input) => input.value);
    return this.classOf(keys.sort().join(JOIN));
  }

  get isShown() {
    return !this.element.hidden;
  }

  get isOpen() {
    return this.standing === "asked" && !this.chosen;
  }

  /** The key to save, "" to clear the label, or nothing. A label is only saved again if picked or in doubt. */
  get answer() {
    if (this.standing !== "asked") return this.clears ? "" : undefined;
    const key = !this.label || this.picked || this.asks ? this.chosen?.key : undefined;
    return key ?? (this.dropsLabel ? "" : undefined);
  }

  get needsReason() {
    return this.released && ![undefined, this.label].includes(this.answer);
  }

  get #isUnstated() {
    return this.standing === "asked" && this.chosen?.key === UNSTATED;
  }

  get #contradicts() {
    const { source, otherwise } = this;
    return this.standing === "ruled out" && source !== "model" && !["", UNSTATED, otherwise].includes(this.label);
  }

  /** A class, or several as one. */
  classOf(key) {
    const parts = (this.multiple && key ? key.split(JOIN) : [key]).map((part) =>
      this.classes.find((category) => category.key === part),
    );
    if (!parts.every(Boolean)) return undefined;
    return parts.length === 1 ? parts[0] : { key, name: parts.map(pathOf).join("; ") };
  }

  /** Choose a class or, where there may be several, tick or untick it. */
  pick(key) {
    const others = this.multiple && !ALONE.includes(key) ? (this.chosen?.key.split(JOIN) ?? []) : [];
    const kept = others.filter((other) => other !== key && !ALONE.includes(other));
    this.choose((others.includes(key) ? kept : [...kept, key]).join(JOIN) || NONE);
  }

  choose(answer) {
    this.#check(answer);
    this.picked = true;
    this.pickedAt = ++Row.#picks;
    this.left = false;
  }

  leave() {
    this.#check(this.label);
    this.picked = false;
    this.left = true;
    this.asks = false;
  }

  /** Show what the rules and the category table make of the answers on the screen. */
  showEffect({ key, applies, follows, isLabel, isPerson, notes, choices, dropsLabel }) {
    // The box under the questions may show the same sentence already.
    const quoted = (quote) => (!quote || this.passages.some(({ text }) => text === quote) ? "" : make("q", "", quote));
    this.notes.replaceChildren(
      ...notes.map(([text, quote, warns]) => make(warns ? "p" : "small", warns ? "flag" : "opinion", `${text} `, quoted(quote))),
    );
    if (this.remark) this.remark.hidden = follows;
    this.dropsLabel = dropsLabel;
    this.choices = choices;
    if (!applies || (this.picked && isPerson && key === this.chosen?.key)) return;
    const label = follows || isLabel ? key : "";
    if (label !== this.label) delete this.element.dataset.settled;
    const wasShown = this.source === "rule" || label === this.stored.label;
    this.asks = this.stored.asks && wasShown && label === this.label && this.asks;
    Object.assign(this, { label, picked: false });
    this.status = follows ? "by a rule" : label || !(this.stored.label || this.source === "rule") ? this.stored.status : "pick one";
    if (choices) this.#offer(key, choices);
    this.#check(key);
  }

  /** Give the keys to the chosen category, and then to those that fit. */
  #offer(chosen, choices) {
    const notes = new Map(this.stored.options.map(([key, , note]) => [key, note]));
    const suggested = [...notes.keys()].filter((key) => choices.includes(key));
    const keys = new Set([chosen, ...suggested, ...(choices.length <= CLASS_KEYS.length ? choices : [])]);
    this.element.querySelector(".options").replaceChildren();
    for (const key of [...keys].filter(Boolean).slice(0, CLASS_KEYS.length)) this.#addOption(key, undefined, notes.get(key));
    if (!this.label && choices.length > CLASS_KEYS.length) this.status = `${choices.length} fit: press / to see them`;
    else if (!this.label) this.status = choices.length ? "pick one of those that fit" : "none fits";
  }

  /** Work out whether it is asked. `rowOf` finds the rows that it depends on, which must be up to date. */
  follow(rowOf, inDoubt, mustBeAnswered) {
    const ruling = this.conditions.map((condition) => [condition, rowOf(condition.taxonomy)]).filter(([, row]) => row);
    const failing = ruling.filter(([condition, row]) => row.#fails(condition)).map(([, row]) => row);
    const waits = ruling.some(([, row]) => row.standing === "waits" || row.isOpen);
    const undecidable = ruling.some(([, row]) => row.standing === "undecidable" || row.#isUnstated);
    const isWanted = this.label || this.picked || (inDoubt && (mustBeAnswered || !undecidable));
    const unlessWanted = undecidable ? "undecidable" : waits ? "waits" : "asked";
    this.standing = failing.length ? "ruled out" : isWanted ? "asked" : unlessWanted;
    this.ruledBy = failing[0];
    const isMeant = this.asks || failing.some((row) => row.answer !== undefined);
    this.clears = this.#contradicts && isMeant && !this.left;
    this.element.hidden = this.standing !== "asked" && !this.#contradicts;
  }

  markChanged({ picked }) {
    const mark = Object.assign(this.element.querySelector("[data-changed]"), { hidden: false });
    if (this.classOf(picked)) mark.append(`; you picked ${this.classOf(picked).name}`);
    delete this.element.dataset.settled;
  }

  draw() {
    const isDecided = Boolean(this.label) || this.status === "by a rule";
    const basis = this.element.querySelector("[data-basis]");
    basis.textContent = this.basis;
    basis.hidden = !this.basis || isDecided;
    const state = this.element.querySelector("[data-state]");
    const saves = this.answer !== undefined;
    const verb = this.answer === "" ? "cleared" : !this.label ? "saved" : this.chosen?.key === this.label ? "confirmed" : "changed";
    state.textContent = saves ? `will be ${verb}` : this.status;
    this.element.dataset.status = saves ? "saving" : this.label ? "labelled" : "open";
    if (this.standing !== "ruled out") return;
    state.textContent = `The answer for ${this.ruledBy.name} rules this question out${saves ? ", so its label will be cleared" : ""}`;
    this.element.dataset.status = "contradicts";
  }

  #fails({ failsOn, failsIfRuledOut }) {
    if (this.standing === "ruled out") return failsIfRuledOut;
    const keys = this.standing === "asked" && this.chosen?.key.split(JOIN);
    return Boolean(keys) && keys.every((key) => key === NONE || failsOn.includes(key));
  }

  #check(answer) {
    const keys = !answer ? [] : this.multiple ? answer.split(JOIN) : [answer];
    for (const key of keys) if (!this.inputs.some((input) => input.value === key)) this.#addOption(key);
    for (const input of this.inputs) input.checked = keys.includes(input.value);
  }

  #addOption(key, name = this.classOf(key).name, note = "") {
    const option = copyOf("option");
    const [input, shortcut, shownName, shownNote] = option.children;
    Object.assign(input, { type: this.multiple ? "checkbox" : "radio", name: `t${this.taxonomy}`, value: key });
    const place = this.inputs.filter(({ value }) => value !== UNSTATED).length;
    shortcut.textContent = key === UNSTATED ? 0 : CLASS_KEYS[place]?.toUpperCase();
    shownName.textContent = name;
    Object.assign(shownNote, { textContent: note, hidden: !note });
    option.title = pathOf(this.classOf(key));
    this.element.querySelector(".options").append(option);
    return input;
  }
}
