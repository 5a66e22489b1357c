// The review desk: what each key and button does.

import { toast } from "../app.js";
import { bindKeys, clicking } from "../keys.js";
import { askAboutTwins, askForClass, askForComment } from "./dialogs.js";
import { Hand } from "./hand.js";
import { Outbox } from "./outbox.js";
import { leavePlace, takePlace } from "./place.js";
import { request, tab } from "./requests.js";
import { UNSTATED } from "./row.js";

const desk = document.getElementById("desk");
const undoButton = document.getElementById("undo");
const { queue, user } = desk.dataset;
const fund = Number(desk.dataset.fund) || undefined;
const taxonomy = Number(desk.dataset.taxonomy) || undefined;

const outbox = new Outbox({ user, reopen });
const hand = new Hand(desk, { queue, taxonomy: fund ? undefined : taxonomy, outbox });
const place = takePlace(user);
const { history } = place;
const openedAt = Date.now();
let waitingAtStart;
let undoing = Promise.resolve();
let toDetails = false;

function drawProgress() {
  const done = history.filter(({ at, save }) => at >= openedAt && save.action === "confirm").length;
  const total = waitingAtStart >= done ? ` of ${waitingAtStart.toLocaleString("en")}` : "";
  document.getElementById("tally").textContent = done || waitingAtStart ? `${done}${total} done` : "";
  undoButton.disabled = !history.length;
}

function send(card, action, { answers = [], comment = "", reason = "" } = {}) {
  const { fund, queue, document, row } = card;
  const save = { action, queue, fund, document, answers, comment, reason, taxonomy: row?.taxonomy };
  history.push(outbox.add(card.name, save, card.seen));
  hand.forget(answers.map((answer) => answer.fund));
  drawProgress();
}

async function finish(card, action, fields = {}) {
  const saved = (fields.answers ?? []).map(({ taxonomy }) => card.rowOf(taxonomy));
  const released = saved.find((row) => row.needsReason);
  if (released && !fields.reason) {
    fields.reason = await askForComment(`${released.name} has been released. Why does it change?`, { required: true, draft: card.reason });
    if (!fields.reason) return undefined;
  }
  send(card, action, { reason: card.reason, ...fields });
  return hand.next();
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
  const opened = await attempt(() => hand.open(entry.save, entry.seen));
  const step = history.findIndex(({ save }) => save.token === entry.save.token);
  if (opened && step >= 0) history.splice(step, 1);
  if (opened) hand.card.reason = entry.save.reason;
  if (opened && entry.save.comment) actions[entry.save.action](hand.card, entry.save.comment);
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
    toast(`Undone: ${entry.name}${holder ? `. ${holder} has it open now, so it stays there.` : ""}`);
    if (!holder && (await attempt(() => hand.open(entry.save, entry.seen)))) {
      Object.assign(hand.card, { draft: entry.save.comment, reason: entry.save.reason });
    }
  } catch (failure) {
    if (!failure.refused) history.push(entry);
    history.sort((a, b) => a.at - b.at);
    toast(`Not undone. ${failure.message}`, "error");
  }
  desk.inert = false;
  hand.card?.focus();
  drawProgress();
}

const actions = {
  skip: (card) => finish(card, "skip"),
  notSaid: (card) => card.pick(UNSTATED),
  leave: (card) => card.leave(),
  useSelection: (card) => card.passages.useSelection(),
  removePassage: (card) => card.passages.remove(),
  reload: () => hand.next(),

  confirm(card) {
    const [blank] = card.queue === "expert" ? card.unanswered : [];
    if (blank) toast(`The question on ${card.name} stays open, because ${blank.name} has no answer.`, "warning");
    finish(card, "confirm", { answers: card.answers() });
  },

  async explain(card) {
    const reason = await askForComment("Why do you decide so?", { required: true, draft: card.reason });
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

  async bringBack() {
    if (await attempt(() => request("bring-back/", { queue }))) hand.next();
  },
};

desk.addEventListener("click", ({ target }) => {
  toDetails = target.matches("[data-details]");
  const control = target.closest("[data-do]");
  if (!control || desk.inert) return;
  // So that Enter goes on to confirm, and does not press this button again.
  hand.card?.focus();
  actions[control.dataset.do](hand.card);
});
undoButton.addEventListener("click", undo);
document.getElementById("show-keys").addEventListener("click", () => {
  hand.card?.focus();
  document.getElementById("keys").showModal();
});

const move = (steps) => () => hand.card?.move(steps);
bindKeys({
  ...clicking("Enter", ..."/0nxwsceadurp?"),
  ...Object.fromEntries([..."123456789"].map((key) => [key, () => hand.card?.pickNumber(key)])),
  ArrowDown: move(1),
  ArrowUp: move(-1),
  j: move(1),
  k: move(-1),
  ",": () => hand.card?.passages.step(-1),
  ".": () => hand.card?.passages.step(1),
  o: () => hand.card?.passages.showNext(),
});

addEventListener("pagehide", () => {
  const { card } = hand;
  const comingBack = toDetails || card?.rows.some((row) => row.picked || row.left);
  const open = comingBack && card && { fund: card.fund, queue: card.queue, taxonomy: card.row?.taxonomy };
  leavePlace({ user, tab, history, address: location.search, open, seen: card?.seen });
  hand.release({ comingBack });
});
// A page that the browser kept in memory has given up its funds.
addEventListener("pageshow", ({ persisted }) => persisted && location.reload());

const cameBack = place.address === location.search || (fund && fund === place.open?.fund);
if (place.open && cameBack) await attempt(() => hand.open(place.open, place.seen));
else if (fund) await attempt(() => hand.open({ fund, taxonomy }));
if (place.open) request("hold/", { tab: place.tab, release: [place.open.fund] }).catch(() => {});
if (!hand.card) await hand.next();
drawProgress();
const scope = new URLSearchParams({ queue, taxonomy: hand.taxonomy ?? "" });
waitingAtStart = Number(await request(`waiting/?${scope}`).catch(() => 0));
drawProgress();
