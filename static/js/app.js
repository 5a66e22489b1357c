// What every page shares: toasts, failed requests made visible, and two attributes that stand in
// for inline handlers.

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

/** Leads to the sign-in page, and from there back here. */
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

// <form data-confirm="Sure?">
document.addEventListener("submit", (event) => {
  const question = event.submitter?.dataset.confirm ?? event.target.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
});

// <form data-autosubmit>, or the same on one control.
document.addEventListener("change", ({ target }) => {
  if (target.closest("[data-autosubmit]")) target.form?.requestSubmit();
});
