// What rose and fell between two periods, or stands out in one value of a field.

import { el } from "../dom.js";
import { counted, percent } from "../format.js";
import { notice } from "../widgets.js";

const MOST_NAMED = 5;
const MANY = 20; // topics
const WIDER = " Categories have more documents each, and the themes under Topics can be adopted as such.";
const SMALLEST_CHANGE = 0.0005;

export const valueName = ({ value, rest }) => (rest ? "All others" : String(value ?? "No value"));

/** Null unless both sides have documents. */
export const difference = ({ change: { before, after } }) =>
  before == null || after == null ? null : after - before;

const points = (by) => `${by < -SMALLEST_CHANGE ? "−" : "+"}${Math.abs(100 * by).toFixed(1)}`;

function row(name, onclick, line, note) {
  const [{ before, after, clear }, by] = [line.change, difference(line)];
  const notes = [note, by != null && !clear && "may be chance"].filter(Boolean);
  return el(
    "tr",
    el(
      "th",
      { scope: "row" },
      onclick ? el("button.link", { type: "button", onclick }, name) : name,
      notes.length > 0 && el("p.hint", notes.join(" · ")),
    ),
    el("td", percent(before)),
    el("td", percent(after)),
    el(clear ? "td.name" : "td.muted", by == null ? "–" : points(by)),
  );
}

const table = (caption, heads, rows) =>
  rows.length > 0 &&
  el(
    "table.movers",
    el("caption", caption),
    el(
      "thead",
      el(
        "tr",
        [...heads, "Points"].map((head) => el("th", { scope: "col" }, head)),
      ),
    ),
    el("tbody", rows),
  );

/** `names` are those of the two sides compared, and `onPick(series, part)` leads to the documents. */
export function movers({ series, of, interval, across }, { selected, names, onPick }) {
  const listed = (caption, moves) =>
    table(
      caption,
      [of === "topics" ? "Topic" : "Category", ...names],
      moves.slice(0, MOST_NAMED).map((each) => {
        const note = each.most_in != null && `most of all in ${each.most_in}`;
        return row(each.label, () => onPick(each), each, note);
      }),
    );
  function partRow(part) {
    const sizes = `${part.change.n_before}, then ${counted(part.change.n_after, "document")}`;
    return row(valueName(part), !part.rest && (() => onPick(selected, part)), part, sizes);
  }
  const rises = series.filter((each) => difference(each) > SMALLEST_CHANGE);
  const falls = series.filter((each) => difference(each) < -SMALLEST_CHANGE).reverse();
  const parts = selected.parts.filter(({ change }) => change.n_before || change.n_after);
  return [
    !rises.length && !falls.length && el("p.muted", "The shares are the same."),
    rises.length + falls.length > 0 &&
      !series.some(({ change }) => change.clear) &&
      notice(
        `No difference is larger than chance would explain.${of === "topics" && series.length > MANY ? WIDER : ""}`,
      ),
    listed(interval ? "Rose most" : "More common here", rises),
    listed(interval ? "Fell most" : "Less common here", falls),
    table(`“${selected.label}” by ${across}`, [across, ...names], parts.map(partRow)),
  ];
}
