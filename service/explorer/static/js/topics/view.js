// The Topics view: one version's figures, list, map and opened topic, kept in step.

import { download, request } from "../api.js";
import { createChart } from "../charts/chart.js";
import { mapFigure } from "../charts/map.js";
import { createDocuments } from "../documents.js";
import { el } from "../dom.js";
import { decimal, percent, whole } from "../format.js";
import { versionHeading } from "../heading.js";
import { remember } from "../route.js";
import { READ_ONLY } from "../service.js";
import { accuracyFigure } from "../versions/checks.js";
import { actionButton, feedbackArea, figures, notice, showError } from "../widgets.js";
import { createDetail } from "./detail.js";
import { createEdits } from "./edits.js";
import { createList } from "./list.js";
import { createThemes } from "./themes.js";

const smallButton = (text, onclick) => el("button.button.small", { type: "button", onclick }, text);

function overview(chosen, { corpus, quality }, onSuggest, feedback) {
  const report = () => download(`models/${chosen.ref}/report`, `${chosen.filename}-report.html`);
  const table = (text, format, extension) =>
    actionButton(
      "button.button.small",
      text,
      feedback,
      () =>
        download("topics", `${chosen.filename}-topics.${extension}`, {
          query: { model: chosen.ref, format },
        }),
      { "aria-label": `Download topics as ${text}` },
    );
  return el(
    "div.row.overview",
    el("div.grow.title", versionHeading(chosen)),
    figures([
      ["Topics", whole(chosen.n_topics)],
      corpus && ["Documents", whole(corpus.n_documents)],
      accuracyFigure(quality),
      ["Words", whole(chosen.n_words), "The size of the vocabulary."],
      quality && [
        "Coherence",
        decimal(quality.coherence),
        "Mean NPMI, from -1 to 1: how often a topic's top words occur together.",
      ],
      quality && ["Diversity", percent(quality.diversity), "The share of top words that are distinct."],
      quality?.perplexity != null && [
        "Perplexity",
        whole(quality.perplexity),
        "On held-out documents; lower is better.",
      ],
    ]),
    el(
      "div.row",
      !READ_ONLY && [
        el("button.button", { type: "button", onclick: onSuggest }, "Suggest edits"),
        actionButton("button.button.primary", "Download the report", feedback, report),
      ],
      table("CSV", "csv", "csv"),
      table("LaTeX", "latex", "tex"),
    ),
  );
}

export async function topicsView({ route, chosen, signal }) {
  const [{ topics }, info] = await Promise.all([
    request("topics", { query: { model: chosen.ref }, signal }),
    request(`models/${chosen.ref}`, { signal }),
  ]);
  const asked = topics.find(({ topic_id, topic_key }) => [topic_key, String(topic_id)].includes(route.topic));
  let hasWalked = false;
  const themes = await createThemes({
    chosen,
    topics,
    signal,
    onChange() {
      list.arrange();
      drawMap();
    },
    onPick: (theme) => open(list.turnTo(theme), { walking: true }),
  });
  const state = {
    chosen,
    topics,
    themes,
    points: null,
    matches: null,
    selected: null,
  };

  const drawMap = () => state.points && map.draw((size) => mapFigure(state, size));

  function show(topicId) {
    state.selected = topicId;
    list.select(topicId);
    detail.show(topics[topicId]);
    documents.show(topics[topicId]);
    drawMap();
  }

  // An id may come to mean another topic, and a bare name another version.
  const address = () => ({
    model: chosen.name,
    version: chosen.version,
    topic: topics[state.selected].topic_key,
  });

  /** A walk through the list with the arrow keys is one step back, however long it is. */
  function open(topicId, { walking = false } = {}) {
    show(topicId);
    remember(address(), !(walking && hasWalked));
    hasWalked = walking;
    if (!walking) detail.element.scrollIntoView({ block: "nearest" });
  }

  function nearest({ topic_id }) {
    const [from, at] = [state.points?.[topic_id], (topic) => state.points[topic.topic_id]];
    const distance = (topic) => (from ? Math.hypot(at(topic).x - from.x, at(topic).y - from.y) : 0);
    return topics.filter((topic) => topic.topic_id !== topic_id).sort((a, b) => distance(a) - distance(b));
  }

  const edits = createEdits({ chosen, topics, signal, nearest });
  const actionsFor = (topic, feedback) => [
    smallButton("Read its documents", documents.reveal),
    !topic.ignored && themes.all().length > 1 && smallButton("Move…", () => themes.askToMove(topic)),
    topics.length > 1 && smallButton("Merge…", () => edits.askToMerge(topic)),
    smallButton("Split…", () => edits.askToSplit(topic)),
    actionButton("button.button.small", topic.ignored ? "Bring back" : "Set aside", feedback, () => {
      remember(address());
      return edits.setAside([topic.topic_key], !topic.ignored);
    }),
  ];

  const list = createList({
    chosen,
    topics,
    themes,
    signal,
    onOpen: open,
    onMatches(matches) {
      state.matches = matches;
      drawMap();
    },
  });
  const documents = createDocuments({ chosen, topics, signal });
  const detail = createDetail({
    chosen,
    topics,
    actionsFor,
    startRelevance: Number.isFinite(Number(route.relevance)) ? route.relevance : 1,
    signal,
    onSlide: (relevance) => remember({ ...address(), relevance }),
    onRename({ topic_id, label, named, category }) {
      Object.assign(topics[topic_id], { label, named, category });
      list.relabel(topic_id);
      documents.retitle();
      themes.load();
      drawMap();
    },
  });
  const caption = "Similar topics lie close. Area is share, and colour is theme.";
  const map = createChart({ name: "Topic map", caption, signal, onPoint: open });
  const [feedback, mapFeedback] = [feedbackArea(), feedbackArea()];

  request(`models/${chosen.ref}/map`, { signal }).then(
    ({ points }) => {
      state.points = points;
      drawMap();
    },
    (error) => showError(mapFeedback, error),
  );
  show(asked?.topic_id ?? list.first());
  // On a phone the topic lies below the list.
  if (asked) requestAnimationFrame(() => detail.element.scrollIntoView({ block: "nearest" }));
  if (route.topic && !asked) {
    const missing = `Version ${chosen.version} does not have the topic that was asked for.`;
    feedback.append(notice(missing, "warn"));
  }

  return el(
    "div.stack",
    overview(chosen, info, edits.suggest, feedback),
    feedback,
    themes.element,
    el(
      "div.workspace",
      list.element,
      el(
        "section.card.topic-map",
        el(
          "div.row.spread",
          el("h2", "Map"),
          el("span.hint.with-mouse", "Drag to zoom, double-click to reset"),
        ),
        mapFeedback,
        map.element,
      ),
      detail.element,
      !READ_ONLY && documents.element,
    ),
  );
}
