// The start: the workbench's screens for a project, and those of `textcat serve` otherwise.

import { $ } from "./dom.js";
import { model, readModel } from "./model.js";
import { inTurn, setUpLanguages, showScreens } from "./shell.js";

setUpLanguages();
inTurn(async () => {
  await readModel();
  $("name").textContent = model.name;
  const { start } = await import(model.project ? "./project/start.js" : "./serve/start.js");
  await showScreens(await start());
});
