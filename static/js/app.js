// The behaviour that every page shares: toasts, a message when a request fails, and the attributes
// data-confirm and data-autosubmit, which replace inline event handlers.

export const csrfToken = JSON.parse(document.body.getAttribute("hx-headers"))["X-CSRFToken"];

export function toast(text, level = "info") {
  const toasts = document.getElementById("toasts");
  if ([...toasts.children].some((shown) => shown.textContent === text)) return;
  const notice = Object.assign(document.createElement("p"), {
    className: `notice ${level}`,
    textContent: text,
  });
  toasts.append(notice);
  setTimeout(() => notice.remove(), level === "error" ? 10000 : 4000);
}

/** Go to the sign-in page, which returns to this page afterwards. */
export function signInAgain() {
  const next = new URLSearchParams({ next: location.pathname + location.search });
  location.assign(`${document.body.dataset.signIn}?${next}`);
}

document.addEventListener("htmx:responseError", ({ detail: { xhr } }) => {
  if (xhr.status === 401) return signInAgain();
  const explained = xhr.getResponseHeader("Content-Type")?.includes("json");
  const reason = explained && JSON.parse(xhr.responseText).detail;
  toast(reason || `The server answered ${xhr.status}. Reload the page and try again.`, "error");
});

document.addEventListener("htmx:sendError", () => toast("The server does not answer.", "error"));

// A form with data-confirm="Sure?" asks that question before it is submitted.
document.addEventListener("submit", (event) => {
  const question = event.submitter?.dataset.confirm ?? event.target.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
});

// A form or a single control with data-autosubmit submits the form whenever it changes.
document.addEventListener("change", ({ target }) => {
  if (target.closest("[data-autosubmit]")) target.form?.requestSubmit();
});
