// The only module that talks to the service. Paths are relative to the page.

import { el } from "./dom.js";
import { askForKey, currentKey, keepKey } from "./key.js";
import { explained } from "./wording.js";

const PAGE_SIZE = 100;

/** The user gave no key that would do, so asking again by itself would only nag. */
export class KeyRefused extends Error {}

function address(path, query = {}) {
  const given = Object.entries(query).filter(([, value]) => value != null && value !== "");
  const pairs = given.flatMap(([name, value]) => [value].flat().map((item) => [name, item]));
  return pairs.length ? `${path}?${new URLSearchParams(pairs)}` : path;
}

async function send(path, { method = "GET", query, json, file, signal, keepalive }, key) {
  const headers = key ? { Authorization: `Bearer ${key}` } : {};
  let body;
  if (json) {
    headers["Content-Type"] = "application/json";
    body = JSON.stringify(json);
  } else if (file) {
    body = new FormData();
    body.append("file", file);
  }
  try {
    return await fetch(address(path, query), { method, headers, body, signal, keepalive });
  } catch (error) {
    if (error.name === "AbortError") throw error;
    // A browser may refuse to read a file that has changed since it was chosen.
    await file
      ?.stream()
      .getReader()
      .read()
      .catch(() => {
        throw new Error(`${file.name} has changed or moved since you chose it. Choose it again.`);
      });
    throw new Error("The service did not answer. Check that it is running.");
  }
}

function keyRequest(status, key) {
  if (status === 401) return key ? "The service does not know that key." : "This service needs an API key.";
  return status === 403 && key ? "Your key may only read. This step needs a key that may write." : null;
}

/** A typed key replaces the kept one only once the service has recognised it. */
async function respond(path, options, typed = null) {
  const kept = currentKey();
  const response = await send(path, options, typed ?? kept);
  if (typed && response.status !== 401) keepKey(typed);
  if (response.ok) return response;
  const reason = keyRequest(response.status, typed ?? kept);
  if (reason) {
    if (options.unasked) throw new KeyRefused(reason);
    const key = !typed && kept !== currentKey() ? currentKey() : await askForKey(reason);
    if (key) return respond(path, options, key);
    throw new KeyRefused(reason);
  }
  // A proxy in front of the service may answer with something other than a problem document.
  const problem = await response.json().catch(() => ({}));
  const message = explained(problem) ?? `The service answered with status ${response.status}.`;
  throw Object.assign(new Error(message), { problem });
}

/**
 * Options: `method`, `query`, a body as `json` or `file`, an abort `signal`, fetch's `keepalive`, and
 * `unasked` for a request that is not worth interrupting the user for a key.
 */
export async function request(path, options = {}) {
  const response = await respond(path, options);
  return response.status === 204 ? null : response.json();
}

/** Every item of a paged list; `/models` keeps its items under `models`, and so on. */
export async function listAll(path, signal) {
  const items = [];
  for (;;) {
    const page = (await request(path, { query: { limit: PAGE_SIZE, offset: items.length }, signal }))[path];
    items.push(...page);
    if (page.length < PAGE_SIZE) return items;
  }
}

/** Save an answer as a file, and give its headers. A plain link could not carry the key. */
export async function download(path, filename, options = {}) {
  const response = await respond(path, options);
  const href = URL.createObjectURL(await response.blob());
  el("a", { href, download: filename }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
  return response.headers;
}

/** The first `count` lines of an answer. The rest is not fetched. */
export async function firstLines(path, options, count) {
  const reader = (await respond(path, options)).body.pipeThrough(new TextDecoderStream()).getReader();
  const lines = [""];
  while (lines.length <= count) {
    const { value, done } = await reader.read();
    if (done) break;
    for (const line of (lines.pop() + value).split("\n")) lines.push(line);
  }
  await reader.cancel();
  return lines.slice(0, count);
}

/**
 * For work that replaces the work before, but is too costly to abort: the service would restart a process.
 * `work(isLatest)` waits its turn, and is skipped if it has been replaced by then.
 */
export function inTurn() {
  let [queue, latest] = [Promise.resolve(), null];
  return (work) => {
    latest = work;
    const isLatest = () => latest === work;
    const run = () => isLatest() && work(isLatest);
    return (queue = queue.then(run, run));
  };
}

/** Makes signals for requests that replace each other: each call aborts the one before. */
export function latestOnly(lifetime) {
  let controller = null;
  lifetime?.addEventListener("abort", () => controller?.abort());
  return () => {
    controller?.abort();
    controller = new AbortController();
    return controller.signal;
  };
}
