// A topic's words as bars.

import { colour, plain, shortened } from "./chart.js";

export function wordsFigure({ chosen, topic, words }) {
  // Positions, not categories: Plotly would read "1984" as a number, and join words shortened alike.
  const rows = words.map((_, row) => row);
  return {
    title: `Topic ${topic.topic_id} of ${chosen.ref}: ${shortened(topic.label, 60)}`,
    filename: `${chosen.filename}-topic-${topic.topic_id}`,
    data: [
      {
        type: "bar",
        orientation: "h",
        x: words.map(({ weight }) => weight),
        y: rows,
        hovertext: words.map(({ word, weight }) => `${plain(word)} · ${(100 * weight).toPrecision(2)}%`),
        hoverinfo: "text",
        marker: { color: colour("series-0"), cornerradius: 2 },
      },
    ],
    layout: {
      bargap: 0.3,
      xaxis: { tickformat: "~%", nticks: 5, tickangle: 0 },
      yaxis: {
        range: [Math.max(rows.length, 10) - 0.5, -0.5],
        tickvals: rows,
        ticktext: words.map(({ word }) => plain(shortened(word, 22))),
        tickfont: { color: colour("text") },
        ticklabelstandoff: 6,
        showgrid: false,
      },
    },
  };
}
