// Every change of the code list goes through one dialog: filled in, previewed, and then made.

import { post } from "../../api.js";
import { dialog } from "../../dialogs.js";
import { fill, h } from "../../dom.js";
import { tell } from "../../shell.js";
import { t } from "../../words.js";
import { signed } from "../person.js";
import { refresh } from "../state.js";

/**
 * Gives what the server says of the change, or null if none was made.
 * `body()` reads the `fields`. With none, the preview is shown at once, and `more` may add to it.
 */
export async function makeChange({ heading, remark, fields, path, body, verb, more }) {
  let [isPreviewed, sending, made, typed] = [false, null, null, 0];
  const outcome = h("div", { role: "status" });
  const button = h("button.primary#change-go");
  const show = (content, isReady = false) => {
    isPreviewed = isReady;
    fill(outcome, content);
    button.textContent = isReady || !fields ? verb : t("change.preview");
    button.disabled = !isReady && !fields;
  };
  const step = async (close) => {
    const [preview, before] = [!isPreviewed, typed];
    fill(outcome, h("p.notice.plain", preview ? t("change.counting") : t("change.making")));
    try {
      const effect = await post(`project/codes/${path}`, { ...signed(), ...body?.(), preview });
      if (!preview) return close((made = effect));
      const said = effect.change ? [more?.(effect), effectOf(effect)] : t("change.nothing");
      if (before === typed) show(h("p.notice#change-effect", said), Boolean(effect.change));
    } catch (error) {
      show(h("p.notice.fault#change-problem", error.message));
    }
  };
  await dialog(heading, (close) => {
    const submit = () => (sending ??= step(close).finally(() => (sending = null)));
    const onsubmit = (event) => {
      event.preventDefault();
      submit();
    };
    const oninput = () => {
      typed += 1;
      show(null);
    };
    const cancel = { type: "button", onclick: () => close("") };
    const buttons = h("div.buttons", h("button#change-cancel", cancel, t("dialog.cancel")), button);
    show(null);
    if (!fields) submit();
    const form = [remark && h("p.quiet", remark), fields, h("div.foot", outcome, buttons)];
    return [h("form#change", { onsubmit, oninput }, form)];
  });
  await sending; // Esc does not call back a change that is on its way
  if (made) tell(t("change.made", { what: heading }));
  await refresh();
  return made && { ...made, heading };
}

export const effectOf = ({ rows, moved, queued }) =>
  [
    rows ? t("change.rows", { n: rows }) : t("change.noRows"),
    moved > 0 && t("change.moved", { n: moved }),
    queued > 0 && t("change.queued", { n: queued }),
  ]
    .filter(Boolean)
    .join(" ");

export const undoChange = (id, what) =>
  makeChange({
    heading: t("change.undoing", { what }),
    remark: t("change.undoMeans"),
    path: `changes/${id}/undo`,
    verb: t("change.undo"),
  });
