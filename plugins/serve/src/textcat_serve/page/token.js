// The token that lets this tab in: from a link, or typed.
// A link has it after the #, which browsers send neither to a server nor in a Referer.

import { askFor } from "./dialogs.js";
import { inBrowser, inTab } from "./storage.js";
import { t } from "./words.js";

const otherTabs = new BroadcastChannel("textcat.sign-out");

export const token = () => inTab.get("token");

export const linkWith = (own) => `${location.origin}${location.pathname}#token=${own}`;

/** A link's token outlasts the tab, until its holder signs out. */
function takeFrom(link) {
  const found = /#token=([\w-]+)/.exec(link)?.[1];
  return found && inBrowser.set("token", inTab.set("token", found));
}

function takeFromAddress() {
  const found = takeFrom(location.hash);
  if (found) history.replaceState(null, "", location.pathname);
  return found;
}

export async function askForToken() {
  const remark = token() ? t("token.wrong") : t("token.remark");
  const input = { type: "password", autocomplete: "off" };
  const given = await askFor(t("token.heading"), remark, t("token.name"), input);
  if (!takeFrom(given)) inTab.set("token", given);
}

/** In every tab that has this token. */
export function signOut() {
  otherTabs.postMessage(token());
  leave();
}

function leave() {
  inBrowser.set("token", null);
  inTab.clear();
  location.reload();
}

if (!takeFromAddress()) inTab.set("token", token() ?? inBrowser.get("token"));
addEventListener("hashchange", () => takeFromAddress() && location.reload());
otherTabs.onmessage = ({ data }) => data === token() && leave();
