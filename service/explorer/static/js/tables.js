// Tables of names and figures.

import { el } from "./dom.js";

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
