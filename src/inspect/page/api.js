// The JSON API, which docs/reference/inspector-api.md describes.

/** @typedef {string} Handle As "#slot.generation" */
/** @typedef {(string | number)[]} Path Field names and indexes */
/** @typedef {Record<Handle, string>} Paths Of the living entities that a reply refers to */
/** @typedef {any} Value Its shape follows from a Type */

/**
 * @typedef {object} Type
 * @property {string} kind
 * @property {number} [size]
 * @property {{name: string, type: Type}[]} [fields]
 * @property {string[]} [names]
 * @property {Type} [element]
 * @property {number} [count]
 */

/**
 * @typedef {{name: string, relation: boolean, many: boolean, symmetric: boolean, sparse: boolean,
 *   transient: boolean, type: Type}} Component
 * @typedef {{title: string, can_pause: boolean, paused: boolean, steps: number, entities: number,
 *   tables: number, links: number, revision: number, reloads: number, reload_failed: boolean,
 *   halted: string | null, failures: Failure[], undo: string | null, redo: string | null}} State
 * @typedef {{id: number, path: string | null, message: string}} Failure
 * @typedef {{entity: Handle, name: string | null, depth: number, children: number,
 *   components: string[]}} TreeRow
 * @typedef {{label: string, component: string | null}} Column
 * @typedef {{name: string, segment: number, wave: number, runs: number, last_seconds: number,
 *   total_seconds: number, traits: string[], queries: string[], when: string | null,
 *   skipped: string | null, waits: {for: string, reason: string}[]}} System
 * @typedef {{kind: string, count: number, capacity: number, bytes: number,
 *   components: string[]}} Store
 * @typedef {{to: string, number: number, state: string, round_trip: number, entities: number, backlog: number,
 *   bytes_sent: number, bytes_received: number, datagrams_sent: number,
 *   datagrams_lost: number}} Connection
 * @typedef {{kind: string, entity: Handle | null, key: string, component: string,
 *   target: Handle | null, fields: string}} Change
 * @typedef {{entity: Handle | null, values: Value[]}} Match
 * @typedef {[Handle, number, number]} Point
 */

/**
 * @template Row
 * @typedef {{total: number, rows: Row[]}} Page
 */

/**
 * @typedef {object} Replies
 * @property {State} state
 * @property {{components: Component[]}} types
 * @property {Page<TreeRow> & {found?: number}} tree
 * @property {{entity: Handle, ancestors: Handle[], components: Record<string, Value>}} get
 * @property {Page<{name: string, entity: Handle, value: Value}>} resources
 * @property {Page<Match> & {text: string, columns: Column[]}} query
 * @property {{total: number, points: Point[]}} plot
 * @property {{schedules: {name: string | null, systems: System[]}[]}} schedules
 * @property {Page<Store> & {bytes: number}} memory
 * @property {Page<Connection> & {networked: boolean, components: Record<string, number>}} network
 * @property {{number: number, path: string, time: number, failed: boolean, problem_count: number,
 *   problems: string[], counts: Record<string, number>, changes: Change[]}} reload
 */

/**
 * @typedef {"pause" | "resume" | "step" | "dismiss"} Command
 * @typedef {"set" | "append" | "erase" | "retarget" | "remove" | "spawn" | "clone" | "despawn" |
 *   "add_resource"} Edit
 * @typedef {Replies & Record<Command | Edit | "undo" | "redo", {entity?: Handle}>} Calls
 */

export class Refusal extends Error {
    /** @param {number} status @param {string} message */
    constructor(status, message) {
        super(message);
        this.status = status;
    }
}

let unanswered = 0;
let silentSince = 0;

/** For how many seconds calls have been waiting without any answer. */
export function silence() {
    return unanswered > 0 ? (performance.now() - silentSince) / 1000 : 0;
}

/**
 * Throws a Refusal, whose status is zero if the program is out of reach.
 * @template {keyof Calls} Name
 * @param {Name} name
 * @param {object} [body]
 * @returns {Promise<Calls[Name] & {paths: Paths}>}
 */
export async function call(name, body = {}) {
    let response, reply;
    if (unanswered++ === 0) {
        silentSince = performance.now();
    }
    try {
        response = await fetch(`api/${name}`, {
            method: "POST",
            headers: { Authorization: `Bearer ${location.hash.slice(1)}` },
            body: JSON.stringify(body),
        });
        reply = await response.json();
    } catch {
        throw new Refusal(0, "the program has ended, or is out of reach");
    } finally {
        unanswered--;
        silentSince = performance.now();
    }
    if (!response.ok) {
        throw new Refusal(response.status, reply.error);
    }
    return { paths: {}, ...reply };
}

/**
 * Anything but a Refusal is a fault of the page, and is thrown again.
 * @param {unknown} error
 */
export function reasonFor(error) {
    if (error instanceof Refusal) {
        return error.message;
    }
    throw error;
}
