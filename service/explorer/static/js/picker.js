// The header: the view tabs, and the choice of model and version.

import { listAll } from "./api.js";
import { el, fill } from "./dom.js";
import { currentRoute, go, link } from "./route.js";

const modelSelect = document.querySelector("#model");
const versionSelect = document.querySelector("#version");

modelSelect.onchange = () => go({ view: currentRoute().view, model: modelSelect.value });
versionSelect.onchange = () =>
  go({ ...currentRoute(), model: modelSelect.value, version: versionSelect.value });

/** The version that the route asks for, or null if there is none. Its `ref` always names a number. */
function choose(models, route) {
  const model =
    models.find(({ name }) => name === (route.model ?? "default")) ?? (route.model ? null : models[0]);
  if (!model) return null;
  const wanted = Number(route.version ?? model.live_version ?? model.versions[0]?.version);
  const record = model.versions.find(({ version }) => version === wanted);
  return record
    ? { ...record, model, ref: `${model.name}@${wanted}`, filename: `${model.name}-v${wanted}` }
    : null;
}

const tabs = document.querySelectorAll("nav a");

// By view and model, the route that was shown last, so that a tab leads back to it.
const visited = new Map();
let shown = null;

function linkTabs() {
  const { model, version } = currentRoute();
  const place = (view) => `${view} ${model ?? shown.model}`;
  visited.set(place(shown.view), currentRoute());
  for (const tab of tabs) {
    const { view } = tab.dataset;
    tab.href = link({ ...visited.get(place(view)), view, model, version });
  }
}
addEventListener("remembered", linkTabs);

export function offerViews(views) {
  for (const tab of tabs) tab.hidden = !views.includes(tab.dataset.view);
}

export function markView(view, chosen) {
  shown = { view, model: chosen?.name };
  linkTabs();
  for (const tab of tabs) tab.ariaCurrent = tab.dataset.view === view ? "page" : null;
}

/** Options as `[value, text]`. Replacing them needlessly would close the menu under the user's hand. */
function offer(menu, options, value) {
  if (String([...menu.options].map((option) => [option.value, option.text])) !== String(options)) {
    fill(
      menu,
      options.map(([value, text]) => el("option", { value }, text)),
    );
  }
  if (menu.value !== String(value)) menu.value = value;
}

/** Fetch the models, show them in the header, and return them with the chosen version. */
export async function refreshPicker(signal) {
  const models = await listAll("models", signal);
  const chosen = choose(models, currentRoute());
  const names = models.map(({ name }) => [name, name]);
  const versions = (chosen?.model.versions ?? []).map(({ version, live }) => [
    version,
    live ? `${version} (live)` : version,
  ]);
  document.title = chosen ? `${chosen.name} · Topic explorer` : "Topic explorer";
  document.querySelector(".picker").hidden = !models.length;
  offer(modelSelect, names, chosen?.name);
  offer(versionSelect, versions, chosen?.version);
  return { models, chosen };
}
