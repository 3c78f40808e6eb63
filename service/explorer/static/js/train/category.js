// Choosing a file's column of categories. A model does not know its column's name, but knows its values.

import { el, fill } from "../dom.js";
import { field } from "../widgets.js";
import { LABELS } from "../wording.js";

const NONE = "\0"; // no column's name

const folded = (name) => String(name).trim().toLowerCase();

/** The column whose first rows hold most of these categories, if half of its filled cells are some. */
function columnOf(categories, { columns, rows }) {
  const known = new Set(categories.map(folded));
  const counts = columns.map((_, at) => {
    const cells = rows.map((row) => folded(row[at] ?? "")).filter(Boolean);
    const count = cells.filter((cell) => known.has(cell)).length;
    return 2 * count >= cells.length ? count : 0;
  });
  const most = Math.max(...counts);
  return most ? columns[counts.indexOf(most)] : null;
}

export function createCategoryColumn(hint) {
  let [start, expected, picked] = [{ columns: [], rows: [] }, { categories: [] }, null];
  const menu = el("select", { onchange: () => (picked = menu.value) });

  function show() {
    const guess = columnOf(expected.categories, start) ?? (expected.isTaught ? "" : NONE);
    const options = [[NONE, "None"], ...start.columns.map((name) => [name, name])];
    if (!guess) options.unshift(["", "Choose…"]);
    fill(
      menu,
      options.map(([value, text]) => el("option", { value }, text)),
    );
    menu.value = options.some(([value]) => value === picked) ? picked : guess;
  }

  return {
    element: field(LABELS.category_column, menu, hint),
    value() {
      if (menu.value) return menu.value === NONE ? null : menu.value;
      throw new Error(`This model learned from sorted documents. Choose their “${LABELS.category_column}”.`);
    },
    showFile(firstRows) {
      start = firstRows;
      show();
    },
    /** A model's `categories`. If it `isTaught` by a column, going on without one takes a choice. */
    expect(model) {
      expected = model;
      show();
    },
  };
}
