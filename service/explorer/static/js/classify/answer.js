// What a caller would route on: one document's category, and how far to trust it.

import { el } from "../dom.js";
import { decimal, percent } from "../format.js";
import { figures } from "../widgets.js";

/** `category` is missing if the model has none, and null if none covers this document. */
export const answer = ({ category, category_probability, confidence }) => [
  figures([
    category !== undefined && ["Category", category ?? el("span.muted", "None")],
    category && ["Probability", percent(category_probability), "The sum over the category's topics."],
    [
      "Confidence",
      decimal(confidence),
      "How far to trust the answer, from 0 to 1. Choose a threshold under Evaluate.",
    ],
  ]),
  category === null && el("p.hint", "A topic without a category outweighs every category."),
];
