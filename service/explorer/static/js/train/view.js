// The Train view: the form, beside every active job and the latest ones.

import { KeyRefused, latestOnly, request } from "../api.js";
import { el, fill } from "../dom.js";
import { moment } from "../format.js";
import { refreshPicker } from "../picker.js";
import { currentRoute, link, remember } from "../route.js";
import { createStoredFiles } from "../uploads.js";
import { feedbackArea, notice, showError } from "../widgets.js";
import { trainForm } from "./form.js";
import { createJobCard, statusBadge } from "./job.js";

const RECENT_JOBS = 6;
const [BUSY_POLL_MS, IDLE_POLL_MS] = [500, 4000];
const STEPS = [
  ["Choose a file", "Any export with a column of text: tickets, reviews, articles."],
  ["Train", "The service finds the groups of words that occur together: the topics."],
  [
    "Look, name and use",
    "Tidy the topics, download a report, and classify new text here or through the API.",
  ],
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

function recentJobs(jobs) {
  const entry = (job) =>
    el(
      "li",
      el(
        "div.row",
        el(
          "a.name",
          { href: link({ ...currentRoute(), view: "train", job: job.id }) },
          job.version ? `${job.model}@${job.version}` : job.model,
        ),
        el("span.hint.grow", moment(job.created_at)),
        statusBadge(job),
      ),
    );
  return el("section.card", el("h2", "Recent jobs"), el("ul.entries", jobs.map(entry)));
}

export async function trainView({ route, models, chosen, signal }) {
  const [trouble, cards, recent] = [feedbackArea(), el("div.stack"), el("div.stack")];
  const nextSignal = latestOnly(signal);
  // By job id, `{job, card, upload}`. A job that ends keeps its card.
  const watched = new Map();
  let [timer, shownRecent] = [0, null];

  function watch(job) {
    if (!watched.has(job.id)) {
      watched.set(job.id, { card: createJobCard(job, signal) });
      cards.prepend(watched.get(job.id).card.element);
    }
    return Object.assign(watched.get(job.id), { job });
  }

  async function refresh(signal) {
    const list = async (query) => (await request("jobs", { query, signal })).jobs;
    // In this order, so that a job that starts meanwhile is not missed.
    const active = [...(await list({ status: "queued" })), ...(await list({ status: "running" }))];
    const isLeaving = ({ job }) => !job.finished_at && !active.some(({ id }) => id === job.id);
    const left = await Promise.all(
      [...watched.values()].filter(isLeaving).map(({ job }) => request(`jobs/${job.id}`, { signal })),
    );
    const latest = await list({ limit: RECENT_JOBS });
    // The header follows the user's own job, and not a colleague's.
    const published = left.find(({ id, version }) => version && id === currentRoute().job);
    if (published)
      remember({ model: published.model, version: published.promoted ? null : published.version });
    if (left.length || !active.length) {
      const before = JSON.stringify(models);
      ({ models } = await refreshPicker(signal));
      if (JSON.stringify(models) !== before) form.setModels(models);
    }
    [...active.reverse(), ...left].forEach(watch);
    for (const { job, card, upload } of watched.values()) card.show(job, models, upload);
    // Drawing the list again would take the keyboard's focus from it.
    const summary = latest.map(({ id, status }) => id + status).join();
    if (summary !== shownRecent) fill(recent, latest.length ? recentJobs(latest) : introduction());
    shownRecent = summary;
  }

  async function poll() {
    clearTimeout(timer);
    if (signal.aborted) return;
    try {
      await refresh(nextSignal());
      fill(trouble);
    } catch (error) {
      if (error instanceof KeyRefused || error.name === "AbortError") return showError(trouble, error);
      // An accepted job outlives any trouble of the service's, so keep asking.
      fill(trouble, notice(`${error.message} Trying again…`, "warn"));
    }
    const isBusy = [...watched.values()].some(({ job }) => !job.finished_at);
    timer = setTimeout(poll, isBusy ? BUSY_POLL_MS : IDLE_POLL_MS);
  }

  const form = trainForm({
    models,
    chosen,
    signal,
    onStored: () => stored.load().catch((error) => showError(trouble, error)),
    onStarted(job, upload) {
      if (signal.aborted) return;
      remember({ view: "train", job: job.id });
      const { card } = Object.assign(watch(job), { upload });
      card.show(job, models, upload);
      card.element.scrollIntoView({ block: "nearest" });
      poll();
    },
  });

  // Unnamed, the header would show whichever model comes first, which may be a colleague's new one.
  if (chosen) remember({ view: "train", model: chosen.name });

  const stored = createStoredFiles(signal, form.setCorpora);
  await stored.load();

  if (route.job) {
    await request(`jobs/${encodeURIComponent(route.job)}`, { signal }).then(watch, (error) =>
      fill(cards, notice(error.message, "warn")),
    );
  }
  await poll();

  return el(
    "div.stack",
    el("h1", models.length ? "Train a model" : "Train your first model"),
    el("div.columns", form.element, el("div.stack", trouble, cards, recent, stored.element)),
  );
}
