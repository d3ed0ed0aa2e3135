// Calls to the server, asking for its token when it wants one.

import { $ } from "./dom.js";

const TOKEN = "textcat-token";
let asking = null;

export async function call(path, body) {
  for (;;) {
    const response = await send(path, body);
    if (response.status !== 401) {
      const answer = await response.json().catch(() => null);
      if (response.ok && answer) return answer;
      throw new Error(answer?.error ?? `The server's answer (${response.status}) cannot be read.`);
    }
    await (asking ??= askForToken().finally(() => (asking = null)));
  }
}

async function send(path, body) {
  const token = sessionStorage.getItem(TOKEN);
  const headers = token ? { Authorization: `Bearer ${encodable(token)}` } : {};
  const request = body && { method: "POST", body: JSON.stringify(body) };
  if (body) headers["Content-Type"] = "application/json";
  try {
    return await fetch(`v1/${path}`, { ...request, headers });
  } catch {
    throw new Error("The server does not answer. Start it again, and then try once more.");
  }
}

/** `fetch` throws on other characters in a header; this way the token is merely wrong. */
const encodable = (token) => token.replace(/[^!-~]/g, "%");

function askForToken() {
  const dialog = $("sign-in");
  if (sessionStorage.getItem(TOKEN)) $("sign-in-remark").textContent = "That token is not right.";
  $("token").value = "";
  $("enter").onclick = () => dialog.close();
  $("token").onkeydown = (event) => {
    if (event.key !== "Enter") return;
    event.preventDefault();
    event.stopPropagation();
    dialog.close();
  };
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => resolve(sessionStorage.setItem(TOKEN, $("token").value.trim()));
  });
}
