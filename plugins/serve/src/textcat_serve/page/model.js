// What the server says of itself and of its model.

import { get } from "./api.js";

export const model = {};

export const readModel = async () => Object.assign(model, await get("model"));
