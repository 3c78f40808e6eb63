// The header: the view tabs, and the choice of model and version.

import { listAll } from "./api.js";
import { el, fill } from "./dom.js";
import { currentRoute, go, link } from "./route.js";

const modelSelect = document.querySelector("#model");
const versionSelect = document.querySelector("#version");

modelSelect.onchange = () => go({ view: currentRoute().view, model: modelSelect.value });
versionSelect.onchange = () =>
  go({ view: currentRoute().view, model: modelSelect.value, version: versionSelect.value });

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

export function markView(view) {
  const { model, version } = currentRoute();
  for (const tab of document.querySelectorAll("nav a")) {
    tab.href = link({ view: tab.dataset.view, model, version });
    tab.ariaCurrent = tab.dataset.view === view ? "page" : null;
  }
}

/** Fetch the models, show them in the header, and return them with the chosen version. */
export async function refreshPicker(signal) {
  const models = await listAll("models", signal);
  const chosen = choose(models, currentRoute());
  const versions = chosen?.model.versions ?? [];
  document.querySelector(".picker").hidden = !models.length;
  fill(
    modelSelect,
    models.map(({ name }) => el("option", { value: name }, name)),
  );
  fill(
    versionSelect,
    versions.map(({ version, live }) =>
      el("option", { value: version }, live ? `${version} (live)` : version),
    ),
  );
  modelSelect.value = chosen?.name;
  versionSelect.value = chosen?.version;
  return { models, chosen };
}
