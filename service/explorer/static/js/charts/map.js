// Topics as bubbles: near means similar, and area means share.

import { percent } from "../format.js";
import { colour, plain, shortened } from "./chart.js";

const COVERAGE = 0.13; // the share of the map that the bubbles' areas add up to
const SMALLEST = 5;
const NUMBERED_FROM = 21; // the diameter in which an id fits

/** `matches` is the set of topic ids that a search found, or null. */
export function mapFigure({ chosen, topics, points, selected, matches }, { width, height }) {
  const area = COVERAGE * width * height;
  const diameter = ({ share }) => Math.max(SMALLEST, Math.min(width / 4, 2 * Math.sqrt((area * share) / Math.PI)));
  const place = new Map(points.map((point) => [point.topic_id, point]));

  const bubbles = (group, fill, opacity) => ({
    type: "scatter",
    mode: "markers+text",
    x: group.map(({ topic_id }) => place.get(topic_id).x),
    y: group.map(({ topic_id }) => place.get(topic_id).y),
    customdata: group.map(({ topic_id }) => topic_id),
    text: group.map((topic) => (diameter(topic) >= NUMBERED_FROM ? String(topic.topic_id) : "")),
    textfont: { size: 10, color: colour("text") },
    hovertext: group.map((topic) => `<b>${plain(shortened(topic.label, 40))}</b><br>Topic ${topic.topic_id} · ${percent(topic.share)}`),
    hoverinfo: "text",
    marker: { size: group.map(diameter), color: colour(fill), opacity, line: { color: colour("surface"), width: 1 } },
  });

  // The large are drawn first, so that they hide no small one.
  const others = topics.filter(({ topic_id }) => topic_id !== selected).sort((a, b) => b.share - a.share);
  const found = ({ topic_id }) => !matches || matches.has(topic_id);
  const axis = { showticklabels: false, showgrid: false, zeroline: true, zerolinecolor: colour("line"), fixedrange: false };
  return {
    title: `Topics of ${chosen.ref} by similarity`,
    filename: `${chosen.filename}-map`,
    data: [
      { ...bubbles(others.filter((topic) => !found(topic)), "faint", 0.4), mode: "markers" },
      bubbles(others.filter(found), "soft", 0.75),
      bubbles([topics[selected]], "chosen", 0.85),
    ],
    // A finger that drags must scroll the page; a mouse may zoom, and keeps its zoom through redraws.
    layout: { showlegend: false, dragmode: matchMedia("(pointer: fine)").matches && "zoom", uirevision: 1, xaxis: axis, yaxis: axis },
  };
}
