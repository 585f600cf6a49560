// What each system has cost lately, from the totals that the program gives.

/** @import { System } from "./api.js" */
/** @typedef {{at: number, totals: Map<string, {runs: number, seconds: number}>}} Sample */

const WINDOW = 10000; // milliseconds

export class Timings {
    /** @type {Sample[]} Oldest first */
    #samples = [];

    /**
     * A sample in which nothing has run is left out, so that a paused world keeps its figures.
     * @param {System[]} systems Of all schedules
     */
    take(systems) {
        const last = this.#samples.at(-1);
        if (last && systems.every(({ name, runs }) => last.totals.get(name)?.runs === runs)) {
            return;
        }
        const at = performance.now();
        const totals = new Map(systems.map(({ name, runs, total_seconds }) => [name, { runs, seconds: total_seconds }]));
        // Totals start over when a system is replaced, and shares need one window for all.
        const hasRestarted = systems.some(({ name, runs }) => runs < (last?.totals.get(name)?.runs ?? 0));
        this.#samples = hasRestarted ? [] : this.#samples.filter((sample) => at - sample.at <= WINDOW);
        this.#samples.push({ at, totals });
    }

    /**
     * The runs within the window, and their time in all. With one sample, that is since the start.
     * @param {System} system
     */
    of({ name, runs, total_seconds }) {
        const before = this.#samples.length > 1 ? this.#samples[0].totals.get(name) : undefined;
        return { runs: runs - (before?.runs ?? 0), seconds: total_seconds - (before?.seconds ?? 0) };
    }
}
