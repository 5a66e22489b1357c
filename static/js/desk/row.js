// One taxonomy of the fund on the screen: whether it is asked, and what is chosen in it.

import { copyOf } from "./requests.js";

export const UNSTATED = "UNSTATED";
const NONE = "(none)";
const JOIN = ";";
/** The answers that go with no other, even where a fund may have several classes. */
const ALONE = [UNSTATED, NONE];

export const pathOf = ({ above = [], name }) => [...above, name].join(" › ");

export class Row {
  /** Whether the analyst picked a class here, as opposed to finding it selected. */
  picked = false;
  left = false;
  /** "asked", "waits" for a ruling answer, or "ruled out" by one. */
  standing = "asked";
  /** Whether its label goes against a ruling answer that the analyst has given or stands by. */
  clears = false;

  constructor(element) {
    const { taxonomy, revision, label, classes, conditions } = element.dataset;
    Object.assign(this, { element, label, taxonomy: Number(taxonomy), revision: Number(revision) });
    this.name = element.getAttribute("aria-label");
    this.multiple = element.role === "group";
    this.classes = JSON.parse(classes);
    this.conditions = JSON.parse(conditions || "[]");
    for (const input of this.inputs) input.parentElement.title = pathOf(this.classOf(input.value));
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
    return !this.label || this.picked || this.#asks ? this.chosen?.key : undefined;
  }

  get needsReason() {
    return "needsReason" in this.element.dataset && ![undefined, this.label].includes(this.answer);
  }

  get #asks() {
    return "asks" in this.element.dataset;
  }

  get #contradicts() {
    const { source, otherwise } = this.element.dataset;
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
    this.left = false;
  }

  leave() {
    this.#check(this.label);
    this.picked = false;
    this.left = true;
    delete this.element.dataset.asks;
  }

  /** `rowOf` finds the ruling rows, which have followed their own conditions already. */
  follow(rowOf, inDoubt) {
    const ruling = this.conditions.map((condition) => [condition, rowOf(condition.taxonomy)]).filter(([, row]) => row);
    const failing = ruling.filter(([condition, row]) => row.#fails(condition)).map(([, row]) => row);
    const waits = ruling.some(([, row]) => row.standing === "waits" || row.isOpen);
    const isWanted = this.label || this.picked || inDoubt;
    this.standing = failing.length ? "ruled out" : waits && !isWanted ? "waits" : "asked";
    this.ruledBy = failing[0];
    const isMeant = this.#asks || failing.some((row) => row.answer !== undefined);
    this.clears = this.#contradicts && isMeant && !this.left;
    this.element.hidden = this.standing !== "asked" && !this.#contradicts;
  }

  markChanged({ picked }) {
    const mark = Object.assign(this.element.querySelector("[data-changed]"), { hidden: false });
    if (this.classOf(picked)) mark.append(`; you picked ${this.classOf(picked).name}`);
    delete this.element.dataset.settled;
  }

  draw() {
    const state = this.element.querySelector("[data-state]");
    const saves = this.answer !== undefined;
    const verb = !this.label ? "confirm" : this.chosen?.key === this.label ? "keep" : "change";
    state.textContent = saves ? `will ${verb}` : state.dataset.atRest;
    this.element.dataset.status = saves ? "saving" : this.label ? "labelled" : "open";
    if (this.standing !== "ruled out") return;
    state.textContent = `does not go with its ${this.ruledBy.name}${saves ? ": will clear" : ""}`;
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

  #addOption(key) {
    const option = copyOf("option");
    const [input, number, name] = option.children;
    Object.assign(input, { type: this.multiple ? "checkbox" : "radio", name: `t${this.taxonomy}`, value: key });
    number.textContent = key === UNSTATED ? 0 : this.inputs.filter(({ value }) => value !== UNSTATED).length + 1;
    name.textContent = this.classOf(key).name;
    option.title = pathOf(this.classOf(key));
    this.element.querySelector(".options").append(option);
  }
}
