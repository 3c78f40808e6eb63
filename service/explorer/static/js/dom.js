// Builds elements. A string only ever becomes a text node, so users' text cannot turn into markup.

/** `el("p.hint", {title: "t", onclick: f}, "text", child)`; the attributes may be left out. */
export function el(selector, ...content) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  const attributes = content[0]?.constructor === Object ? content.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, content);
}

/** Replace an element's children. Lists are flattened; null, undefined and false are left out. */
export function fill(element, ...content) {
  const children = document.createDocumentFragment();
  for (const child of content.flat(Infinity)) {
    if (child !== false && child != null) children.append(child);
  }
  element.replaceChildren(children);
  return element;
}
