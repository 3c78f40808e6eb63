// The opened topic: its name, and its words at the chosen relevance.

import { latestOnly, request } from "../api.js";
import { createChart } from "../charts/chart.js";
import { wordsFigure } from "../charts/words.js";
import { el, fill } from "../dom.js";
import { decimal, percent } from "../format.js";
import { feedbackArea, onSubmit, showError } from "../widgets.js";

const WORDS = 15;

export function createDetail({ chosen, signal, onRename }) {
  const nextSignal = latestOnly(signal);
  let topic = null;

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

  function showName() {
    fill(title, topic.label);
    name.value = topic.named ? topic.label : "";
  }

  async function rename() {
    const json = { label: name.value.trim() || null };
    onRename(
      await request(`topics/${topic.topic_key}`, { method: "PATCH", query: { model: chosen.ref }, json }),
    );
    showName();
  }

  const [title, facts, feedback] = [el("h2", { "aria-live": "polite" }), el("p.hint"), feedbackArea()];
  const name = el("input.grow", {
    "aria-label": "Topic name",
    placeholder: "Name this topic",
    maxlength: 200,
    autocomplete: "off",
  });
  const reading = el("span.muted", decimal(1));
  const relevance = el("input", {
    type: "range",
    id: "relevance",
    min: 0,
    max: 1,
    step: 0.05,
    value: 1,
    oninput: slide,
  });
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
      onSubmit(el("form.row", name, el("button.button", { type: "submit" }, "Rename")), feedback, rename),
      feedback,
      slider,
      chart.element,
    ),
    show(opened) {
      topic = opened;
      showName();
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
