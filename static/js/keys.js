// One-key shortcuts. They are ignored while someone types or a dialog is open.

const isTyping = (target) =>
  target.isContentEditable ||
  target.matches("textarea, select, input:not([type=radio], [type=checkbox])");

// Enter and the space bar belong to the link, button or checkbox that has the focus.
const isActivating = (event) =>
  (["Enter", " "].includes(event.key) && event.target.matches("a[href], button, summary")) ||
  (event.key === " " && event.target.matches("[type=checkbox]:focus-visible"));

/**
 * Call `actions[event.key]` when that key is pressed. Letters are matched in lower case.
 * Only the keys that move or scroll repeat while held, so that a stuck key cannot decide a whole queue.
 */
export function bindKeys(actions) {
  document.addEventListener("keydown", (event) => {
    const action = actions[event.key.length === 1 ? event.key.toLowerCase() : event.key];
    const modified = event.ctrlKey || event.metaKey || event.altKey;
    if (!action || modified || event.defaultPrevented || event.isComposing) return;
    if (isTyping(event.target) || isActivating(event)) return;
    if (document.querySelector("dialog[open]")) return;
    event.preventDefault();
    if (!event.repeat || /^(Arrow|Page| $)/.test(event.key)) action(event);
  });
}

/** Return actions that click the first usable control whose `aria-keyshortcuts` names the key. */
export function clicking(...keys) {
  const click = (key) => () =>
    [...document.querySelectorAll(`[aria-keyshortcuts~="${key}" i]:not(:disabled)`)]
      .find((control) => control.checkVisibility())
      ?.click();
  return Object.fromEntries(keys.map((key) => [key, click(key)]));
}
