// The funds that this desk holds: the one on the screen, and the next few, which are already loaded.

import { Card } from "./card.js";
import { copyOf, parse, request, tab } from "./requests.js";

const RENEW_EVERY = 60_000;
/** Each load brings twice as many as the last, up to this, so that a short visit holds few. */
const LARGEST_HAND = 10;

export class Hand {
  /** The card on the screen. There is none while one loads, or when the queue is empty. */
  card;
  #ahead = [];
  #loading = Promise.resolve();
  #dealing;
  #turn = 0;

  constructor(desk, { queue, taxonomy, outbox }) {
    Object.assign(this, { desk, queue, taxonomy, outbox });
    setInterval(() => this.#renew().catch(() => {}), RENEW_EVERY);
  }

  /** Free the funds for others. The one on the screen is kept if the analyst is `comingBack`. */
  release({ comingBack }) {
    const release = this.#funds.filter((fund) => !comingBack || fund !== this.card?.fund);
    request("hold/", { tab, release }).catch(() => {});
  }

  // While a computer sleeps, its funds may go to someone else.
  async #renew() {
    const holders = JSON.parse(await request("hold/", { tab, keep: this.#funds }));
    this.forget(Object.keys(holders).map(Number));
    this.card?.showHolder(holders[this.card.fund]);
  }

  next() {
    return (this.#dealing = this.#next());
  }

  async #next() {
    this.card = undefined;
    this.desk.inert = true;
    if (!this.#ahead.length) await this.#loading;
    if (this.#ahead.length) return this.#show(this.#ahead.shift());
    await this.outbox.settled;
    try {
      const [first] = await this.#deal(1);
      this.#show(first);
    } catch (failure) {
      const notice = copyOf("unreachable");
      notice.querySelector("[data-reason]").textContent = failure.message;
      this.#show(notice);
    }
  }

  /** Show a given fund, as it is now. The one on the screen comes back after it. */
  async open({ fund, queue = this.queue, taxonomy }, seen) {
    await this.#dealing;
    const html = await request("deal/", { tab, queue, fund, taxonomy: this.taxonomy });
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

  get #funds() {
    return [this.card, ...this.#ahead].filter(Boolean).map((card) => card.fund);
  }

  #show(shown) {
    this.card = shown instanceof Card ? shown : undefined;
    this.desk.replaceChildren(this.card?.element ?? shown);
    this.desk.inert = false;
    if (!this.card) return;
    scrollTo(0, 0);
    this.card.focus();
    this.card.element.dispatchEvent(new Event("desk:shown", { bubbles: true }));
    this.#loading = this.#loading.then(() => this.#loadAhead());
    this.#loadSimilar(this.card);
  }

  // If this fails, `next` tries again and says what is wrong.
  async #loadAhead() {
    if (this.#ahead.length) return;
    const cards = await this.#deal(Math.min(this.#turn || 1, LARGEST_HAND)).catch(() => []);
    this.#ahead.push(...cards.filter((card) => card instanceof Card && !this.#holding.includes(card.fund)));
  }

  get #holding() {
    return [...new Set([...this.#funds, ...this.outbox.funds])].slice(0, 500);
  }

  async #deal(count) {
    const { queue, taxonomy } = this;
    const html = await request("deal/", { tab, queue, taxonomy, holding: this.#holding, turn: this.#turn, count });
    const cards = this.#cardsFrom(html);
    this.#turn += cards.length;
    return cards;
  }

  #cardsFrom(html) {
    return [...parse(html).children].map((element) => (element.matches(".fund-card") ? new Card(element) : element));
  }

  // Only once the card is shown, so that it knows of the decision just before.
  async #loadSimilar(card) {
    if ("blind" in card.element.dataset) return;
    await this.outbox.settled;
    if (card !== this.card) return;
    const html = await request(`similar/${card.fund}/`).catch(() => "");
    card.part("similar").replaceChildren(parse(html));
    card.drawSimilar();
  }
}
