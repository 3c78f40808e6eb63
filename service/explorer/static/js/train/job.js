// One job, followed until it ends: progress, the convergence chart, and what to do next.

import { request, Unavailable } from "../api.js";
import { convergenceFigure, createConvergenceChart } from "../charts/convergence.js";
import { el, fill } from "../dom.js";
import { downloadScored } from "../files.js";
import { counted, duration, whole } from "../format.js";
import { refreshPicker } from "../picker.js";
import { link } from "../route.js";
import { actionButton, badge, feedbackArea, notice, showError } from "../widgets.js";

const POLL_MS = 400;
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

export const statusBadge = (status) => badge(status, TONES[status]);

function describeProgress({ stage, iteration, max_iter, seconds_left }) {
  return [
    STAGES[stage] ?? stage,
    stage === "reading" && iteration > 0 && counted(iteration, "document"),
    stage === "training" && max_iter && `iteration ${whole(iteration)} of at most ${whole(max_iter)}`,
    seconds_left != null && `about ${duration(seconds_left)} left`,
  ]
    .filter(Boolean)
    .join(" · ");
}

function outcome(job, upload, feedback) {
  if (job.status === "failed") return notice(job.error.detail, "bad");
  if (job.status === "cancelled") return notice("Training was cancelled. No version was made.");
  const to = (view) => ({ href: link({ view, model: job.model, version: job.version }) });
  const query = { model: `${job.model}@${job.version}`, format: "csv", include: "text", ...upload?.query };
  return [
    notice(
      `Version ${job.version} is ready${job.promoted ? " and live" : ", but was held back for you to compare and promote"}.`,
      "good",
    ),
    job.warnings.map(({ detail }) => notice(detail, "warn")),
    el(
      "div.row",
      el("a.button.primary", to("topics"), "Explore the topics"),
      (job.version > 1 || !job.promoted) && el("a.button", to("versions"), "Compare"),
      // The browser holds the file only until the view is left.
      upload
        ? actionButton("button.button", "Download scored file", feedback, () =>
            downloadScored(upload.file, query),
          )
        : el("a.button", to("classify"), "Score a file"),
    ),
  ];
}

/** `onPublished` gets the models once the job has added a version. */
export function followJob({ job, upload, onPublished, signal }) {
  const path = `jobs/${job.id}`;
  const [status, stage, feedback, trouble] = [
    el("span", { role: "status" }),
    el("span.muted"),
    feedbackArea(),
    feedbackArea(),
  ];
  const bar = el("progress", { "aria-label": "Training progress" });
  const cancel = actionButton("button.button.small", "Cancel training", feedback, () =>
    request(`${path}/cancel`, { method: "POST" }),
  );
  const body = el("div.stack", el("div", bar, el("div.row.spread", stage, cancel)));
  const chart = createConvergenceChart(signal);

  function show({ status: state, progress, history }) {
    if (status.textContent !== state) fill(status, statusBadge(state));
    fill(stage, describeProgress(progress));
    if (progress.stage === "training" && progress.max_iter)
      bar.value = progress.iteration / progress.max_iter;
    else bar.removeAttribute("value");
    chart.element.hidden = !history.length;
    if (history.length) chart.draw(() => convergenceFigure({ name: job.model, history, tol: progress.tol }));
  }

  async function poll() {
    show(job);
    while (!job.finished_at) {
      await new Promise((resolve) => setTimeout(resolve, POLL_MS));
      try {
        job = await request(path, { signal });
        fill(trouble);
        show(job);
      } catch (error) {
        // An accepted job outlives a restart of the service, so keep asking.
        if (!(error instanceof Unavailable)) throw error;
        fill(trouble, notice(`${error.message} Trying again…`, "warn"));
      }
    }
    fill(body, outcome(job, upload, feedback));
    if (job.status === "succeeded") onPublished((await refreshPicker(signal)).models);
  }
  poll().catch((error) => showError(trouble, error));

  return el(
    "section.card",
    { "aria-label": "Training job" },
    el("div.row.spread", el("h2", `Training ${job.model}`), status),
    trouble,
    body,
    feedback,
    chart.element,
  );
}
