// Who is working here. The name signs decisions; the session, one a tab, holds a lease.

import { askFor } from "../dialogs.js";
import { inBrowser, inTab } from "../storage.js";
import { t } from "../words.js";

const LONGEST_NAME = 80;

const session =
  inTab.get("session") ??
  inTab.set("session", crypto.getRandomValues(new Uint32Array(3)).join("-"));

export const name = () => inTab.get("name") ?? inBrowser.get("name");

export const signed = () => ({ who: name() });

export const inSession = () => ({ who: name(), session });

export async function askName() {
  const input = { autocomplete: "name", maxlength: LONGEST_NAME, value: name() };
  const given = await askFor(t("name.heading"), t("name.remark"), t("name.name"), input);
  inBrowser.set("name", inTab.set("name", given));
}
