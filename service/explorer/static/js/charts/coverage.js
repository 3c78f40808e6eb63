// Coverage against accuracy: a point for each threshold, with the picked one marked.

import { colour } from "./chart.js";

export function coverageFigure({ chosen, thresholds, picked }) {
  const points = (shown) => ({
    type: "scatter",
    x: shown.map(({ coverage }) => coverage),
    y: shown.map(({ accuracy }) => accuracy),
    customdata: shown.map(({ min_confidence }) => min_confidence),
    hovertemplate: "At %{customdata}: %{x:.1%} routed, %{y:.1%} of them right<extra></extra>",
  });
  const axis = (text, range) => ({
    title: { text, font: { size: 12 }, standoff: 12 },
    tickformat: ".1~%",
    range,
  });
  const worst = Math.min(...thresholds.map(({ accuracy }) => accuracy));
  return {
    title: `Coverage and accuracy of ${chosen.ref}, marked at a confidence of ${picked.min_confidence}`,
    filename: `${chosen.filename}-thresholds`,
    data: [
      { ...points(thresholds), mode: "lines+markers", line: { color: colour("series-0"), width: 2 } },
      { ...points([picked]), mode: "markers", marker: { color: colour("chosen"), size: 14 } },
    ],
    layout: {
      showlegend: false,
      hovermode: "closest",
      margin: { l: 8, r: 20, t: 12, b: 8 },
      // Falling, so that the mark moves the same way as the slider. A point on the very edge takes no click.
      xaxis: axis("Coverage", [1.03, -0.03]),
      yaxis: axis("Accuracy", [worst - 0.05, 1 + 0.06 * (1.05 - worst)]),
    },
  };
}
