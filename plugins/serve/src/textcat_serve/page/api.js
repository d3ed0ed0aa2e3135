// Calls to the server, asking for its token when it wants one.

import { askForToken, token } from "./token.js";
import { language, t } from "./words.js";

let asking = null;
let wasLetIn = false;

export class Refusal extends Error {
  constructor(status, answer) {
    super(answer?.error ?? t("server.unreadable", { status }));
    Object.assign(this, { status, answer });
  }
}

export const get = async (path, query) => read(await send(path, query));

export async function post(path, body) {
  const json = JSON.stringify(body);
  return read(await send(path, {}, { body: json, type: "application/json" }));
}

export async function postFile(path, query, file) {
  return read(await send(path, query, { body: file, type: "application/octet-stream" }));
}

export async function getFile(path, query) {
  const response = await send(path, query);
  if (!response.ok) await read(response);
  const [, name] = response.headers.get("Content-Disposition").split("UTF-8''");
  return { name: decodeURIComponent(name), content: await response.blob() };
}

async function read(response) {
  const answer = await response.json().catch(() => null);
  if (response.ok && answer) return answer;
  throw new Refusal(response.status, answer);
}

async function send(path, query = {}, { body, type } = {}) {
  const pairs = Object.entries(query).flatMap(([name, values]) =>
    [values ?? ""].flat().flatMap((value) => (value === "" ? [] : [[name, value]])),
  );
  const url = `v1/${path}${pairs.length ? "?" : ""}${new URLSearchParams(pairs)}`;
  for (;;) {
    const sent = token();
    const headers = {
      "Accept-Language": language,
      ...(sent && { Authorization: `Bearer ${encodable(sent)}` }),
      ...(type && { "Content-Type": type }),
    };
    const response = await fetch(url, { method: type ? "POST" : "GET", headers, body }).catch(
      () => {
        throw new Error(t("server.silent"));
      },
    );
    if (response.status !== 401) {
      wasLetIn = true;
      return response;
    }
    // The token has been revoked: nothing stays on show, and the next may be someone else's.
    if (wasLetIn) return new Promise(() => location.reload());
    if (sent === token()) await (asking ??= askForToken().finally(() => (asking = null)));
  }
}

/** `fetch` throws on other characters in a header; this way the token is merely wrong. */
const encodable = (text) => text.replace(/[^!-~]/g, "%");
