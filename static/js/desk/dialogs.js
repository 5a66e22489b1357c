// The desk's dialogs. Each resolves with the answer, or with nothing if it was cancelled.

import { parse, request } from "./requests.js";
import { pathOf } from "./row.js";

// A dialog's own "close" event comes a frame late, by when a quick typist has pressed Enter again.
function ask(dialog) {
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.answer = (value) => {
      dialog.close();
      resolve(value);
    };
    dialog.onsubmit = (event) => {
      event.preventDefault();
      dialog.answer(event.submitter.value);
    };
    dialog.onclose = () => dialog.open || resolve();
  });
}

const plain = (text) => text.normalize("NFD").replace(/\p{Diacritic}/gu, "").toLowerCase();

/** Classes whose path or code has all the typed words, those that start with them first. */
function matching(classes, typed) {
  const words = plain(typed).split(/\s+/).filter(Boolean);
  const starts = ({ name }) => plain(name).startsWith(words.join(" "));
  return classes
    .filter((category) => words.every((word) => plain(`${pathOf(category)} ${category.code}`).includes(word)))
    .sort((a, b) => starts(b) - starts(a));
}

export function askForClass(row) {
  const [dialog, title, input, list] = ["", "-title", "-text", "-list"].map((part) =>
    document.getElementById(`picker${part}`),
  );
  let found, at;

  function option(category, place) {
    const item = Object.assign(document.createElement("li"), { id: `class-${place}`, role: "option" });
    const definition = Object.assign(document.createElement("small"), { textContent: category.definition });
    const above = Object.assign(document.createElement("span"), { className: "soft" });
    above.append(...category.above.map((name) => `${name} › `));
    item.append(above, category.name, definition);
    item.onclick = () => dialog.answer(category.key);
    return item;
  }

  function select(place) {
    at = (place + found.length) % found.length;
    [...list.children].forEach((item, i) => item.setAttribute("aria-selected", i === at));
    input.setAttribute("aria-activedescendant", list.children[at]?.id ?? "");
    list.children[at]?.scrollIntoView({ block: "nearest" });
  }

  input.oninput = () => {
    // Where a category table leaves a choice, the other categories come only once they are typed.
    const fits = ({ key }) => !row.choices?.length || row.choices.includes(key);
    const matches = matching(row.classes, input.value);
    found = [...matches.filter(fits), ...(input.value.trim() ? matches.filter((each) => !fits(each)) : [])];
    list.replaceChildren(...found.map(option));
    select(0);
  };
  input.onkeydown = (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) select(at + step);
    else if (event.key === "Enter" && found[at]) dialog.answer(found[at].key);
    else return;
    event.preventDefault();
  };
  title.textContent = row.name;
  input.value = "";
  input.oninput();
  return ask(dialog);
}

export function sendOnEnter(text) {
  text.onkeydown = (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    text.form.requestSubmit(text.form.querySelector(".primary"));
  };
}

export async function askForComment(question, { required, draft = "" }) {
  const text = Object.assign(document.getElementById("comment-text"), { required, value: draft });
  document.getElementById("comment-title").textContent = question;
  sendOnEnter(text);
  return (await ask(document.getElementById("comment"))) ? text.value : undefined;
}

/** Resolves, once the facts are saved, with the token that undoes that. The server draws the form and its errors. */
export async function askForFacts(fund) {
  const dialog = document.getElementById("facts");
  const address = `facts/${fund}/`;

  function show(html) {
    dialog.replaceChildren(parse(html));
    dialog.querySelector("[data-cancel]").onclick = () => dialog.close();
    dialog.querySelector("[aria-invalid]")?.focus();
  }

  show(await request(address));
  const saved = ask(dialog);
  dialog.onsubmit = async (event) => {
    event.preventDefault();
    try {
      const answer = await request(address, new URLSearchParams(new FormData(event.target)));
      if (answer.startsWith("{")) dialog.answer(JSON.parse(answer).token);
      else show(answer);
    } catch (failure) {
      Object.assign(dialog.querySelector("[role=alert]"), { hidden: false, textContent: failure.message });
    }
  };
  return saved;
}

/** Resolves with answers that give the card's classes to the ticked funds, where they have none. */
export async function askAboutTwins(card) {
  const dialog = card.element.querySelector(".twins");
  const rows = card.rows.filter((row) => row.answer);
  dialog.querySelector("[data-decision]").textContent =
    rows.map((row) => `${row.name}: ${row.chosen.name}`).join(" · ") || "nothing, because you have not picked a class on this fund";
  for (const twin of dialog.querySelectorAll(".twin")) {
    for (const warning of twin.querySelectorAll("[data-reads]")) {
      const row = rows.find(({ taxonomy }) => taxonomy === Number(warning.dataset.in));
      warning.hidden = !row || row.chosen.key === warning.dataset.reads;
    }
    twin.querySelector("input").checked = !twin.querySelector("[data-reads]:not([hidden])");
  }
  if (!(await ask(dialog))) return undefined;
  return [...dialog.querySelectorAll("input:checked")].flatMap((twin) => {
    const waiting = JSON.parse(twin.dataset.waiting);
    return rows
      .filter((row) => row.taxonomy in waiting)
      .map(({ taxonomy, chosen }) => ({
        fund: Number(twin.value),
        taxonomy,
        category: chosen.key,
        revision: waiting[taxonomy],
      }));
  });
}
