// What the panels share: the world's types, the selection, and being kept up to date.
import { call, reasonFor, Refusal } from "./api.js";
import { h } from "./dom.js";
import { raise, settle } from "./notices.js";
import { tidyPath } from "./text.js";

/** @import { Component, Handle, Paths, State } from "./api.js" */

export const PROGRAM = "the program";

export const world = {
    /** @type {State | null} */
    state: null,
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

/** It has "select". */
export const events = new EventTarget();

/** @type {(() => Promise<void>)[]} */
export const refreshers = [];

/** Resolves once the whole page shows the world as it is now, or has failed to. */
export async function refresh() {
    await Promise.all(refreshers.map((each) => each()));
}

/**
 * Does what the user asked for, and says whether it worked. If not, a notice stays until the same
 * thing works.
 * @param {string} title Such as "Set Health.hp of scout"
 * @param {() => Promise<unknown>} work
 */
export async function attempt(title, work) {
    const source = `attempt ${title}`;
    try {
        await work();
        settle(source);
        return true;
    } catch (error) {
        raise(source, { title, reason: reasonFor(error), dismiss: () => settle(source) });
        return false;
    } finally {
        await refresh();
    }
}

/**
 * Keeps a notice for as long as a part of the page cannot be brought up to date.
 * @param {string} part @param {() => Promise<void>} work
 */
async function keepShowing(part, work) {
    try {
        await work();
        settle(part);
    } catch (error) {
        // If the program is out of reach, one notice says so for all parts.
        if (!(error instanceof Refusal && error.status === 0) || part === PROGRAM) {
            raise(part, { title: `Cannot show ${part}`, reason: reasonFor(error) });
        }
    }
}

/**
 * Makes a function that runs `work`, or if that is under way, runs it once more afterwards. So
 * replies are shown in order, and requests never pile up behind a slow program.
 * @param {string} part What it shows, such as "the tree"
 * @param {() => Promise<void>} work
 */
export function oneAtATime(part, work) {
    /** @type {Promise<void> | null} */
    let running = null;
    let wanted = false;
    async function run() {
        try {
            while (wanted) {
                wanted = false;
                await keepShowing(part, work);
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

/**
 * The entity that a typed path names, or else a Refusal. A name may itself begin or end with a
 * space, so the path is tidied only if it leads nowhere as it is.
 * @param {string} path
 */
export async function entityAt(path) {
    return ((await lookUp(path)) ?? (await call("get", { entity: tidyPath(path) }))).entity;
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
