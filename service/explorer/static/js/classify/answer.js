// What a caller would route on: one document's category, and how far to trust it.

import { el } from "../dom.js";
import { decimal, percent } from "../format.js";
import { figures } from "../widgets.js";

const LEAST_SHOWN = 0.01;

const runnersUp = (others) =>
  others.length > 0 &&
  el(
    "p.row.hint",
    "Or else:",
    others.map(({ category, probability }) =>
      el("span", el("bdi.name", category), ` ${percent(probability)}`),
    ),
  );

/** `category` is missing if the model has none, and null if none covers this document. */
export const answer = ({ category, category_probability, confidence, top_categories = [] }) => [
  figures([
    category !== undefined && ["Category", category ?? el("span.muted", "None")],
    category && ["Probability", percent(category_probability), "The chance that this category is right."],
    [
      "Confidence",
      decimal(confidence),
      "How far to trust the answer, from 0 to 1. It is low for a text unlike the training documents. Choose a threshold under Evaluate.",
    ],
  ]),
  runnersUp(
    top_categories.filter((other) => other.category !== category && other.probability >= LEAST_SHOWN),
  ),
  category === null && el("p.hint", "A topic without a category outweighs every category."),
];
