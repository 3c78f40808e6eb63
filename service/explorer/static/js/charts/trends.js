// Shares as lines over time, or as bars across a field.
//
// A trace is `{name, points}`, and a point `{label, x, share, size, isShaky, target}`. A click gives its target.

import { counted, percent } from "../format.js";
import { colour, plain, shortened } from "./chart.js";

const SHARE_AXIS = { tickformat: ".1~%", rangemode: "tozero" };
const LEGEND = { orientation: "h", x: 0, y: 1, yanchor: "bottom", itemclick: false, itemdoubleclick: false };

const hover = (name, { label, share, size }) =>
  `${plain(shortened(name, 60))}<br>${plain(label)}: ${percent(share)} of ${counted(size, "document")}`;

const common = ({ name, points }) => ({
  name: plain(shortened(name, 28)),
  customdata: points.map(({ target }) => target),
  hovertext: points.map((point) => hover(name, point)),
  hoverinfo: "text",
});

export function linesFigure(traces, ticks, { width }) {
  const step = Math.ceil(ticks.length / Math.max(2, Math.floor(width / 90)));
  const shown = ticks.filter((_, at) => (ticks.length - 1 - at) % step === 0);
  const top = Math.max(0.01, ...traces.flatMap(({ points }) => points.map(({ share }) => share)));
  return {
    data: traces.map((trace, at) => ({
      ...common(trace),
      type: "scatter",
      mode: "lines+markers",
      cliponaxis: false,
      x: trace.points.map(({ x }) => x),
      y: trace.points.map(({ share }) => share),
      line: { color: colour(`series-${at}`), width: 2 },
      marker: {
        size: ticks.length > 60 ? 4 : 9,
        color: trace.points.map(({ isShaky }) => colour(isShaky ? "surface" : `series-${at}`)),
        line: { color: colour(`series-${at}`), width: 1.5 },
      },
    })),
    layout: {
      showlegend: true,
      legend: LEGEND,
      hovermode: "closest",
      xaxis: {
        tickvals: shown.map(({ x }) => x),
        ticktext: shown.map(({ label }) => label),
        showgrid: false,
      },
      // Room at both ends, since a point on the edge takes no click.
      yaxis: { ...SHARE_AXIS, range: [-0.04 * top, 1.08 * top] },
    },
  };
}

export function barsFigure(traces, ticks, { width }) {
  const name = ({ label, size }) => `${plain(shortened(label, width < 500 ? 12 : 28))} (${size})`;
  return {
    data: traces.map((trace, at) => ({
      ...common(trace),
      type: "bar",
      orientation: "h",
      x: trace.points.map(({ share }) => share),
      y: trace.points.map(({ x }) => x),
      marker: { color: colour(`series-${at}`) },
    })),
    layout: {
      showlegend: true,
      legend: { ...LEGEND, traceorder: "normal" },
      hovermode: "closest",
      barmode: "stack",
      xaxis: SHARE_AXIS,
      yaxis: {
        tickvals: ticks.map(({ x }) => x),
        ticktext: ticks.map(name),
        autorange: "reversed",
        showgrid: false,
      },
    },
  };
}
