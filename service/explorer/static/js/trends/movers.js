// What rose and fell between two periods, or stands out in one value of a field.

import { el } from "../dom.js";
import { counted, percent } from "../format.js";
import { notice } from "../widgets.js";
import { change, distinctParts, FEW, mainPart, partLike, sizeOf, valueName } from "./figures.js";

const MOST_NAMED = 5;
const SMALLEST_CHANGE = 0.0005;

const points = (by) => `${by < -SMALLEST_CHANGE ? "−" : "+"}${Math.abs(100 * by).toFixed(1)}`;

function row(name, onclick, { from, to, by, isClear }, note) {
  const notes = [note, by != null && !isClear && "may be chance"].filter(Boolean);
  return el(
    "tr",
    el(
      "th",
      { scope: "row" },
      onclick ? el("button.link", { type: "button", onclick }, name) : name,
      notes.length > 0 && el("p.hint", notes.join(" · ")),
    ),
    el("td", percent(from)),
    el("td", percent(to)),
    el(isClear ? "td.name" : "td.muted", by == null ? "–" : points(by)),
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

/** The series with their changes, from the greatest rise to the greatest fall. */
export const ranked = (series, before, after) =>
  series.map((each) => ({ each, ...change(each, before, after) })).sort((a, b) => b.by - a.by);

/** `onPick(series, part)` leads to the documents. `captions` head the rises and the falls. */
export function movers({ series, selected, before, after, across, noun, captions, onPick }) {
  const names = [before, after].map(valueName);
  const all = ranked(series, before, after);
  const listed = (caption, moves) =>
    table(
      caption,
      [noun, ...names],
      moves.slice(0, MOST_NAMED).map((move) => {
        const note = across && `most of all in ${valueName(mainPart(move.each, before, after))}`;
        return row(move.each.name, () => onPick(move.each), move, note);
      }),
    );
  function partRow(like) {
    const [from, to] = [before, after].map((group) => partLike(group, like));
    const shares = { from: from && selected.share(from), to: to && selected.share(to) };
    const sizes = `${from ? sizeOf(from) : 0}, then ${counted(to ? sizeOf(to) : 0, "document")}`;
    const onclick = !like.rest && (() => onPick(selected, like));
    return row(valueName(like), onclick, from && to ? change(selected, from, to) : shares, sizes);
  }
  const [rises, falls] = [
    all.filter(({ by }) => by > SMALLEST_CHANGE),
    all.filter(({ by }) => by < -SMALLEST_CHANGE),
  ];
  return [
    [before, after]
      .filter((group) => sizeOf(group) < FEW)
      .map((group) =>
        notice(
          `${valueName(group)} has only ${counted(sizeOf(group), "document")}: too few to go by.`,
          "warn",
        ),
      ),
    !rises.length && !falls.length && el("p.muted", "The shares are the same."),
    listed(captions[0], rises),
    listed(captions[1], falls.reverse()),
    across &&
      table(
        `“${selected.name}” by ${across}`,
        [across, ...names],
        distinctParts([before, after]).map(partRow),
      ),
  ];
}
