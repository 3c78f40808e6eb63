// A Plotly chart in the page's colours, with a caption and image downloads.

import { el, fill } from "../dom.js";
import { actionButton, feedbackArea, showError } from "../widgets.js";

const CONFIG = { displayModeBar: false, showTips: false, typesetMath: false, doubleClick: "autosize" };

let library = null;

// Several megabytes: fetched when the first chart needs it, after the rest of the view is on screen.
function loadPlotly() {
  library ??= new Promise((resolve, reject) => {
    const onerror = () => {
      library = null;
      reject(new Error("The chart library could not be loaded. Check the connection and reload the page."));
    };
    document.head.append(
      el("script", { src: "explorer/plotly.min.js", onload: () => resolve(window.Plotly), onerror }),
    );
  });
  return library;
}

export const colour = (name) =>
  getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();

/** Plotly reads a subset of HTML in every string; users' text must pass through here. */
export const plain = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");

export const shortened = (text, length) => {
  const characters = [...text];
  return characters.length > length ? `${characters.slice(0, length - 1).join("")}…` : text;
};

function themed({ data, layout }) {
  const axis = {
    gridcolor: colour("line"),
    zeroline: false,
    automargin: true,
    fixedrange: true,
    ticklabelstandoff: 6,
  };
  return {
    data,
    layout: {
      paper_bgcolor: colour("surface"),
      plot_bgcolor: colour("surface"),
      font: { family: getComputedStyle(document.body).fontFamily, size: 12, color: colour("muted") },
      hoverlabel: {
        bgcolor: colour("surface"),
        bordercolor: colour("field-line"),
        font: { color: colour("text") },
      },
      legend: {
        orientation: "h",
        x: 1,
        xanchor: "right",
        y: 1,
        yanchor: "bottom",
        itemclick: false,
        itemdoubleclick: false,
      },
      margin: { l: 8, r: 8, t: 8, b: 8 },
      ...layout,
      xaxis: { ...axis, ...layout.xaxis },
      yaxis: { ...axis, ...layout.yaxis },
    },
  };
}

/**
 * `draw(describe, spoken)` takes a function from the chart's size to `{title, filename, data, layout}`,
 * which is called again when the size or the colour scheme changes, and what a screen reader should say.
 * `signal` ends the chart's life.
 */
export function createChart({ name, caption, signal, onPoint }) {
  const plot = el("div.plot", { role: "img", "aria-label": name });
  const feedback = feedbackArea();
  let describe = null;

  const size = () => ({ width: plot.clientWidth, height: plot.clientHeight });

  async function render() {
    if (!describe) return;
    const Plotly = await loadPlotly();
    if (signal.aborted || !describe || !plot.clientWidth) return;
    const isFirst = !plot.data;
    const { data, layout } = themed(describe(size()));
    await Plotly.react(plot, data, { ...layout, ...size() }, CONFIG);
    fill(feedback);
    if (isFirst && onPoint) plot.on("plotly_click", ({ points }) => onPoint(points[0].customdata));
  }

  let frame = 0;
  function schedule() {
    cancelAnimationFrame(frame);
    frame = requestAnimationFrame(() => render().catch((error) => showError(feedback, error)));
  }

  async function save(format) {
    if (!describe) return;
    const dimensions = { width: 900, height: 600 };
    const figure = describe(dimensions);
    const { data, layout } = themed(figure);
    layout.title = { text: plain(figure.title), x: 0.03, font: { color: colour("text"), size: 16 } };
    // Above the plot, a legend of several rows would grow into the title.
    layout.legend = {
      ...layout.legend,
      x: 0,
      xanchor: "left",
      y: 0.01,
      yref: "container",
      yanchor: "bottom",
    };
    layout.margin = { l: 32, r: 32, t: 72, b: 32 };
    const options = { format, filename: figure.filename, scale: format === "png" ? 2 : 1, ...dimensions };
    await (await loadPlotly()).downloadImage({ data, layout, config: CONFIG }, options);
  }

  const resizing = new ResizeObserver(schedule);
  resizing.observe(plot);
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", schedule, { signal });
  signal.addEventListener("abort", () => {
    resizing.disconnect();
    window.Plotly?.purge(plot);
  });

  const saveButton = (format) =>
    actionButton("button.button.small", format.toUpperCase(), feedback, () => save(format), {
      "aria-label": `Download ${name.toLowerCase()} as ${format.toUpperCase()}`,
    });

  return {
    element: el(
      "figure.chart",
      el("div.canvas", plot),
      el("figcaption.row", el("span.hint.grow", caption), saveButton("png"), saveButton("svg")),
      feedback,
    ),
    draw(description, spoken) {
      describe = description;
      plot.ariaLabel = spoken ? `${name}: ${spoken}` : name;
      schedule();
    },
    clear() {
      describe = null;
      plot.ariaLabel = name;
      window.Plotly?.purge(plot);
    },
  };
}
