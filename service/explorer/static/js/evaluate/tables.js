// How well each category is found, and what is confused with what.

import { el, fill } from "../dom.js";
import { percent, whole } from "../format.js";
import { select } from "../widgets.js";

/** The first `nNames` columns hold names, and the rest figures. A long table scrolls under its header. */
export function scrollingTable(label, titles, rows, nNames) {
  const cell = (tag, content, column, attributes = {}) =>
    el(column < nNames ? `${tag}.words` : tag, attributes, content);
  const row = (cells) =>
    el(
      "tr",
      cells.map((content, column) => cell("td", content, column)),
    );
  const header = titles.map((title, column) => cell("th", title, column, { scope: "col" }));
  return el(
    "div.scrolling-table",
    { tabindex: 0, role: "group", "aria-label": label },
    el("table", el("thead", el("tr", header)), el("tbody", rows.map(row))),
  );
}

export const orNone = (category) => category ?? el("i.muted", "no category");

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
