// The title of a view about one version.

import { el } from "./dom.js";
import { badge } from "./widgets.js";

export const versionHeading = ({ name, version, live }) =>
  el(
    "h1.row",
    name,
    " ",
    badge(`version ${version}`),
    " ",
    live ? badge("live", "good") : badge("not live", "warn"),
  );
