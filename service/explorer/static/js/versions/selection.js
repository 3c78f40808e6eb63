// The comparison behind an automatic number of topics.

import { el } from "../dom.js";
import { decimal, percent, whole } from "../format.js";
import { badge } from "../widgets.js";

const COLUMNS = [
  ["stability", "Stability", percent],
  ["perplexity", "Perplexity", whole],
  ["coherence", "Coherence", decimal],
  ["diversity", "Diversity", percent],
];

export function selectionTable(candidates) {
  const columns = COLUMNS.filter(([key]) => candidates.some((candidate) => candidate[key] != null));
  const row = (candidate) =>
    el(
      "tr",
      el("th", { scope: "row" }, whole(candidate.n_topics), " ", candidate.chosen && badge("chosen", "good")),
      columns.map(([key, , format]) => el("td", format(candidate[key]))),
    );
  const titles = ["Topics", ...columns.map(([, title]) => title)].map((title) =>
    el("th", { scope: "col" }, title),
  );
  return (
    columns.length > 0 &&
    el(
      "details",
      el("summary", "Numbers of topics tried"),
      el("table", el("thead", el("tr", titles)), el("tbody", candidates.map(row))),
    )
  );
}
