// Topics as bubbles: near means similar, area means share, and colour means theme.

import { percent } from "../format.js";
import { colour, plain, shortened } from "./chart.js";

const COVERAGE = 0.15; // the share of the map that the bubbles' areas add up to
const SMALLEST_DIAMETER = 5;
const CHARACTER_WIDTH = 6.5;
const LINE_HEIGHT = 24;
const SIDE_ROOM = 0.12; // of the bubbles' span

const caption = ({ topic_id, label, named }) =>
  `${topic_id} ${shortened(named ? label : label.split(", ")[0], 18)}`;

/** As many captions as fit without touching each other or the edge, in order of priority. */
function fittingCaptions(bubbles, { width, height }) {
  const pixelsPerUnit = (axis, pixels) => {
    const values = bubbles.map((bubble) => bubble[axis]);
    return (0.8 * pixels) / (Math.max(...values) - Math.min(...values) || 1);
  };
  const [xScale, yScale] = [pixelsPerUnit("x", width), pixelsPerUnit("y", height)];
  const touch = (a, b) =>
    Math.abs(a.y - b.y) * yScale < LINE_HEIGHT &&
    Math.abs(a.x - b.x) * xScale < (CHARACTER_WIDTH * (a.text.length + b.text.length + 2)) / 2;
  const [left, right] = [Math.min, Math.max].map((extreme) => extreme(...bubbles.map(({ x }) => x)));
  const placed = [];
  for (const bubble of bubbles) {
    const text = caption(bubble);
    const overhang = (CHARACTER_WIDTH * text.length) / 2 / xScale - SIDE_ROOM * (right - left);
    const x = left < right ? Math.max(left + overhang, Math.min(right - overhang, bubble.x)) : bubble.x;
    const candidate = { ...bubble, text, x };
    if (!placed.some((other) => touch(candidate, other))) placed.push(candidate);
  }
  return placed;
}

/** `matches` holds the topic ids that a search found, or is null. */
export function mapFigure({ chosen, topics, themes, points, selected, matches }, size) {
  const area = COVERAGE * size.width * size.height;
  const diameter = ({ document_share }) =>
    Math.max(SMALLEST_DIAMETER, Math.min(size.width / 4, 2 * Math.sqrt((area * document_share) / Math.PI)));
  const placed = (group) => ({ type: "scatter", x: group.map(({ x }) => x), y: group.map(({ y }) => y) });

  const hover = ({ label, topic_id, document_share, theme }) =>
    `<b>${plain(shortened(label, 40))}</b><br>Topic ${topic_id} · ` +
    (theme ? `${percent(document_share)}<br>Theme: ${plain(shortened(theme.label, 40))}` : "set aside");
  const byTheme = ({ theme }) => theme?.colour ?? colour("faint");
  const trace = (group, fill, opacity, line = { color: colour("surface"), width: 1 }) => ({
    ...placed(group),
    mode: "markers",
    customdata: group.map(({ topic_id }) => topic_id),
    hovertext: group.map(hover),
    hoverinfo: "text",
    marker: {
      size: group.map(diameter),
      color: group.map(fill),
      opacity,
      line,
    },
  });

  // The large are drawn first, so that they hide no small one.
  const bubbles = points
    .map((point) => ({ ...topics[point.topic_id], ...point, theme: themes.of(topics[point.topic_id]) }))
    .sort((a, b) => b.document_share - a.document_share);
  const opened = bubbles.filter(({ topic_id }) => topic_id === selected);
  const others = bubbles.filter(({ topic_id }) => topic_id !== selected);
  const isFound = ({ topic_id }) => !matches || matches.has(topic_id);
  const priority = (bubble) =>
    2 * (isFound(bubble) && !bubble.ignored) + (bubble.topic_id === selected ? 3 : bubble.named);
  const captions = fittingCaptions(
    [...bubbles].sort((a, b) => priority(b) - priority(a)),
    size,
  ).filter((bubble) => priority(bubble) > 1);

  // The margin leaves room for the captions of the outermost bubbles.
  const axis = (name, margin) => {
    const [low, high] = [Math.min, Math.max].map((extreme) => extreme(...points.map((point) => point[name])));
    const room = margin * (high - low || 1);
    return { visible: false, fixedrange: false, autorangeoptions: { include: [low - room, high + room] } };
  };
  return {
    title: `Topics of ${chosen.ref} by similarity`,
    filename: `${chosen.filename}-map`,
    data: [
      trace(
        others.filter((bubble) => !isFound(bubble)),
        () => colour("faint"),
        0.4,
      ),
      trace(others.filter(isFound), byTheme, 0.7),
      trace(opened, byTheme, 1, { color: colour("text"), width: 2 }),
      {
        ...placed(captions),
        mode: "text",
        text: captions.map(({ text }) => plain(text)),
        textfont: { size: 11, color: colour("text") },
        hoverinfo: "skip",
      },
    ],
    layout: {
      showlegend: false,
      // A finger that drags must scroll the page; a mouse may zoom, and keeps its zoom through redraws.
      dragmode: matchMedia("(pointer: fine)").matches && "zoom",
      uirevision: 1,
      xaxis: axis("x", SIDE_ROOM),
      yaxis: axis("y", 0.02),
    },
  };
}
