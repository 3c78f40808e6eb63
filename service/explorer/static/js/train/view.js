// The Train view: the form, beside the job that it started or the latest jobs.

import { latestOnly, listAll, request } from "../api.js";
import { el, fill } from "../dom.js";
import { moment } from "../format.js";
import { link, remember } from "../route.js";
import { trainForm } from "./form.js";
import { followJob, statusBadge } from "./job.js";

const RECENT_JOBS = 6;
const STEPS = [
  ["Choose a file", "Any export with a column of text: tickets, reviews, articles."],
  ["Train", "The service finds the groups of words that occur together: the topics."],
  ["Look, name and use", "Name the topics, then classify new text here or through the API."],
];

const introduction = () =>
  el(
    "section.card",
    el("h2", "How it works"),
    el(
      "ol.steps",
      STEPS.map(([title, text]) => el("li", el("h3", title), el("p.muted", text))),
    ),
    el(
      "p.hint",
      "No file at hand? ",
      el("code", "lda-service serve --demo"),
      " starts with a model to look at.",
    ),
  );

function recentJobs(jobs, route) {
  const entry = (job) =>
    el(
      "li",
      el(
        "div.row",
        el(
          "a.name",
          { href: link({ ...route, view: "train", job: job.id }) },
          job.version ? `${job.model}@${job.version}` : job.model,
        ),
        el("span.hint.grow", moment(job.created_at)),
        statusBadge(job.status),
      ),
    );
  return el("section.card", el("h2", "Recent jobs"), el("ul.entries", jobs.map(entry)));
}

export async function trainView({ route, models, signal }) {
  const [corpora, { jobs }] = await Promise.all([
    listAll("corpora", signal),
    request("jobs", { query: { limit: RECENT_JOBS }, signal }),
  ]);
  const side = el("div.stack");
  const nextSignal = latestOnly(signal);

  function follow(job, upload) {
    const others = jobs.filter(({ id }) => id !== job.id);
    const onPublished = (published) => form.setModels(published);
    fill(
      side,
      followJob({ job, upload, onPublished, signal: nextSignal() }),
      others.length > 0 && recentJobs(others, route),
    );
  }

  const form = trainForm({
    models,
    corpora,
    onStarted(job, upload) {
      if (signal.aborted) return;
      remember({ view: "train", job: job.id });
      follow(job, upload);
      side.scrollIntoView({ block: "nearest" });
    },
  });

  const running = jobs.find(({ finished_at }) => !finished_at);
  const job = route.job ? await request(`jobs/${encodeURIComponent(route.job)}`, { signal }) : running;
  if (job) follow(job);
  else fill(side, models.length && jobs.length ? recentJobs(jobs, route) : introduction());

  return el(
    "div.stack",
    el("h1", models.length ? "Train a model" : "Train your first model"),
    el("div.columns", form.element, side),
  );
}
