// The Evaluate view: one version's answers against a file that is already sorted.

import { latestOnly, request } from "../api.js";
import { categoriesOf } from "../categories/names.js";
import { el, fill } from "../dom.js";
import { createFileFields, readReport } from "../files.js";
import { percent, whole } from "../format.js";
import { versionHeading } from "../heading.js";
import { createColumns } from "../train/columns.js";
import { withTemporaryUpload } from "../uploads.js";
import { empty, feedbackArea, figures, notice, onSubmit } from "../widgets.js";
import { LABELS } from "../wording.js";
import { suggestionsCard } from "./suggestions.js";
import { categoriesCard, confusionsCard } from "./tables.js";
import { thresholdCard } from "./threshold.js";

// Each version's last evaluation outlives the view, so that Back from a topic needs no second upload.
const evaluations = new Map();

const invitation = () =>
  el(
    "section.card",
    empty(
      "How often is it right?",
      "Upload documents that are already sorted, to see the accuracy and pick a threshold. " +
        "A model without categories gets a suggestion for each topic.",
    ),
  );

/** Adopting a suggestion outdates nothing: the figures are as if it were set. */
const isOutdated = ({ categoriesThen, suggested_categories }, topics) =>
  topics.some(
    ({ category }, id) => ![categoriesThen[id], suggested_categories?.[id].category].includes(category),
  );

const summaryCard = ({ filename, accuracy, n_documents, n_skipped, warnings, read }, outdated) =>
  el(
    "section.card",
    { "aria-label": "Result" },
    el("h2", { tabindex: -1 }, `Result for ${filename}`),
    outdated && notice("The model's categories have changed since. Evaluate the file again.", "warn"),
    figures([
      ["Accuracy", percent(accuracy), "The share that get their category. Getting none counts as wrong."],
      ["Documents", whole(n_documents)],
      n_skipped > 0 && ["Skipped, with no category", whole(n_skipped)],
    ]),
    warnings.map(({ detail }) => notice(detail, "warn")),
    readReport(read),
  );

/** Gives the evaluation, with the file's name and the report of its reading. */
const evaluateFile = (model, file, query, signal) =>
  withTemporaryUpload(file, query, async ({ id, read }) => {
    const evaluation = await request("evaluate", { method: "POST", json: { model, corpus_id: id }, signal });
    return { ...evaluation, filename: file.name, read };
  });

export async function evaluateView({ chosen, signal }) {
  const currentTopics = async () =>
    (await request("topics", { query: { model: chosen.ref, top_n: 1 }, signal })).topics;
  // A deleted model's name and number may be used again.
  const identity = `${chosen.ref} ${chosen.created_at}`;
  const nextSignal = latestOnly(signal);
  const results = el("div.stack", invitation());

  function show(evaluation, topics) {
    const [outdated, suggested] = [isOutdated(evaluation, topics), evaluation.suggested_categories];
    fill(
      results,
      summaryCard(evaluation, outdated),
      suggested && !outdated && suggestionsCard(chosen, topics, suggested),
      thresholdCard(chosen, evaluation, nextSignal()),
      categoriesCard(evaluation),
      confusionsCard(evaluation),
    );
  }

  async function evaluate(file, given) {
    const query = { ...given, ...(await columns.query()) };
    if (!query.category_column) {
      throw new Error(
        `The file needs a column of right answers. Choose it under “${LABELS.category_column}”.`,
      );
    }
    fill(feedback, el("progress", { "aria-label": "Evaluating" }), el("p.hint", `Evaluating ${file.name}…`));
    const evaluation = await evaluateFile(chosen.ref, file, query, signal);
    const topics = await currentTopics();
    evaluation.categoriesThen = topics.map(({ category }) => category);
    evaluations.set(identity, evaluation);
    fill(feedback);
    show(evaluation, topics);
    results.querySelector("h2").focus();
  }

  const [feedback, files] = [feedbackArea(), createFileFields("Sorted file")];
  const columns = createColumns({ files, signal, categoryHint: "The right answer for each document." });
  columns.category.expect({ categories: categoriesOf(await currentTopics()) });
  const form = el(
    "form.card",
    files.element,
    columns.element,
    el(
      "p.hint",
      "Use documents that the model was not trained on. The upload is deleted once it is evaluated.",
    ),
    el("div.row", el("button.button.primary", { type: "submit" }, "Evaluate")),
    feedback,
  );
  onSubmit(form, feedback, () => files.send(evaluate));
  if (evaluations.has(identity)) show(evaluations.get(identity), await currentTopics());

  return el("div.stack", versionHeading(chosen), el("div.columns", form, results));
}
