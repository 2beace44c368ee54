// Requests to the server, and the bearer token that goes with them.

import { kindAndGroup } from "./route.js";

const TOKEN = "tenure-token";
/** The server sends an event every 15 seconds, so a stream that is silent for this long is broken. */
const SILENCE_MS = 45_000;

/** Dispatches `refused` when the server wants a token, or another one. */
export const credentials = new EventTarget();
export const hasToken = () => sessionStorage.getItem(TOKEN) !== null;
export const forgetToken = () => sessionStorage.removeItem(TOKEN);
/** @param {string} token */
export const keepToken = (token) => sessionStorage.setItem(TOKEN, token);

export class Refusal extends Error {
  /** @param {number} status @param {string} words */
  constructor(status, words) {
    super(words);
    this.status = status;
  }
}

/** @param {unknown} error */
export const explain = (error) => (error instanceof Refusal ? error.message : "the server does not answer");

/** @param {string} path @param {AbortSignal} signal */
async function get(path, signal) {
  const token = sessionStorage.getItem(TOKEN);
  const response = await fetch(`api/v1/${path}`, {
    headers: token ? { Authorization: `Bearer ${token}` } : {},
    cache: "no-store",
    signal,
  });
  if (response.ok) return response;
  const body = await response.json().catch(() => null);
  if (response.status === 401 && !signal.aborted) credentials.dispatchEvent(new Event("refused"));
  throw new Refusal(response.status, String(body?.error ?? `the server answered ${response.status}`));
}

/**
 * @template {keyof Answers} Q
 * @param {Q} question
 * @param {Ref | null} ref
 * @param {AbortSignal} signal
 * @returns {Promise<Answers[Q]>}
 */
export async function ask(question, ref, signal) {
  const query = new URLSearchParams();
  if (ref) query.set("ref", `${kindAndGroup(ref)}/${ref.name}`);
  if (ref?.namespace) query.set("namespace", ref.namespace);
  return (await get(ref ? `${question}?${query}` : question, signal)).json();
}

/** @param {Ref | null} ref @param {string} namespace @param {AbortSignal} signal @returns {Promise<Timeline>} */
export async function askHistory(ref, namespace, signal) {
  const query = new URLSearchParams(namespace ? { namespace } : {});
  if (ref) query.set("ref", `${kindAndGroup(ref)}/${ref.name}`);
  return (await get(`history?${query}`, signal)).json();
}

/** @param {string} q @param {string} namespace @param {AbortSignal} signal @returns {Promise<Undeclared>} */
export async function searchUndeclared(q, namespace, signal) {
  const query = new URLSearchParams(namespace ? { q, namespace } : { q });
  return (await get(`undeclared?${query}`, signal)).json();
}

/**
 * Reads server-sent events until the stream ends or falls silent. `EventSource` cannot send a token.
 * @param {AbortSignal} signal
 * @param {(event: string, data: string) => void} receive
 */
export async function readChanges(signal, receive) {
  const { body } = await get("changes", signal);
  if (!body) return;
  const reader = body.pipeThrough(new TextDecoderStream()).getReader();
  const hangUp = () => reader.cancel().catch(() => {});
  let [partial, event, data] = ["", "", ""];
  for (;;) {
    const watchdog = setTimeout(hangUp, SILENCE_MS);
    const { value, done } = await reader.read().finally(() => clearTimeout(watchdog));
    if (done) return;
    // Only the new chunk is searched, as one line may be megabytes long.
    const lines = value.split("\n");
    lines[0] = partial + lines[0];
    partial = lines.pop() ?? "";
    for (const line of lines) {
      if (line.startsWith("event:")) event = line.slice("event:".length).trim();
      else if (line.startsWith("data:")) data += line.slice("data:".length);
      else if (line.trim() === "") {
        if (data) receive(event, data);
        event = data = "";
      }
    }
  }
}
