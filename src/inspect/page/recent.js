// The matches of a query with a change filter. Each is given only once, so they are kept a while.

/** @import { Match, Paths } from "./api.js" */
/** @typedef {Match & {paths: Paths, at: number}} Kept */

export const KEPT_SECONDS = 10;
export const MOST_KEPT = 200;

/**
 * In the standard spelling a comparison has a space after it, and only strings are in quotes.
 * @param {string} text
 */
export function hasChangeFilter(text) {
    return /[>+][A-Za-z_]/.test(text.replace(/"(\\.|[^"\\])*"/g, ""));
}

export class RecentMatches {
    /** @type {Map<string, Kept>} In the order in which they came */
    #kept = new Map();
    #clock = 0; // seconds; it stands still with the world
    #taken = performance.now();

    /** @param {Match[]} matches @param {Paths} paths @param {boolean} isRunning */
    take(matches, paths, isRunning) {
        const now = performance.now();
        this.#clock += isRunning ? (now - this.#taken) / 1000 : 0;
        this.#taken = now;
        // A join may give an entity several rows.
        const seen = new Map();
        for (const match of matches) {
            seen.set(match.entity, (seen.get(match.entity) ?? 0) + 1);
            this.#kept.set(`${match.entity} ${seen.get(match.entity)}`, { ...match, paths, at: this.#clock });
        }
        const newestFirst = [...this.#kept].reverse().sort((a, b) => b[1].at - a[1].at);
        for (const [rank, [key, { at }]] of newestFirst.entries()) {
            if (rank >= MOST_KEPT || this.#clock - at > KEPT_SECONDS) {
                this.#kept.delete(key);
            }
        }
    }

    /** Each with the seconds since it last matched. */
    rows() {
        return [...this.#kept.values()].map((kept) => ({ ...kept, age: this.#clock - kept.at }));
    }
}
