// The schedules, each as a graph of what waits for what, and as a table.
import { call } from "./api.js";
import { h } from "./dom.js";
import { count, counted, duration, meter, note, table } from "./show.js";
import { Timings } from "./timings.js";

/** @import { System } from "./api.js" */
/** @import { Content } from "./dom.js" */
/** @typedef {System & {spent: number, seconds: number, label: string, x: number, y: number, width: number}} Box */

const HEIGHT = 42;
const GAP = 26; // between two waves
const DOWN = HEIGHT + 14;
const EDGE = 12;
const LETTER = 7.5; // pixels, for most
const SHORTEST_NAME = 7; // leaves room for a time
const LONGEST_NAME = 24;
const MOST_WAITS = 3;

const timings = new Timings();

/**
 * A column for each wave, as wide as its longest name.
 * @param {System[]} systems
 * @returns {Box[]}
 */
function layOut(systems) {
    /** @type {Map<string, System[]>} */
    const waves = new Map();
    for (const system of systems.toSorted((a, b) => a.segment - b.segment || a.wave - b.wave)) {
        const key = `${system.segment} ${system.wave}`;
        waves.set(key, [...(waves.get(key) ?? []), system]);
    }
    let next = EDGE;
    return [...waves.values()].flatMap((wave) => {
        const labels = wave.map(({ name }) => (name.length > LONGEST_NAME ? `${name.slice(0, LONGEST_NAME - 1)}…` : name));
        const width = 16 + Math.ceil(LETTER * Math.max(SHORTEST_NAME, ...labels.map((label) => label.length)));
        const x = next;
        next += width + GAP;
        return wave.map((system, row) => {
            const { runs, seconds: spent } = timings.of(system);
            const seconds = runs > 0 ? spent / runs : system.last_seconds;
            return { ...system, spent, seconds, label: labels[row], x, y: EDGE + row * DOWN, width };
        });
    });
}

/**
 * A wait that follows from others is left out.
 * @param {Box[]} boxes
 */
function edges(boxes) {
    const named = new Map(boxes.map((box) => [box.name, box]));
    /** @type {Map<string, Set<string>>} */
    const before = new Map();
    return boxes.map((to) => {
        const implied = new Set(to.waits.flatMap((wait) => [...(before.get(wait.for) ?? [])]));
        before.set(to.name, new Set([...implied, ...to.waits.map((wait) => wait.for)]));
        return to.waits.map((wait) => {
            const from = named.get(wait.for);
            if (!from || implied.has(wait.for)) {
                return null;
            }
            // One that passes other waves runs in the gap below a row.
            const [x1, y1, x2, y2] = [from.x + from.width, from.y + HEIGHT / 2, to.x, to.y + HEIGHT / 2];
            const lane = Math.max(y1, y2) + DOWN / 2;
            /** @param {number} rise */
            const bend = (rise) => `c${GAP / 2} 0 ${GAP / 2} ${rise} ${GAP} ${rise}`;
            const way = x2 - x1 > GAP ? `${bend(lane - y1)}H${x2 - GAP}${bend(y2 - lane)}` : bend(y2 - y1);
            return h("path.edge", { d: `M${x1} ${y1}${way}m-5 -4l5 4l-5 4` },
                h("title", {}, `${to.name} after ${from.name}: ${wait.reason}`));
        });
    });
}

/** @param {Box[]} boxes */
function graph(boxes) {
    const slowest = Math.max(...boxes.map((box) => box.spent)) || 1;
    const width = Math.max(...boxes.map((box) => box.x + box.width)) + EDGE;
    const height = Math.max(...boxes.map((box) => box.y)) + HEIGHT + EDGE;
    const syncs = boxes.filter((box, i) => i > 0 && box.segment !== boxes[i - 1].segment);
    return h("div.graph", {}, h("svg", { width, height, role: "img", "aria-label": "The order of systems" },
        syncs.map((box) => h("path.sync", { d: `M${box.x - GAP / 2} 0V${height}` },
            h("title", {}, "Sync point: queued changes are applied"))),
        edges(boxes),
        boxes.map(({ name, label, x, y, width, spent, seconds, traits, queries }) =>
            h("g", { transform: `translate(${x} ${y})`, class: traits.includes("disabled") && "disabled" },
                h("title", {}, [name, ...queries].join("\n")),
                h("rect.box", { width, height: HEIGHT, rx: 5 }),
                h("rect.load", { x: 1, y: HEIGHT - 4, width: ((width - 2) * spent) / slowest, height: 3, rx: 1.5 }),
                h("text", { x: 8, y: 16 }, label),
                h("text.dim", { x: 8, y: 31 }, duration(seconds))))));
}

/**
 * The nearest waits come first, and the others unfold.
 * @param {System} system
 */
function waitsOf({ skipped, waits }) {
    const lines = waits.toReversed().map((wait) => h("p", {}, `after ${wait.for}`, h("span.dim", {}, `: ${wait.reason}`)));
    return [
        lines.slice(0, MOST_WAITS),
        lines.length > MOST_WAITS &&
            h("details", {}, h("summary.dim", {}, `${count(lines.length - MOST_WAITS)} more`), lines.slice(MOST_WAITS)),
        skipped && h("p.dim", {}, `skipped: ${skipped}`),
    ];
}

/** @returns {Promise<Content>} */
export async function schedule() {
    const { schedules } = await call("schedules");
    if (schedules.length === 0) {
        return note("The world has no systems.");
    }
    timings.take(schedules.flatMap(({ systems }) => systems));
    return schedules.map(({ name, systems }) => {
        const boxes = layOut(systems);
        const sum = boxes.reduce((all, box) => all + box.spent, 0);
        return [
            note(h("b", {}, name ?? "Default schedule"),
                ` · ${counted(boxes.length, "system")} · shares of recent time`),
            graph(boxes),
            table(["system", ">a run", "share", ">runs", "waits", "queries"], boxes.map((box) => [
                [box.name, box.traits.map((trait) => h("span.badge", {}, trait))],
                duration(box.seconds),
                meter(box.spent, sum),
                count(box.runs),
                waitsOf(box),
                h("code", {}, [...box.queries, ...(box.when ? [`when ${box.when}`] : [])].join("; ")),
            ])),
        ];
    });
}
