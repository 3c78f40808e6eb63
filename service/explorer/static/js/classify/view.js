// The Classify view: the topics of a pasted text, or of every document in a file.

import { request } from "../api.js";
import { correctionForm } from "../categories/correcting.js";
import { el, fill } from "../dom.js";
import { createFileFields, downloadScored } from "../files.js";
import { versionHeading } from "../heading.js";
import { READ_ONLY } from "../service.js";
import { checkbox, empty, feedbackArea, field, onSubmit, select, showError } from "../widgets.js";
import { COLOURS, mixture } from "./mixture.js";

// These outlive the view, so that the answer comes back, and one text can be tried on several versions.
let [draft, classified] = ["", null];

const invitation = () =>
  empty("What is it about?", "Classify a text to see its mixture of topics, and the topic behind each word.");

const correction = (chosen, topics, text, { category, top_categories = [] }) =>
  !READ_ONLY &&
  topics.some(({ category }) => category) && [
    el("h2", "Wrong? Correct it"),
    correctionForm({
      chosen,
      topics,
      texts: () => [text],
      label: "The right category",
      likely: top_categories.map((other) => other.category).filter((name) => name !== category),
      button: "Correct",
      onSaved: (category) =>
        `Stored as “${category}”. The next training learns it; you can start one under Categories.`,
    }),
  ];

function textForm(chosen, topics, output, signal) {
  const feedback = feedbackArea();
  const input = el("textarea", {
    rows: 9,
    required: true,
    dir: "auto",
    placeholder: "Paste an article, a ticket or a review…",
    oninput: () => (draft = input.value),
    onkeydown: (event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && form.requestSubmit(),
  });
  input.value = draft;
  const form = el(
    "form.card",
    field("Text to classify", input),
    el(
      "div.row",
      el("button.button.primary", { type: "submit" }, "Classify"),
      el("span.hint.with-mouse", "or Ctrl + Enter"),
    ),
    feedback,
  );

  async function classify(text) {
    const json = {
      model: chosen.ref,
      documents: [text],
      top_k: Math.min(COLOURS, topics.length),
      include: ["explain"],
    };
    const { results } = await request("infer", { method: "POST", json, signal }).catch((error) => {
      fill(output, invitation());
      throw error;
    });
    fill(output, mixture(text, results[0], topics, correction(chosen, topics, text, results[0])));
    classified = text;
  }

  if (draft === classified) classify(draft).catch((error) => showError(feedback, error));
  return onSubmit(form, feedback, async () => {
    await classify(input.value);
    output.scrollIntoView({ block: "nearest" });
  });
}

function fileForm(chosen) {
  const [feedback, files] = [feedbackArea(), createFileFields("File to score")];
  const include = (value, checked) => el("input", { type: "checkbox", name: "include", value, checked });
  const form = el(
    "form.card",
    files.element,
    el(
      "div.row.spread",
      select({ name: "format", "aria-label": "Format" }, [
        ["csv", "CSV"],
        ["jsonl", "JSON Lines"],
      ]),
      checkbox("With the text", include("text", true)),
      checkbox("With gamma", include("gamma", false)),
    ),
    el("div.row", el("button.button", { type: "submit" }, "Download scored file")),
    feedback,
  );
  return onSubmit(form, feedback, (data) => {
    const output = { model: chosen.ref, format: data.get("format"), include: data.getAll("include") };
    return files.send((file, query) => downloadScored(file, { ...output, ...query }, feedback));
  });
}

export async function classifyView({ chosen, signal }) {
  const { topics } = await request("topics", { query: { model: chosen.ref, top_n: 1 }, signal });
  const output = el("section.card", { "aria-label": "Topic mixture" }, invitation());
  return el(
    "div.stack",
    versionHeading(chosen),
    el("div.columns.three", textForm(chosen, topics, output, signal), output, fileForm(chosen)),
  );
}
