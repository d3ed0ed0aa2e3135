// Who is working here. The name signs decisions; the session, one a tab, holds a lease.

import { get } from "../api.js";
import { askFor } from "../dialogs.js";
import { h } from "../dom.js";
import { act } from "../shell.js";
import { inBrowser, inTab } from "../storage.js";
import { signOut } from "../token.js";
import { t } from "../words.js";

export const LONGEST_NAME = 80;

const session =
  inTab.get("session") ??
  inTab.set("session", crypto.getRandomValues(new Uint32Array(3)).join("-"));

/** What the server says of this tab's token. Only a personal link has a `name`. */
let me = {};

export const name = () => me.name ?? inTab.get("name") ?? inBrowser.get("name");

export const isLead = () => me.role === "lead";

export const isOpenToAll = () => me.open;

export const signed = () => ({ who: name() });

export const inSession = () => ({ who: name(), session });

export async function signIn() {
  me = await get("project/me");
  if (!name()) await askName();
}

async function askName() {
  const input = { autocomplete: "name", maxlength: LONGEST_NAME, value: name() };
  const given = await askFor(t("name.heading"), t("name.remark"), t("name.name"), input);
  inBrowser.set("name", inTab.set("name", given));
}

/** For the header: the name, which can be changed unless the link gives it, and the way out. */
export function personButtons() {
  const rename = async () => {
    await askName();
    person.textContent = name();
  };
  const renaming = { title: t("name.change"), onclick: () => act(rename) };
  const person = me.name
    ? h("span#person", { title: t(`role.${me.role}`) }, name())
    : h("button.small.bare#person", renaming, name());
  const leave = () => {
    inBrowser.set("name", null);
    signOut();
  };
  return [person, h("button.small.bare#sign-out", { onclick: leave }, t("people.signOut"))];
}
