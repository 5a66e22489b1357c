// The review desk: what each key and button does.

import { toast } from "../app.js";
import { bindKeys, clicking } from "../keys.js";
import { askAboutTwins, askForClass, askForComment, askForFacts } from "./dialogs.js";
import { ClaimedCards } from "./claimed_cards.js";
import { Outbox } from "./outbox.js";
import { leavePlace, takePlace } from "./place.js";
import { progressText } from "./progress.js";
import { request, tab } from "./requests.js";
import { CLASS_KEYS, UNSTATED } from "./row.js";

const desk = document.getElementById("desk");
const undoButton = document.getElementById("undo");
const { queue, user } = desk.dataset;
const fund = Number(desk.dataset.fund) || undefined;
const taxonomy = Number(desk.dataset.taxonomy) || undefined;

const place = await takePlace(user);
const { history, unsaved } = place;
const outbox = new Outbox({ user, reopen, onChange: drawProgress });
const cards = new ClaimedCards(desk, { queue, taxonomy: fund ? undefined : taxonomy, outbox, unsaved });
const scope = new URLSearchParams({ queue, taxonomy: cards.taxonomy ?? "" });
const openedAt = Date.now();
let waitingAtStart;
let undoing = Promise.resolve();
let toDetails = false;

function drawProgress() {
  const sinceOpening = history.filter(({ at }) => at >= openedAt);
  document.getElementById("tally").textContent = progressText(sinceOpening, waitingAtStart);
  undoButton.disabled = !history.length;
}

function send(card, action, { answers = [], comment = "", reason = "" } = {}) {
  const { fund, queue, document, row } = card;
  const save = { action, queue, fund, document, answers, comment, reason, taxonomy: row?.taxonomy };
  history.push(outbox.add(card.name, save, card.seen));
  cards.forget(answers.map((answer) => answer.fund));
  drawProgress();
}

async function finish(card, action, fields = {}) {
  const saved = (fields.answers ?? []).map(({ taxonomy }) => card.rowOf(taxonomy));
  const released = saved.find((row) => row.needsReason);
  if (released && !fields.reason) {
    fields.reason = await askForComment(`This changes the ${released.name} that clients have received. Please give a reason.`, { required: true, draft: card.reason });
    if (!fields.reason) return undefined;
  }
  send(card, action, { reason: card.reason, ...fields });
  return cards.next();
}

/** Resolves with whether the work succeeded, having said why if it did not. */
async function attempt(work) {
  try {
    await work();
    return true;
  } catch (failure) {
    toast(failure.message, "error");
    return false;
  }
}

async function reopen(entry) {
  const opened = await attempt(() => cards.open(entry.save, entry.seen));
  const step = history.findIndex(({ save }) => save.token === entry.save.token);
  if (opened && step >= 0) history.splice(step, 1);
  if (opened) cards.card.reason = entry.save.reason;
  if (opened && entry.save.comment) actions[entry.save.action](cards.card, entry.save.comment);
  drawProgress();
  return opened;
}

/** Each press takes back one more step, however soon it follows the last. */
function undo() {
  const entry = history.pop();
  drawProgress();
  undoing = undoing.then(() => takeBack(entry));
}

async function takeBack(entry) {
  desk.inert = true;
  try {
    const holder = await outbox.undo(entry);
    toast(`Undone: ${entry.name}${holder ? `. ${holder} has this fund open now, so it is not shown to you.` : ""}`);
    if (!holder && (await attempt(() => cards.open(entry.save, entry.seen)))) {
      Object.assign(cards.card, { draft: entry.save.comment, reason: entry.save.reason });
    }
  } catch (failure) {
    if (!failure.refused) history.push(entry);
    history.sort((a, b) => a.at - b.at);
    toast(`Not undone. ${failure.message}`, "error");
  }
  desk.inert = false;
  cards.card?.focus();
  drawProgress();
}

const actions = {
  skip: (card) => finish(card, "skip"),
  notSaid: (card) => card.pick(UNSTATED),
  leave: (card) => card.leave(),
  useSelection: (card) => card.passages.useSelection(),
  removePassage: (card) => card.passages.remove(),
  switchView: (card) => card.documents.switchView(),
  reload: () => cards.next(),

  async confirm(card) {
    if (card.effectsDue) {
      desk.inert = true;
      await card.effectsDue;
      desk.inert = false;
    }
    const [blank] = card.queue === "expert" ? card.unanswered : [];
    if (blank) toast(`The question on ${card.name} stays open, because ${blank.name} has no answer.`, "warning");
    finish(card, "confirm", { answers: card.answers() });
  },

  async explain(card) {
    const reason = await askForComment("What is the reason for your answers?", { required: true, draft: card.reason });
    if (reason) finish(card, "confirm", { answers: card.answers(), reason });
  },

  async search(card) {
    if (card.row) card.pick(await askForClass(card.row));
  },

  async twins(card) {
    const theirs = await askAboutTwins(card);
    if (theirs) finish(card, "confirm", { answers: [...card.answers(), ...theirs] });
  },

  async comment(card, draft = card.draft) {
    const comment = await askForComment("Comment on this fund", { required: true, draft });
    if (!comment) return;
    send(card, "comment", { comment });
    card.draft = "";
    const shown = Object.assign(document.createElement("p"), { className: "card" });
    shown.textContent = `You: ${comment}`;
    card.part("comments")?.append(shown);
  },

  async refer(card, draft = card.draft) {
    const question = `What should the expert look at${card.row ? ` in ${card.row.name}` : ""}?`;
    const comment = await askForComment(question, { required: false, draft });
    const answers = card.answers(card.rows.filter((row) => row.picked || row.clears));
    if (comment !== undefined) finish(card, "refer", { answers, comment });
  },

  correctFacts: (card) =>
    attempt(async () => {
      const token = await askForFacts(card.fund);
      if (!token) return;
      const save = { token, action: "facts", fund: card.fund, queue: card.queue, taxonomy: card.row?.taxonomy };
      history.push({ name: `the corrected facts of ${card.name}`, seen: card.seen, at: Date.now(), save });
      drawProgress();
      toast("The facts are saved. Press U to undo.", "success");
      // Rules may give the fund other classes now, so its card is loaded again.
      await cards.open(save, card.seen);
    }),

  async bringBack() {
    if (await attempt(() => request("bring-back/", { queue }))) cards.next();
  },
};

desk.addEventListener("click", ({ target }) => {
  toDetails = target.matches("[data-details]");
  const control = target.closest("[data-do]");
  if (!control || desk.inert) return;
  // So that Enter goes on to confirm, and does not press this button again.
  cards.card?.focus();
  actions[control.dataset.do](cards.card);
});
undoButton.addEventListener("click", undo);
document.getElementById("show-keys").addEventListener("click", () => {
  cards.card?.focus();
  document.getElementById("keys").showModal();
});

const move = (steps) => () => cards.card?.move(steps);
const scroll = (direction) => cards.card?.documents.scrollByPage(direction);
bindKeys({
  ...clicking("Enter", ..."/0nxwsceadurpfv?"),
  ...Object.fromEntries(CLASS_KEYS.map((key) => [key, () => cards.card?.pickByKey(key)])),
  ArrowDown: move(1),
  ArrowUp: move(-1),
  PageDown: () => scroll(1),
  PageUp: () => scroll(-1),
  " ": ({ shiftKey }) => scroll(shiftKey ? -1 : 1),
  j: move(1),
  k: move(-1),
  ",": () => cards.card?.passages.step(-1),
  ".": () => cards.card?.passages.step(1),
  o: () => cards.card?.documents.showNext(),
});

addEventListener("pagehide", () => {
  const { card } = cards;
  const comingBack = toDetails || card?.hasPicks;
  const open = comingBack && card && { fund: card.fund, queue: card.queue, taxonomy: card.row?.taxonomy };
  leavePlace({ user, tab, history, address: location.search, scope: String(scope), open, seen: card?.seen, unsaved: cards.unsavedPicks });
  cards.release({ comingBack });
});
addEventListener("resize", () => document.querySelector("dialog[open]") || cards.card?.redraw());
// A page that the browser kept in memory has given up its funds.
addEventListener("pageshow", ({ persisted }) => persisted && location.reload());

const cameBack = fund ? fund === place.open?.fund : place.scope === String(scope);
if (place.open && cameBack) await attempt(() => cards.open(place.open, place.seen));
else if (fund) await attempt(() => cards.open({ fund, taxonomy }));
if (place.open) request("hold/", { tab: place.tab, release: [place.open.fund] }).catch(() => {});
if (!cards.card) await cards.next();
drawProgress();
waitingAtStart = Number(await request(`waiting/?${scope}`).catch(() => 0));
drawProgress();
