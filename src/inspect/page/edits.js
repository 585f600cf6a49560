// Sending the user's edits to the program, and undoing them through the world's history.
import { call, reasonFor } from "./api.js";
import { attempt, select, world } from "./world.js";

/** @import { Edit, Handle } from "./api.js" */

/** The history's refusals of a value that cannot be copied, and of an edit above its limit. */
const UNRECORDABLE = /cannot record a change|the history's limit/;

/** @param {string} title @param {Edit} name @param {object} body */
async function send(title, name, body) {
    try {
        return await call(name, { ...body, history: title });
    } catch (error) {
        const reason = reasonFor(error);
        if (UNRECORDABLE.test(reason) && confirm(`${title}? This could not be undone: ${reason}.`)) {
            return call(name, body);
        }
        throw error;
    }
}

/**
 * Says whether the edit was made, once the page shows the outcome.
 * @param {string} title Such as "Set Health.hp of scout", which names it in the history too
 * @param {Edit} name
 * @param {object | Promise<object>} body
 * @param {(made: Handle) => void} [onMade] For an edit that makes an entity
 */
export function edit(title, name, body, onMade) {
    return attempt(title, async () => {
        const { entity } = await send(title, name, await body);
        if (entity) {
            onMade?.(entity);
        }
    });
}

/**
 * The game may have removed something that the edit needs, which would bar all the earlier ones.
 * @param {"undo" | "redo"} way @param {string} name
 */
async function replayWhatIsLeft(way, name) {
    const body = { name, follow: world.selected };
    try {
        return await call(way, body);
    } catch (error) {
        const reason = reasonFor(error);
        if (reason.startsWith(`cannot ${way}`) && confirm(`${reason}.\n\nGo on, and leave that out?`)) {
            return call(way, { ...body, partly: true });
        }
        throw error;
    }
}

let lastReplay = Promise.resolve();

/**
 * Each waits until the page shows the outcome of the one before, and then takes the edit that it names.
 * @param {"undo" | "redo"} way
 */
export function replay(way) {
    lastReplay = lastReplay.then(async () => {
        const name = world.state?.[way];
        const followed = world.selected;
        if (name) {
            await attempt(way === "undo" ? "Undo" : "Redo", async () => {
                // An entity that comes back has a new handle.
                const { entity } = await replayWhatIsLeft(way, name);
                if (entity && entity !== followed && world.selected === followed) {
                    select(entity);
                }
            });
        }
    });
}

// A text box has an undo of its own.
addEventListener("keydown", (event) => {
    const key = event.key?.toLowerCase();
    const isInText = event.target instanceof Element && event.target.matches("input:not([type]), textarea");
    if ((event.ctrlKey || event.metaKey) && !event.altKey && !isInText && (key === "z" || key === "y")) {
        event.preventDefault();
        if (!event.repeat) {
            replay(key === "z" && !event.shiftKey ? "undo" : "redo");
        }
    }
});
