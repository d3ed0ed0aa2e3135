// Questions that must be answered before the work goes on.

import { h } from "./dom.js";
import { field } from "./parts.js";
import { t } from "./words.js";

/** Gives the value that `content` passes to its `close`, or "" after Esc. */
export function dialog(heading, content) {
  const box = h("dialog", { "aria-label": heading });
  // The focus starts on no button, so that an Enter meant for the page answers nothing.
  const title = h("h2", { tabindex: -1 }, heading);
  box.append(title, ...content((value) => box.close(value)));
  document.body.append(box);
  box.showModal();
  (box.querySelector("input") ?? title).focus();
  return new Promise((resolve) => {
    box.onclose = () => {
      box.remove();
      resolve(box.returnValue);
    };
  });
}

/** One line of text. Esc keeps `attributes.value`; without one, the question is put again. */
export async function askFor(heading, remark, name, attributes) {
  const input = h("input", { required: true, pattern: ".*\\S.*", ...attributes });
  const answer = await dialog(heading, (close) => {
    const onsubmit = (event) => {
      event.preventDefault();
      close(input.value.trim());
    };
    const enter = h("button.primary", t("dialog.continue"));
    return [h("p.quiet", remark), h("form", { onsubmit }, field(name, input), enter)];
  });
  return answer || attributes.value || askFor(heading, remark, name, attributes);
}

/** `choices` maps each answer to its button's name; the last is the one to recommend. */
export function choose(heading, content, choices) {
  const last = Object.keys(choices).at(-1);
  return dialog(heading, (close) => [
    content,
    h(
      "div.buttons",
      Object.entries(choices).map(([value, name]) =>
        h(
          `button${value === last ? ".primary" : ""}#answer-${value}`,
          { onclick: () => close(value) },
          name,
        ),
      ),
    ),
  ]);
}
