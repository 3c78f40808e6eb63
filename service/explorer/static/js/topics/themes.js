// Themes, the level above the topics. They are stored only by becoming categories.

import { latestOnly, request } from "../api.js";
import { askToAdopt, changesTo, listChanges, makeChanges } from "../categories/adoption.js";
import { ask } from "../dialog.js";
import { el, fill } from "../dom.js";
import { percent } from "../format.js";
import { currentRoute, reload, remember } from "../route.js";
import { READ_ONLY } from "../service.js";
import { feedbackArea, field, select, showError } from "../widgets.js";

const GOLDEN_ANGLE = 137.5; // keeps any number of hues apart
const LIGHTNESS = [66, 52, 76];

/** `all()` gives the themes, each with a `colour`. `onChange()` follows each `load()` but the first. */
export async function createThemes({ chosen, topics, signal, onChange, onPick }) {
  const [feedback, nextSignal] = [feedbackArea(), latestOnly(signal)];
  let themes = [];

  const asCategories = () =>
    new Map(themes.flatMap(({ label, topic_keys }) => topic_keys.map((key) => [key, label])));
  const of = ({ topic_key }) => themes.find(({ topic_keys }) => topic_keys.includes(topic_key));

  const chip = (theme) =>
    el(
      "button.button.small.chip",
      { type: "button", onclick: () => onPick(theme) },
      el("span.swatch", { style: `--series: ${theme.colour}` }),
      el("span.clip", theme.label),
      el("span.muted", percent(theme.document_share)),
    );

  async function fetchThemes() {
    fill(feedback);
    const query = { n: currentRoute().themes };
    const found = await request(`models/${chosen.ref}/themes`, { query, signal: nextSignal() });
    themes = found.themes.map((theme, at) => ({
      ...theme,
      colour: `hsl(${Math.round(220 + GOLDEN_ANGLE * at) % 360}, 58%, ${LIGHTNESS[at % 3]}%)`,
    }));
    count.value = themes.length;
    fill(chips, themes.map(chip));
    adopt.hidden = READ_ONLY || !changesTo(topics, asCategories()).length;
  }
  const load = () => fetchThemes().then(onChange, (error) => showError(feedback, error));

  function recount() {
    if (!count.reportValidity()) return;
    remember({ themes: count.value || null });
    load();
  }

  // The categories now decide the themes.
  function showAdopted() {
    remember({ themes: null });
    reload();
  }

  function askToMove(topic) {
    const others = themes.filter((theme) => theme !== of(topic)).map(({ label }) => [label, label]);
    const changes = () =>
      changesTo(
        [topic, ...topics.filter((other) => other !== topic)],
        asCategories().set(topic.topic_key, menu.value),
      );
    const list = () => fill(listed, listChanges(chosen, changes()));
    const [menu, listed] = [select({ onchange: list }, others), el("div.stack")];
    list();
    ask({
      title: `Move “${topic.label}”`,
      content: [
        field("To the theme", menu, "To remember this, the themes become the model's categories."),
        listed,
      ],
      confirm: "Move",
      action: () => makeChanges(chosen, changes()).then(showAdopted),
    });
  }

  const chips = el("div.row.chips");
  const count = el("input.count", { type: "number", min: 1, max: topics.length, onchange: recount });
  const title = "Adopt the themes as categories";
  const onclick = () =>
    askToAdopt({ title, chosen, changes: changesTo(topics, asCategories()), onDone: showAdopted });
  const adopt = el("button.button.small", { type: "button", hidden: true, onclick }, "Adopt as categories");
  await fetchThemes().catch((error) => showError(feedback, error));

  return {
    element: el(
      "div.card.themes",
      el("div.row", el("label.row.name", "Themes", count), adopt),
      chips,
      feedback,
    ),
    all: () => themes,
    of,
    load,
    askToMove,
  };
}
