// Shows the view that the address names.
//
// A view is an async function of `{route, models, chosen, signal}` that returns its element.
// `signal` is aborted when the user leaves, which ends the view's requests and charts.

import { latestOnly } from "./api.js";
import { categoriesView } from "./categories/view.js";
import { classifyView } from "./classify/view.js";
import { el, fill } from "./dom.js";
import { evaluateView } from "./evaluate/view.js";
import { markView, offerViews, refreshPicker } from "./picker.js";
import { currentRoute, link } from "./route.js";
import { READ_ONLY } from "./service.js";
import { topicsView } from "./topics/view.js";
import { trainView } from "./train/view.js";
import { trendsView } from "./trends/view.js";
import { versionsView } from "./versions/view.js";
import { empty, loading, worded } from "./widgets.js";

const READING_VIEWS = { topics: topicsView, classify: classifyView };
const OTHER_VIEWS = {
  trends: trendsView,
  evaluate: evaluateView,
  categories: categoriesView,
  versions: versionsView,
  train: trainView,
};
const VIEWS = READ_ONLY ? READING_VIEWS : { ...READING_VIEWS, ...OTHER_VIEWS };

const main = document.querySelector("main");
const nextSignal = latestOnly();

function nothingToShow(models) {
  const action = (text, route) => el("a.button.primary", { href: link(route) }, text);
  if (!models.length) {
    return empty(
      "No model yet",
      "Train one from a file of documents, and it appears here.",
      action("Train a model", { view: "train" }),
    );
  }
  return empty(
    "No such model or version",
    "It may have been deleted.",
    action("Show another", { model: models[0].name }),
  );
}

async function build(signal) {
  const route = currentRoute();
  const { models, chosen } = await refreshPicker(signal);
  const home = models.length ? "topics" : "train";
  const view = Object.hasOwn(VIEWS, route.view) ? route.view : home;
  markView(view, chosen);
  return chosen || view === "train" ? VIEWS[view]({ route, models, chosen, signal }) : nothingToShow(models);
}

async function show() {
  const signal = nextSignal();
  const hadFocus = main.contains(document.activeElement);
  fill(main, loading());
  const content = await build(signal).catch((error) =>
    empty(
      "This could not be loaded",
      worded(error.message),
      el("button.button", { type: "button", onclick: show }, "Try again"),
    ),
  );
  if (signal.aborted) return;
  // A view has a title of its own; a message in its place serves as one.
  if (!content.querySelector("h1")) content.querySelector("h2").ariaLevel = 1;
  fill(main, content);
  if (hadFocus) main.focus({ preventScroll: true });
}

offerViews(Object.keys(VIEWS));
addEventListener("hashchange", show);
show();
