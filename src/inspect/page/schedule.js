// The schedules, each as a graph of what waits for what, and as a table.
import { call } from "./api.js";
import { h } from "./dom.js";
import { count, counted, duration, meter, note, Rates, table } from "./show.js";

/** @import { System } from "./api.js" */
/** @import { Content } from "./dom.js" */
/** @typedef {System & {seconds: number, x: number, y: number}} Box */

const WIDTH = 132;
const HEIGHT = 42;
const ACROSS = WIDTH + 40;
const DOWN = HEIGHT + 14;
const EDGE = 12;
const LONGEST_NAME = 16;

const rates = new Rates();

/**
 * The mean of the last second's runs, or else the last run.
 * @param {System} system
 */
function timeOf({ name, runs, total_seconds, last_seconds }) {
    const seconds = rates.of(`seconds ${name}`, total_seconds);
    const often = rates.of(`runs ${name}`, runs);
    return seconds && often ? seconds / often : last_seconds;
}

/**
 * A column for each wave.
 * @param {System[]} systems
 * @returns {Box[]}
 */
function layOut(systems) {
    let column = -1;
    let row = 0;
    return systems.toSorted((a, b) => a.segment - b.segment || a.wave - b.wave).map((system, i, all) => {
        const isBeside = all[i - 1]?.segment === system.segment && all[i - 1].wave === system.wave;
        row = isBeside ? row + 1 : 0;
        column += isBeside ? 0 : 1;
        const seconds = system.traits.includes("disabled") ? 0 : timeOf(system);
        return { ...system, seconds, x: EDGE + column * ACROSS, y: EDGE + row * DOWN };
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
            const [x1, y1, x2, y2] = [from.x + WIDTH, from.y + HEIGHT / 2, to.x, to.y + HEIGHT / 2];
            const gap = ACROSS - WIDTH;
            const lane = Math.max(y1, y2) + DOWN / 2;
            /** @param {number} rise */
            const bend = (rise) => `c${gap / 2} 0 ${gap / 2} ${rise} ${gap} ${rise}`;
            const way = x2 - x1 > gap ? `${bend(lane - y1)}H${x2 - gap}${bend(y2 - lane)}` : bend(y2 - y1);
            return h("path.edge", { d: `M${x1} ${y1}${way}m-5 -4l5 4l-5 4` },
                h("title", {}, `${to.name} after ${from.name}: ${wait.reason}`));
        });
    });
}

/** @param {Box[]} boxes */
function graph(boxes) {
    const slowest = Math.max(...boxes.map((box) => box.seconds)) || 1;
    const width = Math.max(...boxes.map((box) => box.x)) + WIDTH + EDGE;
    const height = Math.max(...boxes.map((box) => box.y)) + HEIGHT + EDGE;
    const syncs = boxes.filter((box, i) => i > 0 && box.segment !== boxes[i - 1].segment);
    return h("div.graph", {}, h("svg", { width, height, role: "img", "aria-label": "The order of systems" },
        syncs.map((box) => h("path.sync", { d: `M${box.x - (ACROSS - WIDTH) / 2} 0V${height}` },
            h("title", {}, "Sync point: queued changes are applied"))),
        edges(boxes),
        boxes.map(({ name, x, y, seconds, traits, queries }) =>
            h("g", { transform: `translate(${x} ${y})`, class: traits.includes("disabled") && "disabled" },
                h("title", {}, [name, ...queries].join("\n")),
                h("rect.box", { width: WIDTH, height: HEIGHT, rx: 5 }),
                h("rect.load", { x: 1, y: HEIGHT - 4, width: ((WIDTH - 2) * seconds) / slowest, height: 3, rx: 1.5 }),
                h("text", { x: 8, y: 16 }, name.length > LONGEST_NAME ? `${name.slice(0, LONGEST_NAME - 1)}…` : name),
                h("text.dim", { x: 8, y: 31 }, duration(seconds))))));
}

/** @returns {Promise<Content>} */
export async function schedule() {
    const { schedules } = await call("schedules");
    if (schedules.length === 0) {
        return note("The world has no systems.");
    }
    return schedules.map(({ name, systems }) => {
        const boxes = layOut(systems);
        const sum = boxes.reduce((all, box) => all + box.seconds, 0);
        return [
            note(h("b", {}, name ?? "Default schedule"),
                ` · ${counted(boxes.length, "system")} · ${duration(sum)} in all`),
            graph(boxes),
            table(["system", ">time", "share", ">runs", "queries"], boxes.map((box) => [
                [box.name, box.traits.map((trait) => h("span.badge", {}, trait))],
                duration(box.seconds),
                meter(box.seconds, sum),
                count(box.runs),
                h("code", {}, [...box.queries, ...(box.when ? [`when ${box.when}`] : [])].join("; ")),
            ])),
        ];
    });
}
