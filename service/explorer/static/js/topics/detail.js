// The opened topic: its name, and its words at the chosen relevance.

import { latestOnly, request } from "../api.js";
import { createChart } from "../charts/chart.js";
import { wordsFigure } from "../charts/words.js";
import { el, fill } from "../dom.js";
import { decimal, percent } from "../format.js";
import { feedbackArea, notice, showError } from "../widgets.js";

const WORDS = 15;

export function createDetail({ chosen, startRelevance, signal, onRename, onSlide }) {
  const nextSignal = latestOnly(signal);
  let [topic, saving] = [null, Promise.resolve()];

  async function drawWords() {
    const query = { model: chosen.ref, top_n: WORDS, relevance: relevance.value };
    const figure = { chosen, topic };
    try {
      figure.words = (await request(`topics/${topic.topic_id}`, { query, signal: nextSignal() })).words;
    } catch (error) {
      return showError(feedback, error);
    }
    chart.draw(() => wordsFigure(figure), figure.words.map(({ word }) => word).join(", "));
  }

  function slide() {
    fill(reading, decimal(relevance.valueAsNumber));
    drawWords();
  }

  /** Names are saved one after another, so that none is dropped and the last one stands. */
  function rename(event) {
    event.preventDefault();
    const [renamed, json] = [topic, { label: name.value.trim() || null }];
    const options = { method: "PATCH", query: { model: chosen.ref }, json };
    fill(feedback);
    saving = saving.then(async () => {
      try {
        onRename(await request(`topics/${renamed.topic_key}`, options));
        fill(title, topic.label);
      } catch (error) {
        feedback.append(notice(`Topic ${renamed.topic_id} was not renamed. ${error.message}`, "bad"));
      }
    });
  }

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
      el("div", title, facts),
      el("form.row", { onsubmit: rename }, name, el("button.button", { type: "submit" }, "Rename")),
      feedback,
      slider,
      chart.element,
    ),
    show(opened) {
      topic = opened;
      fill(title, topic.label);
      name.value = topic.named ? topic.label : "";
      fill(feedback);
      fill(
        facts,
        `Topic ${topic.topic_id} · ${percent(topic.share)} of all words · key `,
        el("code", topic.topic_key),
      );
      drawWords();
    },
  };
}
