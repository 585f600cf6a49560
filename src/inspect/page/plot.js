// Any two numbers of each entity, as points.
import { call, reasonFor } from "./api.js";
import { Chart } from "./chart.js";
import { h } from "./dom.js";
import { count, counted, isNumber, note } from "./show.js";
import { lookUp, ordinaryComponents, world } from "./world.js";

/** @import { Path, Point, Type, Value } from "./api.js" */
/** @import { Content } from "./dom.js" */

const MOST_ITEMS = 16; // of an array or a list
const MOST_POINTS = 5000;

/** @type {{x?: string, y?: string, follows?: boolean}} */
const chosen = JSON.parse(sessionStorage.getItem("plot") ?? "{}");
export const chart = new Chart();

/**
 * @param {string} label @param {Path} path @param {Type} type
 * @returns {[string, Path][]}
 */
function numbersIn(label, path, type) {
    const { element, fields } = type;
    if (element) {
        const indexes = [...Array(Math.min(type.count ?? 1, MOST_ITEMS)).keys()];
        return indexes.flatMap((i) => numbersIn(`${label}[${i}]`, [...path, i], element));
    }
    return fields?.flatMap(({ name, type }) => numbersIn(`${label}.${name}`, [...path, name], type)) ??
        (isNumber(type) ? [[label, path]] : []);
}

/** @param {typeof chosen} change */
function choose(change) {
    sessionStorage.setItem("plot", JSON.stringify(Object.assign(chosen, change)));
}

/** @param {"x" | "y"} axis @param {string} value @param {string[]} labels */
function picker(axis, value, labels) {
    const onchange = (/** @type {{target: HTMLSelectElement}} */ { target }) => choose({ [axis]: target.value });
    return h("label", {}, `${axis} `,
        h("select", { value, onchange, "aria-label": `The ${axis} axis` },
            labels.map((label) => h("option", { key: label }, label))));
}

/**
 * The selected entity's point, which a sample may lack.
 * @param {(Path | undefined)[]} axes
 * @returns {Promise<Point[]>}
 */
async function selectedPoint(axes) {
    const found = world.selected && (await lookUp(world.selected));
    if (!found) {
        return [];
    }
    /** @type {Value} */
    const whole = found.components;
    const [x, y] = axes.map((path) => Number(path?.reduce((part, step) => part?.[step], whole)));
    return Number.isFinite(x) && Number.isFinite(y) ? [[found.entity, x, y]] : [];
}

/** @returns {Promise<Content>} */
export async function plot() {
    const numbers = new Map(ordinaryComponents()
        .flatMap(({ name, relation, type }) => (relation ? [] : numbersIn(name, [name], type))));
    const labels = [...numbers.keys()];
    if (labels.length === 0) {
        return note("No component has a number to plot.");
    }
    const guess = Math.max(0, labels.findIndex((label) => label.endsWith(".x")));
    const x = chosen.x && numbers.has(chosen.x) ? chosen.x : labels[guess];
    const y = chosen.y && numbers.has(chosen.y) ? chosen.y : (labels[guess + 1] ?? x);
    const query = chosen.follows && world.query ? world.query : null;
    let summary;
    try {
        const axes = { x: numbers.get(x), y: numbers.get(y) };
        const { total, points } = await call("plot", { ...axes, query, limit: MOST_POINTS });
        const mayLack = query === null && total > MOST_POINTS;
        const extra = mayLack ? await selectedPoint([axes.x, axes.y]) : [];
        chart.take([...points, ...extra], { x, y }, query);
        summary = (points.length < total ? `${count(points.length)} of ` : "") + counted(total, "entity", "entities");
    } catch (error) {
        chart.take([], { x, y }, null);
        summary = reasonFor(error);
    }
    const onchange = (/** @type {{target: HTMLInputElement}} */ { target }) => choose({ follows: target.checked });
    return h("div.plot", {},
        h("div.controls", {},
            picker("x", x, labels),
            picker("y", y, labels),
            h("label", {},
                h("input", { type: "checkbox", checked: !!chosen.follows, onchange }), " Only the query's matches"),
            h("output.dim.grow.right", {}, summary)),
        h("div.chart", {},
            h("svg", {}),
            h("canvas", { role: "img", "aria-label": `${y} against ${x}`, ...chart.handlers })));
}
