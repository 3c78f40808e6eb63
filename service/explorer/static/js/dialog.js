// A question over the page, for a step that should be seen before it is taken.

import { el } from "./dom.js";
import { feedbackArea, onSubmit } from "./widgets.js";

/**
 * The button `confirm` runs `action(feedback)`; a failure shows in the dialog, and success closes it.
 * Without `confirm`, the dialog only shows its content.
 */
export function ask({ title, content, confirm, action, feedback = feedbackArea() }) {
  const close = () => dialog.close();
  const form = el(
    "form.stack",
    el("h2", title),
    content,
    feedback,
    el(
      "div.row",
      confirm && el("button.button.primary", { type: "submit" }, confirm),
      el("button.button", { type: "button", onclick: close }, "Close"),
    ),
  );
  const dialog = el("dialog.wide", { "aria-label": title, onclose: () => dialog.remove() }, form);
  onSubmit(form, feedback, () => action(feedback).then(close));
  addEventListener("hashchange", close, { once: true });
  document.body.append(dialog);
  dialog.showModal();
}
