// Choosing a file, and sending it to the server, where it waits to be confirmed.

import { postFile } from "../api.js";
import { h } from "../dom.js";
import { tell } from "../shell.js";
import { t } from "../words.js";
import { project } from "./state.js";

/** In the page for good, since a button may be drawn again while its file is being chosen. */
const chooser = document.body.appendChild(h("input#file", { type: "file", hidden: true }));

export function fileButton(selector, words, onFile) {
  const onclick = () => {
    chooser.value = "";
    chooser.onchange = () => chooser.files[0] && onFile(chooser.files[0]);
    chooser.click();
  };
  return h(selector, { onclick }, words);
}

/** Gives the upload's token. */
export async function sendFile(file) {
  const { name, size } = file;
  if (size > project.upload_limit) {
    throw new Error(t("upload.tooLarge", { name, limit: project.upload_limit / 1e6 }));
  }
  tell(t("upload.sending", { name }));
  return (await postFile("project/uploads", { name }, file).finally(() => tell(""))).upload;
}
