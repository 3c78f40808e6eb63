// Picking `min_confidence`, on the curve or with a slider, and what a caller then gets.

import { createChart } from "../charts/chart.js";
import { coverageFigure } from "../charts/coverage.js";
import { el, fill } from "../dom.js";
import { percent, whole } from "../format.js";
import { currentRoute, remember } from "../route.js";
import { empty, field, figures } from "../widgets.js";

export function thresholdCard(chosen, { thresholds, n_documents }, signal) {
  if (!thresholds.length) {
    return el("section.card", empty("No threshold to pick", "No document got a category."));
  }

  function show() {
    const picked = thresholds.findLast(({ min_confidence }) => min_confidence <= slider.valueAsNumber);
    const { min_confidence, coverage, accuracy } = picked;
    const routed = Math.round(coverage * n_documents);
    const spoken = `${min_confidence}: ${percent(coverage)} routed, ${percent(accuracy)} of them right`;
    slider.ariaValueText = spoken;
    fill(setting, `"min_confidence": ${min_confidence}`);
    fill(
      outcome,
      figures([
        ["Coverage", percent(coverage), "The share of documents that get a category and are not uncertain."],
        ["Accuracy of those", percent(accuracy)],
        ["Routed", whole(routed)],
        ["Routed wrongly", whole(routed * (1 - accuracy))],
        ["Left for a person", whole(n_documents - routed)],
      ]),
    );
    chart.draw(() => coverageFigure({ chosen, thresholds, picked }), spoken);
  }

  const keep = () => remember({ min_confidence: slider.value });

  function onPoint(min_confidence) {
    slider.value = min_confidence;
    show();
    keep();
  }

  const slider = el("input", {
    type: "range",
    min: 0,
    max: thresholds.at(-1).min_confidence,
    step: 0.05,
    value: Number(currentRoute().min_confidence) || 0,
    oninput: show,
    onchange: keep,
  });
  const [outcome, setting] = [el("div"), el("code.setting")];
  const caption = "A higher threshold routes fewer documents. Pick a point, or use the slider.";
  const chart = createChart({ name: "Threshold curve", caption, signal, onPoint });
  show();

  return el(
    "section.card",
    { "aria-label": "Threshold" },
    el("h2", "Pick a threshold"),
    chart.element,
    field("Least confidence", slider),
    outcome,
    el(
      "p",
      ["Send ", setting, " to ", el("code", "/infer"), ". "],
      ["An answer below it has the status ", el("code", "uncertain"), "."],
    ),
  );
}
