// What a file of unsorted documents can teach: its new subjects, and the documents most worth labelling.

import { request } from "../api.js";
import { correctionForm, retrainButton } from "../categories/correcting.js";
import { el } from "../dom.js";
import { counted, whole } from "../format.js";
import { actionButton, checkbox, feedbackArea, showError } from "../widgets.js";

const LABELLED_AT_ONCE = 10;
const LIKELY = 3; // categories offered for each

function subjectEntry({ words, n_documents, texts }, form) {
  const boxes = texts.map(() => el("input", { type: "checkbox", checked: true }));
  const ticked = () => texts.filter((_, at) => boxes[at].checked);
  const excerpts = texts.map((text) => el("span.excerpt", { dir: "auto" }, text));
  return el(
    "li",
    el("h3", words.join(", "), el("span.hint", ` · ${counted(n_documents, "document")}`)),
    el(
      "div.samples",
      { tabindex: 0, role: "group", "aria-label": "Documents of the subject" },
      form ? excerpts.map((excerpt, at) => checkbox(excerpt, boxes[at])) : excerpts,
    ),
    form?.({ texts: ticked, label: "Name of its category", button: "Make it a category" }),
  );
}

function subjectsCard(subjects, form) {
  const advice = form
    ? "Untick the documents that do not belong, and name the subject. The rest are stored as corrections."
    : "To give them topics, train on a file that includes them, with more topics.";
  return el(
    "section.card",
    { "aria-label": "New subjects" },
    el("h2", "New subjects"),
    subjects.length
      ? [
          el("p.hint", advice),
          el(
            "ul.entries",
            subjects.map((subject) => subjectEntry(subject, form)),
          ),
        ]
      : el("p.muted", "No new subject stands out in this file."),
  );
}

function labellingCard(chosen, texts, form) {
  const [waiting, feedback] = [[...texts], feedbackArea()];
  function entry(text, { top_categories }) {
    const likely = top_categories?.map(({ category }) => category);
    const goOn = () =>
      document.activeElement.matches("input") && item.nextSibling?.querySelector("input").focus();
    const item = el(
      "li",
      el("p.excerpt", { dir: "auto" }, text),
      form({ texts: () => [text], label: "Its category", button: "Save", likely }),
    );
    item.addEventListener("submit", goOn);
    return item;
  }
  async function showMore() {
    const json = { model: chosen.ref, documents: waiting.slice(0, LABELLED_AT_ONCE), top_k: LIKELY };
    const { results } = await request("infer", { method: "POST", json });
    list.append(...results.map((result) => entry(waiting.shift(), result)));
    more.hidden = !waiting.length;
  }
  const list = el("ul.entries");
  const more = el("div", { hidden: true }, actionButton("button.button", "Show more", feedback, showMore));
  showMore().catch((error) => showError(feedback, error));
  return el(
    "section.card",
    { "aria-label": "Worth labelling" },
    el("h2", `Worth labelling (${whole(texts.length)})`),
    el(
      "p.hint",
      "The first of these would teach the model most. Give as many a category as you have time for.",
    ),
    list,
    feedback,
    more,
  );
}

/** `evaluation.labelled` notes the category that each text is given, for when the view is shown again. */
export function trafficCards(chosen, topics, evaluation) {
  const labelled = (evaluation.labelled ??= new Map());
  // A category that was just made is offered for the next document.
  const known = [...topics, ...[...labelled.values()].map((category) => ({ category }))];
  const form = ({ texts, ...wording }) =>
    correctionForm({
      chosen,
      topics: known,
      texts,
      ...wording,
      value: labelled.get(texts()[0]),
      onSaved(category) {
        known.push({ category });
        for (const text of texts()) labelled.set(text, category);
        return `Stored ${counted(texts().length, "document")} as “${category}”.`;
      },
    });
  const hasCategories = topics.some(({ category }) => category);
  const feedback = feedbackArea();
  return [
    subjectsCard(evaluation.new_subjects, hasCategories ? form : null),
    evaluation.worth_labelling_texts?.length > 0 &&
      labellingCard(chosen, evaluation.worth_labelling_texts, form),
    hasCategories && el("div.stack", el("div", retrainButton(chosen, feedback)), feedback),
  ];
}
