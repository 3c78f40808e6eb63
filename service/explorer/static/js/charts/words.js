// A topic's words as bars.

import { colour, plain, shortened } from "./chart.js";

export function wordsFigure({ chosen, topic, words }) {
  // Positions, not categories: Plotly would read "1984" as a number, and join words shortened alike.
  const rows = words.map((_, row) => row);
  const bars = (name, measure, fill, width, offset) => ({
    type: "bar",
    orientation: "h",
    name,
    width,
    offset,
    x: words.map((entry) => entry[measure]),
    y: rows,
    hovertext: words.map(
      (entry) => `${plain(entry.word)}<br>${name}: ${(100 * entry[measure]).toPrecision(2)}%`,
    ),
    hoverinfo: "text",
    marker: { color: colour(fill) },
  });
  return {
    title: `Topic ${topic.topic_id} of ${chosen.ref}: ${shortened(topic.label, 60)}`,
    filename: `${chosen.filename}-topic-${topic.topic_id}`,
    data: [
      bars("In this topic", "weight", "series-0", 0.5, -0.38),
      bars("In all topics", "corpus_weight", "series-other", 0.2, 0.14),
    ],
    layout: {
      barmode: "overlay",
      xaxis: { tickformat: "~%", nticks: 5, tickangle: 0 },
      yaxis: {
        range: [Math.max(rows.length, 10) - 0.5, -0.5],
        tickvals: rows,
        ticktext: words.map(({ word }) => plain(shortened(word, 22))),
        tickfont: { color: colour("text") },
        showgrid: false,
      },
    },
  };
}
