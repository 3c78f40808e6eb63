// The opened topic: its name, its category, and its words at the chosen relevance.

import { latestOnly, request } from "../api.js";
import { createChart } from "../charts/chart.js";
import { wordsFigure } from "../charts/words.js";
import { el, fill } from "../dom.js";
import { decimal, percent } from "../format.js";
import { READ_ONLY } from "../service.js";
import { announce, feedbackArea, showError } from "../widgets.js";
import { createCategoryForm } from "./category.js";

const WORDS = 15;

/** `actionsFor(topic, feedback)` gives the buttons for a topic. */
export function createDetail({ chosen, topics, startRelevance, signal, actionsFor, onRename, onSlide }) {
  const nextSignal = latestOnly(signal);
  let [topic, saving] = [null, Promise.resolve()];

  async function drawWords() {
    const query = { model: chosen.ref, top_n: WORDS, relevance: relevance.value };
    const figure = { chosen, topic };
    fill(feedback);
    try {
      figure.words = (await request(`topics/${topic.topic_id}`, { query, signal: nextSignal() })).words;
    } catch (error) {
      if (error.name !== "AbortError") chart.clear();
      return showError(feedback, error);
    }
    chart.draw(() => wordsFigure(figure), figure.words.map(({ word }) => word).join(", "));
  }

  function slide() {
    fill(reading, decimal(relevance.valueAsNumber));
    drawWords();
  }

  /** Changes are saved one after another, so that none is dropped and the last one stands. */
  function save(json, failure) {
    const changed = topic;
    const options = { method: "PATCH", query: { model: chosen.ref }, json, keepalive: true };
    saving = saving.then(async () => {
      try {
        onRename(await request(`topics/${changed.topic_key}`, options));
        showTitle();
      } catch (error) {
        announce(`“${changed.label}” ${failure}. ${error.message}`, "bad");
      }
    });
  }

  function rename(event) {
    event.preventDefault();
    save({ label: name.value.trim() || null }, "was not renamed");
  }

  function showTitle() {
    fill(title, topic.label);
    fill(belonging, topic.category ? ["Category: ", el("b", topic.category)] : "No category");
  }

  const actions = el("div.row");
  const belonging = el("p.hint.clip", { "aria-live": "polite" });
  const categoryForm = createCategoryForm(topics, (category) => save({ category }, "keeps its category"));
  const [title, facts, feedback] = [el("h2", { "aria-live": "polite" }), el("p.hint"), feedbackArea()];
  const name = el("input.grow", {
    "aria-label": "Topic name",
    placeholder: "Name this topic",
    maxlength: 200,
    autocomplete: "off",
  });
  const relevance = el("input", {
    type: "range",
    id: "relevance",
    min: 0,
    max: 1,
    step: 0.05,
    value: startRelevance,
    oninput: slide,
    onchange: () => onSlide(relevance.value),
  });
  const reading = el("span.muted", decimal(relevance.valueAsNumber));
  const slider = el(
    "div.field",
    el("div.row.spread", el("label", { for: "relevance" }, "Relevance"), reading),
    relevance,
    el("span.hint", "Lower it to favour words that are particular to this topic."),
  );
  const chart = createChart({ name: "Word bars", caption: "Each word's probability.", signal });

  return {
    element: el(
      "section.card.topic-detail",
      el("div", title, facts, belonging),
      !READ_ONLY && [
        actions,
        el("form.row", { onsubmit: rename }, name, el("button.button", { type: "submit" }, "Rename")),
        categoryForm.element,
      ],
      feedback,
      slider,
      chart.element,
    ),
    show(opened) {
      topic = opened;
      showTitle();
      fill(actions, actionsFor(topic, feedback));
      categoryForm.show(topic);
      name.value = topic.named ? topic.label : "";
      chart.clear();
      fill(
        facts,
        `Topic ${topic.topic_id} · ${topic.ignored ? "set aside" : `${percent(topic.document_share)} of the documents`} · key `,
        el("code", topic.topic_key),
      );
      drawWords();
    },
  };
}
