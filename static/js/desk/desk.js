// The review desk: what each key and button does.

import { toast } from "../app.js";
import { bindKeys, clicking } from "../keys.js";
import { UNSTATED } from "./card.js";
import { askAboutTwins, askForClass, askForComment } from "./dialogs.js";
import { Hand } from "./hand.js";
import { Outbox } from "./outbox.js";
import { request } from "./requests.js";

const desk = document.getElementById("desk");
const undoButton = document.getElementById("undo");
const { queue, user } = desk.dataset;
const fund = Number(desk.dataset.fund) || undefined;
const taxonomy = Number(desk.dataset.taxonomy) || undefined;

const outbox = new Outbox({ user, reopen });
const hand = new Hand(desk, { queue, taxonomy: fund ? undefined : taxonomy, outbox });
const history = [];
let waitingAtStart;

function drawProgress() {
  const done = history.filter(({ save }) => save.action === "confirm").length;
  const total = waitingAtStart >= done ? ` of ${waitingAtStart.toLocaleString("en")}` : "";
  document.getElementById("tally").textContent = done || waitingAtStart ? `${done}${total} done` : "";
  undoButton.disabled = !history.length;
}

function send(card, action, { answers = [], comment = "" } = {}) {
  const { fund, queue, document, row } = card;
  const save = { action, queue, fund, document, answers, comment, taxonomy: row?.taxonomy };
  history.push(outbox.add(card.name, save));
  hand.forget(answers.map((answer) => answer.fund));
  drawProgress();
}

function finish(card, action, fields) {
  send(card, action, fields);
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
  const opened = await attempt(() => hand.open(entry.save));
  if (opened && history.includes(entry)) history.splice(history.indexOf(entry), 1);
  if (opened && entry.save.comment) actions[entry.save.action](hand.card, entry.save.comment);
  drawProgress();
  return opened;
}

async function undo() {
  const entry = history.pop();
  undoButton.disabled = desk.inert = true;
  try {
    await outbox.undo(entry);
    toast(`Undone: ${entry.name}`);
    await attempt(() => hand.open(entry.save));
  } catch (failure) {
    if (!failure.refused) history.push(entry);
    toast(`Not undone. ${failure.message}`, "error");
  }
  desk.inert = false;
  hand.card?.focus();
  drawProgress();
}

const actions = {
  confirm: (card) => finish(card, "confirm", { answers: card.answers() }),
  skip: (card) => finish(card, "skip"),
  notSaid: (card) => card.pick(UNSTATED),
  leave: (card) => card.leave(),
  reload: () => hand.next(),

  async search(card) {
    if (card.row) card.pick(await askForClass(card.row));
  },

  async twins(card) {
    const theirs = await askAboutTwins(card);
    if (theirs) finish(card, "confirm", { answers: [...card.answers(), ...theirs] });
  },

  async comment(card, draft) {
    const comment = await askForComment("Comment on this fund", { required: true, draft });
    if (!comment) return;
    send(card, "comment", { comment });
    const shown = Object.assign(document.createElement("p"), { className: "card" });
    shown.textContent = `You: ${comment}`;
    card.part("comments")?.append(shown);
  },

  async refer(card, draft) {
    const comment = await askForComment("What should the expert look at?", { required: false, draft });
    const answers = card.answers(card.rows.filter((row) => row.picked));
    if (comment !== undefined) finish(card, "refer", { answers, comment });
  },

  async bringBack() {
    if (await attempt(() => request("bring-back/", { queue }))) hand.next();
  },
};

desk.addEventListener("click", ({ target }) => {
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
  ...clicking("Enter", ..."/0nxsceadur?"),
  ...Object.fromEntries([..."123456789"].map((key) => [key, () => hand.card?.pickNumber(key)])),
  ArrowDown: move(1),
  ArrowUp: move(-1),
  j: move(1),
  k: move(-1),
});

if (!fund || !(await attempt(() => hand.open({ fund, taxonomy })))) await hand.next();
const scope = new URLSearchParams({ queue, taxonomy: hand.taxonomy ?? "" });
waitingAtStart = Number(await request(`waiting/?${scope}`).catch(() => 0));
drawProgress();
