// The Versions view: which version is live, and what the chosen one changed.

import { download, request } from "../api.js";
import { convergenceFigure, createConvergenceChart } from "../charts/convergence.js";
import { el } from "../dom.js";
import { counted, duration, moment, whole } from "../format.js";
import { versionHeading } from "../heading.js";
import { go, link } from "../route.js";
import { actionButton, badge, feedbackArea, figures } from "../widgets.js";
import { accuracyFigure, heldBack, warningsOf } from "./checks.js";
import { comparison } from "./comparison.js";
import { selectionTable } from "./selection.js";

function versionList(chosen) {
  const { name, versions } = chosen.model;
  const feedback = feedbackArea();

  function entry({ version, live, held_back, n_topics, created_at }) {
    const route = { view: "versions", model: name, version };
    async function makeLive() {
      await request(`models/${name}/live`, { method: "PUT", json: { version } });
      go(route);
    }
    const spoken = { "aria-label": `Make live: version ${version}` };
    return el(
      "li",
      el(
        "div.row.spread",
        el(
          "div",
          el(
            "a.name",
            { href: link(route), "aria-current": version === chosen.version && "true" },
            `Version ${version}`,
          ),
          !live && held_back?.length > 0 && [" ", badge("held back", "warn")],
          el("p.hint", `${counted(n_topics, "topic")} · ${moment(created_at)}`),
        ),
        live
          ? badge("live", "good")
          : actionButton("button.button.small", "Make live", feedback, makeLive, spoken),
      ),
    );
  }

  const list = el("ul.entries.scrolling", versions.map(entry));
  // scrollIntoView would move the page as well.
  requestAnimationFrame(() => {
    const row = list.querySelector("[aria-current]").closest("li");
    list.scrollTop = row.getBoundingClientRect().bottom - list.getBoundingClientRect().bottom;
  });

  return el(
    "section.card",
    el(
      "div",
      el("h2", "Versions"),
      el("p.hint", "Callers that ask for ", el("code", name), " get the live version."),
    ),
    feedback,
    list,
  );
}

function training(chosen, { options, corpus, quality, history, warnings, selection }, signal) {
  const feedback = feedbackArea();
  const chart = history.length > 0 && createConvergenceChart(signal);
  if (chart) chart.draw(() => convergenceFigure({ name: chosen.ref, history, tol: options?.tol }));
  const save = () => download(`models/${chosen.ref}/file`, `${chosen.filename}.safetensors`);
  return el(
    "section.card",
    el(
      "div.row.spread",
      el("h2", "Training"),
      actionButton("button.button.small", "Download model", feedback, save),
    ),
    feedback,
    options
      ? figures([
          accuracyFigure(quality),
          options.fit_for !== "topic_id" && ["Algorithm", options.algorithm],
          ["Mode", options.mode],
          corpus && ["Documents", whole(corpus.n_documents)],
          chart && ["Iterations", whole(history.at(-1).iteration)],
          chart && [selection.length ? "Time of the last fit" : "Time", duration(history.at(-1).seconds)],
        ])
      : el("p.muted", "This version was imported, so it has no training history."),
    warningsOf({ ...chosen, warnings }),
    selectionTable(selection),
    chart && chart.element,
  );
}

export async function versionsView({ chosen, signal }) {
  const get = (path, query) => request(path, { query, signal });
  const hasParent = chosen.model.versions.some(({ version }) => version === chosen.parent_version);
  const [info, changes, { topics }, parent] = await Promise.all([
    get(`models/${chosen.ref}`),
    get(`models/${chosen.ref}/changes`),
    get("topics", { model: chosen.ref, top_n: 1 }),
    hasParent ? get(`models/${chosen.name}@${chosen.parent_version}`) : null,
  ]);
  return el(
    "div.stack",
    versionHeading(chosen),
    !chosen.live && heldBack(chosen),
    el(
      "div.columns.three",
      versionList(chosen),
      comparison({ chosen, changes, topics, quality: info.quality, qualityBefore: parent?.quality }),
      training(chosen, info, signal),
    ),
  );
}
