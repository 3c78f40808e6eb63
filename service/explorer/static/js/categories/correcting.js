// Saying what the right category was, and retraining on what has been said.

import { request } from "../api.js";
import { el, fill } from "../dom.js";
import { go } from "../route.js";
import { actionButton, feedbackArea, notice, onSubmit } from "../widgets.js";
import { categoryInput } from "./names.js";

/**
 * A field for the category of the documents that `texts()` gives, which starts as `value`.
 * `onSaved(category)` gives the words that confirm it.
 */
export function correctionForm({ chosen, topics, texts, label, value, button, onSaved }) {
  const feedback = feedbackArea();
  const [input, known] = categoryInput(topics, {
    "aria-label": label,
    placeholder: label,
    value,
    required: true,
  });
  const form = el(
    "form.correction",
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
