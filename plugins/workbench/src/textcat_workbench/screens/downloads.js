// Tables to download. They are fetched rather than linked to, since a link would carry no token.

import { getFile } from "../api.js";
import { h } from "../dom.js";
import { act, tell } from "../shell.js";
import { t } from "../words.js";

const FORMATS = ["xlsx", "csv"];
const DOWNLOAD_STARTS_WITHIN_MS = 60_000;

/** One for each format. `query()` is read at the click. */
export const downloadButtons = (id, name, path, query) =>
  FORMATS.map((format) =>
    h(
      `button.small#download-${id}-${format}`,
      {
        "aria-label": t("files.downloadAs", { name, format }),
        onclick: () => act(() => downloadTable(path, { ...query(), format })),
      },
      `↓ ${format}`,
    ),
  );

export async function downloadTable(path, query) {
  tell(t("files.preparing"));
  const { name, content } = await getFile(`project/${path}`, query).finally(() => tell(""));
  const href = URL.createObjectURL(content);
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), DOWNLOAD_STARTS_WITHIN_MS);
  tell(t("files.downloaded", { name }));
}
