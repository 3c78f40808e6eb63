// The comparison behind an automatic number of topics.

import { el } from "../dom.js";
import { decimal, percent, whole } from "../format.js";
import { badge } from "../widgets.js";

const COLUMNS = {
  perplexity: ["Perplexity", whole],
  coherence: ["Coherence", decimal],
  diversity: ["Diversity", percent],
};

const row = (candidate) =>
  el(
    "tr",
    el("th", { scope: "row" }, whole(candidate.n_topics), " ", candidate.chosen && badge("chosen", "good")),
    Object.entries(COLUMNS).map(([key, [, format]]) => el("td", format(candidate[key]))),
  );

export const selectionTable = (candidates) =>
  candidates.length > 0 &&
  el(
    "table",
    el("caption", "Numbers of topics tried"),
    el(
      "thead",
      el(
        "tr",
        [["Topics"], ...Object.values(COLUMNS)].map(([name]) => el("th", { scope: "col" }, name)),
      ),
    ),
    el("tbody", candidates.map(row)),
  );
