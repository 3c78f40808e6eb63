// The Evaluate view: one version's answers to a file, which is either sorted already or recent traffic.

import { latestOnly, request } from "../api.js";
import { categoriesOf } from "../categories/names.js";
import { el, fill } from "../dom.js";
import { createFileFields, readReport } from "../files.js";
import { percent, whole } from "../format.js";
import { versionHeading } from "../heading.js";
import { createColumns } from "../train/columns.js";
import { withTemporaryUpload } from "../uploads.js";
import { empty, feedbackArea, field, figures, notice, onSubmit, progress, select } from "../widgets.js";
import { suggestionsCard } from "./suggestions.js";
import { categoriesCard, comparisonCard, confusionsCard } from "./tables.js";
import { thresholdCard } from "./threshold.js";
import { trafficCards } from "./traffic.js";

// Each version's last evaluation outlives the view, so that Back from a topic needs no second upload.
const evaluations = new Map();

const invitation = () =>
  el(
    "section.card",
    empty(
      "How often is it right, and what is new?",
      "A file that is already sorted gives the accuracy and a threshold, and suggests categories if there are none. " +
        "A file of recent, unsorted documents shows new subjects, and which documents are worth labelling.",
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
    accuracy != null &&
      figures([
        ["Accuracy", percent(accuracy), "The share that get their category. Getting none counts as wrong."],
        ["Documents", whole(n_documents)],
        n_skipped > 0 && ["Skipped, with no category", whole(n_skipped)],
      ]),
    warnings.map(({ detail }) => notice(detail, "warn")),
    readReport(read),
  );

/** Gives the evaluation that `json` asks for, with the file's name and the report of its reading. */
const evaluateFile = (json, file, query, signal) =>
  withTemporaryUpload(file, query, async ({ id, read }) => {
    const evaluation = await request("evaluate", {
      method: "POST",
      json: { ...json, corpus_id: id },
      signal,
    });
    return { ...evaluation, filename: file.name, read };
  });

const otherVersions = ({ name, version, model }) =>
  model.versions
    .filter((other) => other.version !== version)
    .map((other) => [`${name}@${other.version}`, `Version ${other.version}${other.live ? " (live)" : ""}`]);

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
      evaluation.comparison && comparisonCard(chosen, evaluation),
      evaluation.new_subjects
        ? trafficCards(chosen, topics, evaluation)
        : [
            suggested && !outdated && suggestionsCard(chosen, topics, suggested),
            thresholdCard(chosen, evaluation, nextSignal()),
            categoriesCard(evaluation),
            confusionsCard(evaluation),
          ],
    );
  }

  async function evaluate(file, given) {
    const query = { ...given, ...(await columns.query()) };
    fill(feedback, progress(`Evaluating ${file.name}`));
    const topics = await currentTopics();
    const json = { model: chosen.ref, compare: compare.value || undefined };
    if (!query.category_column)
      json.include = categoriesOf(topics).length ? ["new_subjects", "worth_labelling"] : ["new_subjects"];
    const evaluation = await evaluateFile(json, file, query, signal);
    evaluation.categoriesThen = topics.map(({ category }) => category);
    evaluations.set(identity, evaluation);
    fill(feedback);
    show(evaluation, topics);
    results.querySelector("h2").focus();
  }

  const [feedback, files] = [feedbackArea(), createFileFields("File to evaluate")];
  const columns = createColumns({
    files,
    signal,
    categoryHint: "The right answer for each document. With none, the file is searched for what is new.",
  });
  const topics = await currentTopics();
  columns.category.expect({ categories: categoriesOf(topics) });
  const compare = select({}, [["", "No other version"], ...otherVersions(chosen)]);
  const form = el(
    "form.card",
    files.element,
    columns.element,
    compare.length > 1 && field("Compare with", compare),
    el(
      "p.hint",
      "Use documents that the model was not trained on. The upload is deleted once it is evaluated.",
    ),
    el("div.row", el("button.button.primary", { type: "submit" }, "Evaluate")),
    feedback,
  );
  onSubmit(form, feedback, () => files.send(evaluate));
  if (evaluations.has(identity)) show(evaluations.get(identity), topics);

  return el("div.stack", versionHeading(chosen), el("div.columns", form, results));
}
