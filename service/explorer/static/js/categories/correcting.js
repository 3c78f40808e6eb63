// Saying what the right category was, and retraining on what has been said.

import { request } from "../api.js";
import { el, fill } from "../dom.js";
import { go } from "../route.js";
import { actionButton, feedbackArea, notice, onSubmit } from "../widgets.js";
import { categoryInput } from "./names.js";

/**
 * A field for the category of the documents that `texts()` gives, which starts as `value`.
 * Each of the `likely` categories is stored by one click. `onSaved(category)` gives the words that confirm it.
 */
export function correctionForm({ chosen, topics, texts, label, value, likely = [], button, onSaved }) {
  const feedback = feedbackArea();
  const [input, known] = categoryInput(topics, {
    "aria-label": label,
    placeholder: label,
    value,
    required: true,
  });
  function pick(category) {
    input.value = category;
    form.requestSubmit();
  }
  const picks = likely.map((name) =>
    el("button.button.small", { type: "button", onclick: () => pick(name) }, name),
  );
  const form = el(
    "form.correction",
    picks.length > 0 && el("div.row", { role: "group", "aria-label": "Likely categories" }, picks),
    el("div.row", input, known, el("button.button", { type: "submit" }, button)),
    feedback,
  );
  return onSubmit(form, feedback, async () => {
    const category = input.value.trim();
    const documents = texts().map((text) => ({ text, category }));
    if (!documents.length) throw new Error("Tick at least one document.");
    await request(`models/${chosen.name}/corrections`, { method: "POST", json: { documents } });
    fill(feedback, notice(onSaved(category), "good"));
  });
}

/** The job works from the live version, its kept documents and its corrections. */
export const retrainButton = ({ name }, feedback) =>
  actionButton("button.button.primary", "Retrain with the corrections", feedback, async () => {
    const job = await request("train", { method: "POST", json: { model: name } });
    go({ view: "train", model: name, job: job.id });
  });
