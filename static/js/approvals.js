// Keyboard shortcuts for the approvals page.

import { sendOnEnter } from "./desk/dialogs.js";
import { bindKeys, clicking } from "./keys.js";

const dialog = document.getElementById("return");
if (dialog) {
  document.querySelector("[data-return]").addEventListener("click", () => dialog.showModal());
  sendOnEnter(dialog.querySelector("textarea"));
}
bindKeys(clicking("Enter", ..."rsau"));
