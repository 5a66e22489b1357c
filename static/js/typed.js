// Restores what someone typed into a form after an error, an expired session or the reload at the
// end of a job. The text is kept in this tab only. A form with data-forgets is left alone.

const KEY = `typed ${location.pathname}`;
const NEVER_KEPT = "[type=password], [type=file], [type=hidden], [type=submit], button, fieldset, output";

const forms = () => [...document.querySelectorAll("main form:not([data-forgets])")];
const isTicked = (field) => ["checkbox", "radio"].includes(field.type);
const edited = new Set();
let submitted;

// The rows of a table have similar forms, so a form is identified by its address and by its place
// among the forms with that address.
function nameOf(form) {
  const address = (other) => ["action", "hx-post", "hx-get"].map((a) => other.getAttribute(a)).join();
  return `${address(form)} ${forms().filter((other) => address(other) === address(form)).indexOf(form)}`;
}

function fieldsOf(form) {
  const fields = [...form.elements].filter((field) => field.name && !field.matches(NEVER_KEPT));
  return fields.map((field) => [isTicked(field) ? `${field.name}=${field.value}` : field.name, field]);
}

function remember() {
  const typed = forms().map((form) => ({
    form: nameOf(form),
    wasSent: form === submitted,
    fields: fieldsOf(form)
      .filter(([, field]) => edited.has(field) && !field.multiple)
      .map(([name, field]) => [name, isTicked(field) ? field.checked : field.value, field === document.activeElement]),
  }));
  const kept = typed.filter(({ fields }) => fields.length);
  if (kept.length) sessionStorage.setItem(KEY, JSON.stringify({ at: Date.now(), kept, wasPosted: Boolean(submitted) }));
}

function restore() {
  const { at, kept, wasPosted } = JSON.parse(sessionStorage.getItem(KEY)) ?? {};
  sessionStorage.removeItem(KEY);
  if (!kept || Date.now() - at > 3600_000) return;
  const signedInAgain = document.referrer.startsWith(new URL(document.body.dataset.signIn, location).href);
  const refused = document.querySelector("main > .notice.error");
  const reloaded = performance.getEntriesByType("navigation")[0]?.type === "reload";
  if (!(signedInAgain || reloaded || wasPosted)) return;
  for (const { form: name, wasSent, fields } of kept) {
    const form = forms().find((other) => nameOf(other) === name);
    if (!form || (wasSent && !refused && !signedInAgain)) continue;
    const present = new Map(fieldsOf(form));
    for (const [key, value, hadFocus] of fields) {
      const field = present.get(key);
      if (!field) continue;
      field[isTicked(field) ? "checked" : "value"] = value;
      edited.add(field);
      field.closest("details")?.setAttribute("open", "");
      if (hadFocus) field.focus();
    }
  }
}

document.addEventListener("input", ({ target }) => {
  if (!target.closest("[data-autosubmit]")) edited.add(target);
});
// Once the server has accepted a form that htmx sent, its saved text is no longer needed.
document.addEventListener("htmx:beforeOnLoad", ({ detail: { xhr, elt, requestConfig } }) => {
  if (xhr.status >= 400 || requestConfig.verb === "get") return;
  for (const field of elt.closest("form")?.elements ?? []) edited.delete(field);
});
addEventListener("submit", (event) => {
  if (!event.defaultPrevented && event.target.method === "post") submitted = event.target;
});
addEventListener("pagehide", remember);
restore();
