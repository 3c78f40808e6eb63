// What is on screen lives in the address's fragment, so that reload, Back and shared links work.

/** `{view, model, version, topic, find, themes, relevance, min_confidence, job}`, each a string or missing. */
export const currentRoute = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

export const link = (route) =>
  `#${new URLSearchParams(Object.entries(route).filter(([, value]) => value != null))}`;

/** Show a route; going to the current one loads it again. */
export function go(route) {
  if (link(route) === location.hash) dispatchEvent(new HashChangeEvent("hashchange"));
  else location.hash = link(route);
}

export const reload = () => go(currentRoute());

/** Note a change that the view has shown by itself. With `asStep`, Back undoes it. */
export function remember(changes, asStep = false) {
  const address = link({ ...currentRoute(), ...changes });
  history[asStep && address !== location.hash ? "pushState" : "replaceState"](null, "", address);
  dispatchEvent(new Event("remembered"));
}
