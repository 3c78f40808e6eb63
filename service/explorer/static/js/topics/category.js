// Setting and clearing the opened topic's category.

import { categoryInput } from "../categories/names.js";
import { el } from "../dom.js";
import { LABELS } from "../wording.js";

export function createCategoryForm(topics, onSave) {
  const [input, known] = categoryInput(topics, {
    "aria-label": LABELS.category,
    placeholder: "Category",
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
