// The Categories view: renaming and merging categories, beside the corrections.

import { request } from "../api.js";
import { ask } from "../dialog.js";
import { el, fill } from "../dom.js";
import { counted, percent, whole } from "../format.js";
import { versionHeading } from "../heading.js";
import { link, reload } from "../route.js";
import { empty, field } from "../widgets.js";
import { correctionsCard } from "./corrections.js";
import { categoriesOf, categoryInput } from "./names.js";

function askToRename(chosen, topics, name) {
  const merging = el("p.name", { role: "status" });
  function oninput() {
    const other = input.value.trim();
    const isMerge = other !== name && categoriesOf(topics).includes(other);
    fill(merging, isMerge && `“${name}” will be merged into “${other}”. They cannot be parted by renaming.`);
  }
  const [input, known] = categoryInput(topics, { required: true, oninput });
  const hint =
    "A name that exists merges the two. Every version changes at once, and later training reads the old name as the new.";
  ask({
    title: `Rename or merge “${name}”`,
    content: [field("New name", input, hint), known, merging],
    confirm: "Rename",
    async action() {
      const json = { rename: { [name]: input.value.trim() } };
      await request(`models/${chosen.name}/categories`, { method: "PATCH", json });
      reload();
    },
  });
}

function categoriesCard(chosen, topics) {
  const names = categoriesOf(topics);
  if (!names.length) {
    const advice =
      "Adopt the themes under Topics, evaluate a sorted file, or name categories when you train.";
    return el("section.card", empty("No categories yet", advice));
  }
  function entry(name) {
    const own = topics.filter(({ category }) => category === name);
    const share = own.reduce((sum, { document_share }) => sum + document_share, 0);
    const href = link({ view: "topics", model: chosen.name, version: chosen.version, find: name });
    const onclick = () => askToRename(chosen, topics, name);
    return el(
      "li",
      el(
        "div.row",
        el(
          "div.grow",
          el("a.name", { href }, name),
          el("p.hint", `${percent(share)} of the documents · ${counted(own.length, "topic")}`),
        ),
        el(
          "button.button.small",
          { type: "button", onclick, "aria-label": `Rename or merge ${name}` },
          "Rename or merge",
        ),
      ),
    );
  }
  return el(
    "section.card",
    { "aria-label": "Categories" },
    el("h2", `Categories (${whole(names.length)})`),
    el("ul.entries", names.map(entry)),
  );
}

export async function categoriesView({ chosen, signal }) {
  const { topics } = await request("topics", { query: { model: chosen.ref, top_n: 1 }, signal });
  return el(
    "div.stack",
    versionHeading(chosen),
    el("div.columns", categoriesCard(chosen, topics), correctionsCard(chosen, signal)),
  );
}
