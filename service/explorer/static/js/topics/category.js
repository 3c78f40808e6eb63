// Setting and clearing the opened topic's category.

import { el, fill } from "../dom.js";
import { LABELS } from "../wording.js";

/** The categories in use are offered, because another spelling would be another category. */
export function createCategoryForm(topics, onSave) {
  const known = el("datalist", { id: "categories" });
  const input = el("input.grow", {
    "aria-label": LABELS.category,
    placeholder: "Category to route to",
    list: known.id,
    maxlength: 200,
    autocomplete: "off",
    onfocus() {
      const names = new Set(topics.map(({ category }) => category).filter(Boolean));
      fill(
        known,
        [...names].sort().map((value) => el("option", { value })),
      );
    },
  });

  function onsubmit(event) {
    event.preventDefault();
    onSave(input.value.trim() || null);
  }

  function clear() {
    input.value = "";
    onSave(null);
  }

  return {
    element: el(
      "form.row",
      { onsubmit },
      input,
      known,
      el("button.button", { type: "submit", "aria-label": "Set category" }, "Set"),
      el("button.button", { type: "button", "aria-label": "Clear category", onclick: clear }, "Clear"),
    ),
    show: ({ category }) => (input.value = category ?? ""),
  };
}
