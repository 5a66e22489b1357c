// The funds that this desk holds: the one on the screen, and the next few, which are already loaded.

import { Card } from "./card.js";
import { copyOf, parse, request, tab } from "./requests.js";

const RENEW_EVERY = 60_000;
/** Each load brings twice as many funds as the last, up to this many, so that a short visit claims few. */
const MOST_CARDS = 10;

const keyOf = (card) => `${card.fund}${card.isBlind ? " blind" : ""}`;

export class ClaimedCards {
  /** The card on the screen. There is none while one loads, or when the queue is empty. */
  card;
  #ahead = [];
  #loading = Promise.resolve();
  #advancing;
  #turn = 0;

  /** `unsaved` is what `unsavedPicks` was when the analyst last left the desk. */
  constructor(desk, { queue, taxonomy, outbox, unsaved }) {
    Object.assign(this, { desk, queue, taxonomy, outbox, unsaved });
    setInterval(() => this.#renew().catch(() => {}), RENEW_EVERY);
  }

  /** Free the funds for colleagues. The one on the screen stays claimed if the analyst is `comingBack`. */
  release({ comingBack }) {
    const release = this.#funds.filter((fund) => !comingBack || fund !== this.card?.fund);
    request("hold/", { tab, release }).catch(() => {});
  }

  // Claims expire while a computer sleeps, so a colleague may have taken some of these funds.
  async #renew() {
    const holders = JSON.parse(await request("hold/", { tab, keep: this.#funds }));
    this.forget(Object.keys(holders).map(Number));
    this.card?.showHolder(holders[this.card.fund]);
  }

  next() {
    return (this.#advancing = this.#next());
  }

  async #next() {
    this.card = undefined;
    this.desk.inert = true;
    if (!this.#ahead.length) await this.#loading;
    if (this.#ahead.length) return this.#show(this.#ahead.shift());
    await this.outbox.settled;
    try {
      const [first] = await this.#fetchCards(1);
      this.#show(first);
    } catch (failure) {
      const notice = copyOf("unreachable");
      notice.querySelector("[data-reason]").textContent = failure.message;
      this.#show(notice);
    }
  }

  /** Show a given fund, as it is now. The one on the screen comes back after it. */
  async open({ fund, queue = this.queue, taxonomy }, seen) {
    await this.#advancing;
    const html = await request("cards/", { tab, queue, fund, taxonomy: this.taxonomy });
    const [card] = this.#cardsFrom(html);
    if (this.card) this.#ahead.unshift(this.card);
    this.forget([fund]);
    card.row = card.rowOf(taxonomy) ?? card.row;
    if (seen) card.restore(seen);
    this.#show(card);
  }

  /** Drop loaded cards that no longer show their fund as it is. */
  forget(funds) {
    this.#ahead = this.#ahead.filter((card) => !funds.includes(card.fund));
  }

  /** What was picked and not saved, by card. It is picked again when that card is next shown. */
  get unsavedPicks() {
    const picked = this.#cards.filter((card) => card.hasPicks).map((card) => [keyOf(card), card.seen]);
    return { ...this.unsaved, ...Object.fromEntries(picked) };
  }

  get #cards() {
    return [this.card, ...this.#ahead].filter(Boolean);
  }

  get #funds() {
    return this.#cards.map((card) => card.fund);
  }

  #show(shown) {
    this.card = shown instanceof Card ? shown : undefined;
    this.desk.replaceChildren(this.card?.element ?? shown);
    this.desk.inert = false;
    if (!this.card) return;
    const picks = this.unsaved[keyOf(this.card)];
    delete this.unsaved[keyOf(this.card)];
    if (picks && !this.card.hasPicks) this.card.restore(picks);
    this.card.focus();
    scrollTo(0, 0);
    this.card.element.dispatchEvent(new Event("desk:shown", { bubbles: true }));
    this.#loading = this.#loading.then(() => this.#loadAhead());
    this.#loadSimilar(this.card);
  }

  // If this fails, `next` tries again and says what is wrong.
  async #loadAhead() {
    if (this.#ahead.length) return;
    const cards = await this.#fetchCards(Math.min(this.#turn || 1, MOST_CARDS)).catch(() => []);
    this.#ahead.push(...cards.filter((card) => card instanceof Card && !this.#holding.includes(card.fund)));
  }

  get #holding() {
    return [...new Set([...this.#funds, ...this.outbox.funds])].slice(0, 500);
  }

  async #fetchCards(count) {
    const { queue, taxonomy } = this;
    const html = await request("cards/", { tab, queue, taxonomy, holding: this.#holding, turn: this.#turn, count });
    const cards = this.#cardsFrom(html);
    this.#turn += cards.length;
    return cards;
  }

  #cardsFrom(html) {
    const isNarrowed = Boolean(this.taxonomy);
    return [...parse(html).children].map((element) => (element.matches(".fund-card") ? new Card(element, { isNarrowed }) : element));
  }

  // Loaded only once the card is shown, so that the list includes the decision that was just saved.
  async #loadSimilar(card) {
    if (card.isBlind) return;
    await this.outbox.settled;
    if (card !== this.card) return;
    const html = await request(`similar/${card.fund}/`).catch(() => "");
    card.part("similar").replaceChildren(parse(html));
    card.drawSimilar();
  }
}
