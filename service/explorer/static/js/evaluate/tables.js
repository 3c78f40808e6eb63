// How well each category is found, what is confused with what, and where another version differs.

import { el, fill } from "../dom.js";
import { percent, whole } from "../format.js";
import { orNone, scrollingTable } from "../tables.js";
import { figures, select } from "../widgets.js";

export function categoriesCard({ categories }) {
  const rows = categories.map(({ category, precision, recall, support }) => [
    category,
    percent(precision),
    percent(recall),
    whole(support),
  ]);
  return el(
    "section.card",
    el("h2", `Categories (${whole(rows.length)})`),
    el("p.hint", "Precision: how many of its answers are right. Recall: how many of its documents get it."),
    scrollingTable("Categories", ["Category", "Precision", "Recall", "Documents"], rows, 1),
  );
}

export function confusionsCard({ categories, confusions }) {
  const title = el("h2", "What is confused with what");
  if (!confusions.length) return el("section.card", title, el("p.muted", "Every document got its category."));

  const supports = new Map(categories.map(({ category, support }) => [category, support]));
  const involves = (name) => (pair) => !name || [pair.category, pair.predicted].includes(name);
  function show() {
    const rows = confusions
      .filter(involves(filter.value))
      .map(({ category, predicted, count }) => [
        category,
        orNone(predicted),
        whole(count),
        percent(count / supports.get(category)),
      ]);
    fill(table, scrollingTable("Confusions", ["In the file", "Answered", "Count", "Share"], rows, 2));
  }

  const names = [...supports.keys()].filter((name) => confusions.some(involves(name)));
  const filter = select({ "aria-label": "Show confusions of", onchange: show }, [
    ["", "All categories"],
    ...names.map((name) => [name, name]),
  ]);
  const table = el("div");
  show();
  return el(
    "section.card",
    el("div.row.spread", title, filter),
    el("p.hint", "The commonest mistakes first. The share is of that category's documents in the file."),
    table,
  );
}

export function comparisonCard(chosen, { accuracy, comparison }) {
  const [other, own] = [comparison, chosen].map(({ version }) => `Version ${version}`);
  const rows = comparison.moves.map(({ before, after, count }) => [
    orNone(before),
    orNone(after),
    whole(count),
  ]);
  return el(
    "section.card",
    { "aria-label": "Comparison" },
    el("h2", `Compared with version ${comparison.version}`),
    figures([
      ["Same answer", percent(comparison.agreement)],
      comparison.accuracy != null && [`${other} is right`, percent(comparison.accuracy)],
      comparison.accuracy != null && [`${own} is right`, percent(accuracy)],
    ]),
    rows.length > 0 && scrollingTable("Commonest differences", [other, own, "Documents"], rows, 2),
  );
}
