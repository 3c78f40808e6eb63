// The categories that a version has, and a field to type one in.

import { el, fill } from "../dom.js";

export const categoriesOf = (topics) =>
  [...new Set(topics.map(({ category }) => category).filter(Boolean))].sort((a, b) => a.localeCompare(b));

let listCount = 0;

/** Gives `[input, list]`. Those in use are offered, because another spelling would be another category. */
export function categoryInput(topics, attributes) {
  const list = el("datalist", { id: `categories-${++listCount}` });
  const onfocus = () =>
    fill(
      list,
      categoriesOf(topics).map((value) => el("option", { value })),
    );
  return [
    el("input.grow", { list: list.id, maxlength: 200, autocomplete: "off", onfocus, ...attributes }),
    list,
  ];
}
