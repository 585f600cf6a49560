// What the panels share: the world's types, the selection, and being kept up to date.
import { call, reasonFor, Refusal } from "./api.js";
import { byId, h, render } from "./dom.js";

/** @import { Command, Component, Handle, Paths } from "./api.js" */

export const world = {
    /** @type {Map<string, Component>} */
    components: new Map(),
    /** @type {Handle | null} */
    selected: history.state,
    /** The last query that worked */
    query: "",
};

/** The components that are a person's to add or to plot, rather than the library's own. */
export function ordinaryComponents() {
    return [...world.components.values()].filter(({ name }) => name !== "QuoinScene" && name !== "IsResource");
}

/** It has "select", and "change" after each command. */
export const events = new EventTarget();

/** @param {unknown} error */
export function complain(error) {
    const reason = reasonFor(error);
    render(byId("trouble"), reason[0].toUpperCase() + reason.slice(1));
}

/**
 * Makes a function that runs `work`, or if that is under way, runs it once more afterwards. So
 * replies are shown in order, and requests never pile up behind a slow program.
 * @param {() => Promise<void>} work
 */
export function oneAtATime(work) {
    /** @type {Promise<void> | null} */
    let running = null;
    let wanted = false;
    async function run() {
        try {
            while (wanted) {
                wanted = false;
                await work().catch(complain);
            }
        } finally {
            running = null;
        }
    }
    return () => {
        wanted = true;
        return (running ??= run());
    };
}

/** @param {Command} name @param {object} [body] */
export async function command(name, body) {
    try {
        await call(name, body);
    } finally {
        events.dispatchEvent(new Event("change"));
    }
}

/**
 * Null if there is no such entity.
 * @param {string} entity A path or a handle
 */
export function lookUp(entity) {
    return call("get", { entity }).catch((error) => {
        if (error instanceof Refusal && error.status === 404) {
            return null;
        }
        throw error;
    });
}

/** @param {Handle} entity */
export function select(entity) {
    if (entity !== world.selected) {
        history.pushState(entity, "");
    }
    world.selected = entity;
    events.dispatchEvent(new Event("select"));
}

addEventListener("popstate", () => {
    world.selected = history.state;
    events.dispatchEvent(new Event("select"));
});

/** @param {Handle | null} entity @param {Paths} paths */
export function link(entity, paths) {
    if (entity === null) {
        return h("span.dim", {}, "null");
    }
    if (!(entity in paths)) {
        return h("s.dim", { title: "This entity is dead" }, entity);
    }
    /** @param {Event} event */
    const onclick = (event) => {
        event.stopPropagation();
        select(entity);
    };
    return h("button.link", { role: "link", title: entity, onclick }, paths[entity]);
}
