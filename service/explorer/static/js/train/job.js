// One job's card: progress, the convergence chart, and what to do next.

import { request } from "../api.js";
import { convergenceFigure, createConvergenceChart } from "../charts/convergence.js";
import { el, fill } from "../dom.js";
import { downloadScored } from "../files.js";
import { counted, duration, whole } from "../format.js";
import { link } from "../route.js";
import { accuracyFigure, heldBack, warningsOf } from "../versions/checks.js";
import { selectionTable } from "../versions/selection.js";
import { actionButton, badge, feedbackArea, figures, notice, showError } from "../widgets.js";
import { explained } from "../wording.js";
import { boilerplatePassages } from "./boilerplate.js";

const TONES = { queued: "plain", running: "info", succeeded: "good", failed: "bad", cancelled: "warn" };
const STAGES = {
  queued: "Waiting for a worker",
  starting: "Starting",
  reading: "Reading the documents",
  selecting: "Choosing the number of topics",
  training: "Training",
  evaluating: "Evaluating the topics",
  publishing: "Saving the model",
};
const STEPS = { selecting: "trial", training: "iteration" };

export const statusBadge = ({ status, held_back }) =>
  held_back?.length ? badge("held back", "warn") : badge(status, TONES[status]);

export function describeProgress({ stage, iteration, max_iter, seconds_left }) {
  return [
    STAGES[stage] ?? stage,
    stage === "reading" && iteration > 0 && counted(iteration, "document"),
    STEPS[stage] && max_iter && `${STEPS[stage]} ${whole(iteration)} of at most ${whole(max_iter)}`,
    seconds_left != null && `about ${duration(seconds_left)} left`,
  ]
    .filter(Boolean)
    .join(" · ");
}

/** How the job's version stands now, which need not be as the job left it. */
function standingOf(job, models) {
  const versions = models.find(({ name }) => name === job.model)?.versions ?? [];
  const record = versions.find(({ version }) => version === job.version);
  if (!record) return "has been deleted";
  if (record.live) return "is ready and live";
  if (job.promoted) return "is no longer live";
  return job.held_back?.length ? "is ready, but was held back" : "is ready for you to compare and make live";
}

function outcome(job, standing, upload, feedback) {
  if (job.status === "failed") return notice(explained(job.error), "bad");
  if (job.status === "cancelled") return notice("Training was cancelled. No version was made.");
  const seconds = (new Date(job.finished_at) - new Date(job.started_at)) / 1000;
  const summary = `Version ${job.version} ${standing}. It took ${duration(seconds)}.`;
  if (standing.endsWith("deleted")) return notice(summary);
  const ref = `${job.model}@${job.version}`;
  const to = (view) => ({ href: link({ view, model: job.model, version: job.version }) });
  const query = { model: ref, format: "csv", include: "text", ...upload?.query };
  const facts = el("div.stack");
  request(`models/${ref}`).then(
    ({ quality, n_topics, corpus, selection }) =>
      fill(
        facts,
        figures([
          accuracyFigure(quality),
          ["Topics", whole(n_topics)],
          ["Documents", whole(corpus?.n_documents)],
        ]),
        selectionTable(selection),
      ),
    (error) => showError(facts, error),
  );
  return [
    notice(summary, standing.endsWith("and live") ? "good" : "info"),
    !standing.endsWith("and live") && heldBack(job),
    warningsOf(job),
    upload && boilerplatePassages(job, upload, feedback),
    el(
      "div.row",
      el("a.button.primary", to("topics"), "Explore the topics"),
      (job.version > 1 || !job.promoted) && el("a.button", to("versions"), "Compare"),
      // The browser holds the file only until the view is left.
      upload
        ? actionButton("button.button", "Download scored file", feedback, () =>
            downloadScored(upload.file, query, feedback),
          )
        : el("a.button", to("classify"), "Score a file"),
    ),
    facts,
  ];
}

/** `show(job, models, upload)` brings the card up to date. */
export function createJobCard({ id, model }, signal) {
  const [status, stage, feedback] = [el("span", { role: "status" }), el("span.muted"), feedbackArea()];
  const bar = el("progress", { "aria-label": "Training progress" });
  const cancel = actionButton("button.button.small", "Cancel training", feedback, () =>
    request(`jobs/${id}/cancel`, { method: "POST" }),
  );
  const body = el("div.stack", el("div", bar, el("div.row.spread", stage, cancel)));
  const chart = createConvergenceChart(signal);
  let [shownStanding, nDrawn] = [null, 0];

  return {
    element: el(
      "article.card",
      { "aria-label": `Training ${model}` },
      el("div.row.spread", el("h2", `Training ${model}`), status),
      body,
      feedback,
      chart.element,
    ),
    show(job, models, upload) {
      const { progress, history } = job;
      if (status.textContent !== statusBadge(job).textContent) fill(status, statusBadge(job));
      fill(stage, describeProgress(progress));
      if (STEPS[progress.stage] && progress.max_iter) bar.value = progress.iteration / progress.max_iter;
      else bar.removeAttribute("value");
      chart.element.hidden = !history.length;
      if (history.length && history.length !== nDrawn)
        chart.draw(() => convergenceFigure({ name: model, history, tol: progress.tol }));
      nDrawn = history.length;
      const standing = job.finished_at && standingOf(job, models);
      if (standing !== shownStanding) fill(body, outcome(job, standing, upload, feedback));
      shownStanding = standing;
    },
  };
}
