// Sending the user's edits to the program.
import { call } from "./api.js";
import { attempt } from "./world.js";

/** @import { Edit } from "./api.js" */

/**
 * Says whether the edit was made, once the page shows the outcome.
 * @param {string} title Such as "Set Health.hp of scout"
 * @param {Edit} name
 * @param {object | Promise<object>} body
 */
export function edit(title, name, body) {
    return attempt(title, async () => call(name, await body));
}
