// Coverage against accuracy: a point for each threshold, with the picked one marked.

import { colour } from "./chart.js";

export function coverageFigure({ chosen, thresholds, picked }) {
  const points = (shown) => ({
    type: "scatter",
    x: shown.map(({ coverage }) => coverage),
    y: shown.map(({ accuracy }) => accuracy),
    customdata: shown.map(({ min_confidence }) => min_confidence),
    cliponaxis: false,
    hovertemplate: "At %{customdata}: %{x:.1%} routed, %{y:.1%} of them right<extra></extra>",
  });
  const axis = (text, range) => ({
    title: { text, font: { size: 12 }, standoff: 12 },
    tickformat: ".1~%",
    range,
  });
  const worst = Math.min(...thresholds.map(({ accuracy }) => accuracy));
  return {
    title: `Coverage and accuracy of ${chosen.ref}, marked at min_confidence ${picked.min_confidence}`,
    filename: `${chosen.filename}-thresholds`,
    data: [
      { ...points(thresholds), mode: "lines+markers", line: { color: colour("series-0"), width: 2 } },
      { ...points([picked]), mode: "markers", marker: { color: colour("chosen"), size: 14 } },
    ],
    layout: {
      showlegend: false,
      hovermode: "closest",
      margin: { l: 8, r: 20, t: 12, b: 8 },
      // Falling, so that the mark moves the same way as the slider.
      xaxis: axis("Coverage", [1, 0]),
      yaxis: axis("Accuracy", [Math.max(0, worst - 0.05), 1]),
    },
  };
}
