// Starts the page. The server says what screens/ holds: its own screens, or the workbench's.

import { $ } from "./dom.js";
import { model, readModel } from "./model.js";
import { start } from "./screens/start.js";
import { inTurn, setUpLanguages, showScreens } from "./shell.js";

setUpLanguages();
inTurn(async () => {
  await readModel();
  $("name").textContent = model.name;
  await showScreens(await start());
});
