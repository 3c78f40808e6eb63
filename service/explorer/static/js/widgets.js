// Small parts that every view uses.

import { el, fill } from "./dom.js";
import { inPageTerms } from "./wording.js";

export const badge = (text, tone = "plain") => el(`span.badge.${tone}`, text);

// An option that the page has no control for keeps its name, which the service puts in backticks.
export const worded = (message) =>
  inPageTerms(message)
    .split(/`([^`]+)`/)
    .map((part, index) => (index % 2 ? el("code", part) : part));

export const notice = (text, tone = "info") =>
  el(`p.notice.${tone}`, { role: tone === "bad" ? "alert" : "status" }, worded(text));

/** A notice that stays until it is dismissed, for news of work that may outlive its view. */
export function announce(text, tone) {
  const [area, message] = [document.querySelector("#announcements"), notice(text, tone)];
  const onclick = () => message.remove();
  message.append(el("button.button.small", { type: "button", onclick }, "Dismiss"));
  fill(area, [...area.querySelectorAll(".bad")], message);
}

export const progress = (text) => [el("progress", { "aria-label": text }), el("p.hint", `${text}…`)];

export const empty = (title, text, ...extra) => el("div.empty", el("h2", title), el("p", text), extra);

export const loading = () => el("div.empty.loading", { role: "status" }, el("p", "Loading…"));

export const meter = (fraction) => el("span.meter", el("span", { style: `width: ${100 * fraction}%` }));

/** Rows of `[name, value, explanation]`; a false row is left out. */
export const figures = (rows) =>
  el(
    "dl.figures",
    rows.filter(Boolean).map(([name, value, title]) => el("div", { title }, el("dt", name), el("dd", value))),
  );

/** Options as `[value, text]`. */
export const select = (attributes, options) =>
  el(
    "select",
    attributes,
    options.map(([value, text]) => el("option", { value }, text)),
  );

let fieldCount = 0;

export function field(label, control, hint) {
  control.id = `field-${++fieldCount}`;
  if (hint) control.setAttribute("aria-describedby", `${control.id}-hint`);
  return el(
    "div.field",
    el("label", { for: control.id }, label),
    control,
    hint && el("span.hint", { id: `${control.id}-hint` }, hint),
  );
}

export const checkbox = (label, control) => el("label.check", control, label);

/** Where an action reports: empty, and so invisible, until it does. */
export const feedbackArea = () => el("div.feedback");

export function showError(feedback, error) {
  if (error.name !== "AbortError") fill(feedback, notice(error.message, "bad"));
}

// A disabled button would drop the keyboard's focus, so a busy one is only marked.
async function perform(button, feedback, action) {
  if (button.ariaDisabled === "true") return;
  button.ariaDisabled = "true";
  fill(feedback);
  try {
    await action();
  } catch (error) {
    showError(feedback, error);
  } finally {
    button.ariaDisabled = null;
  }
}

/** A button that is busy while `action` runs, and reports its failure in `feedback`. */
export function actionButton(selector, text, feedback, action, attributes = {}) {
  // The first click of a double-click may have put another button under the pointer.
  const onclick = ({ detail }) => detail <= 1 && perform(button, feedback, action);
  const button = el(selector, { type: "button", onclick, ...attributes }, text);
  return button;
}

/** The same for a form and its submit button; `action` gets the form's data. */
export function onSubmit(form, feedback, action) {
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    perform(form.querySelector("[type=submit]"), feedback, () => action(new FormData(form)));
  });
  // A browser cannot point at a field that is folded away.
  form.addEventListener("invalid", ({ target }) => target.closest("details")?.setAttribute("open", ""), true);
  form.addEventListener("change", ({ target }) => target.type === "file" && fill(feedback));
  return form;
}
