// Training's course: the change in gamma against its threshold for EM, perplexity for Gibbs.

import { colour, createChart } from "./chart.js";

export const createConvergenceChart = (signal) =>
  createChart({
    name: "Convergence chart",
    caption: "Training has settled when the line flattens or meets the threshold.",
    signal,
  });

export function convergenceFigure({ name, history, tol }) {
  const byGamma = history.some((entry) => entry.gamma_change != null);
  const [measure, title] = byGamma ? ["gamma_change", "Change in gamma"] : ["perplexity", "Perplexity"];
  const entries = history.filter((entry) => entry[measure] != null);
  const x = entries.map(({ iteration }) => iteration);
  const line = { type: "scatter", mode: "lines" };
  const data = [
    {
      ...line,
      mode: x.length > 40 ? "lines" : "lines+markers",
      name: title,
      x,
      y: entries.map((entry) => entry[measure]),
      line: { color: colour("series-0"), width: 2 },
      marker: { size: 5 },
      hovertemplate: "Iteration %{x}: %{y:,.4~r}<extra></extra>",
    },
  ];
  if (byGamma && tol > 0) {
    const style = { color: colour("chosen"), width: 1.5, dash: "dash" };
    data.push({
      ...line,
      name: `Threshold (${tol})`,
      x: [0, x.at(-1)],
      y: [tol, tol],
      line: style,
      hoverinfo: "skip",
    });
  }
  return {
    title: `Convergence of ${name}`,
    filename: `${name.replace("@", "-v")}-convergence`,
    data,
    layout: {
      showlegend: true,
      xaxis: {
        title: { text: "Iteration", font: { size: 12 } },
        rangemode: "tozero",
        showgrid: false,
        dtick: x.at(-1) < 8 ? 1 : undefined,
      },
      yaxis: byGamma
        ? { type: "log", dtick: "D2", tickformat: "~g", minorloglabels: "complete" }
        : { tickformat: ",~f" },
    },
  };
}
