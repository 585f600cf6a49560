// Numbers, values and tables, to be read rather than edited.
import { h } from "./dom.js";
import { link } from "./world.js";

/** @import { Component, Paths, Type, Value } from "./api.js" */
/** @import { Content } from "./dom.js" */

const MOST_ITEMS = 12;
const MOST_CHARACTERS = 200;
const PAGE = 100;

/** @param {number} number */
export function count(number) {
    return number.toLocaleString("en-US");
}

/** @param {number} number @param {string} one @param {string} [many] */
export function counted(number, one, many = `${one}s`) {
    return `${count(number)} ${number === 1 ? one : many}`;
}

/** @param {number} amount @param {number} step @param {string[]} units */
function scaled(amount, step, units) {
    let unit = 0;
    for (; amount >= step && unit < units.length - 1; unit++) {
        amount /= step;
    }
    return `${amount.toFixed(unit === 0 || amount >= 100 ? 0 : 1)} ${units[unit]}`;
}

/** @param {number} amount */
export function bytes(amount) {
    return scaled(amount, 1024, ["B", "KiB", "MiB", "GiB"]);
}

/** @param {number} seconds */
export function duration(seconds) {
    return scaled(seconds * 1e9, 1000, ["ns", "µs", "ms", "s"]);
}

/** @param {Type} type */
export function isNumber(type) {
    return /^[iuf]\d/.test(type.kind);
}

/** @param {Value} value */
export function isOmitted(value) {
    return value?.$omitted !== undefined;
}

/** @param {Value} value */
export function omission(value) {
    return h("span.dim", {}, `too large to show (${bytes(value.$omitted)})`);
}

/** @param {Content[]} parts @param {string} brackets */
export function joined(parts, brackets = "") {
    const shown = parts.map((part, i) => [i > 0 && ", ", part]);
    return [brackets[0], shown, brackets[1]];
}

/** @param {Value[]} items @param {(item: Value) => Content} show */
function someOf(items, show) {
    const parts = items.slice(0, MOST_ITEMS).map(show);
    return items.length > MOST_ITEMS ? [...parts, `${count(items.length - MOST_ITEMS)} more`] : parts;
}

/**
 * A value on one line.
 * @param {Type} type @param {Value} value @param {Paths} paths
 * @returns {Content}
 */
export function brief(type, value, paths) {
    const { element, fields } = type;
    if (type.kind === "entity" && value !== undefined) {
        return link(value, paths);
    }
    // For a moment after a migration, a value may lack what its type lists.
    if (value === null || value === undefined) {
        return h("span.dim", {}, "–");
    }
    if (isOmitted(value)) {
        return omission(value);
    }
    if (fields) {
        const parts = fields.map(({ name, type }) => [
            h("span.dim", {}, `${name}: `),
            brief(type, value[name], paths),
        ]);
        return joined(parts, "{}");
    }
    if (element && Array.isArray(value)) {
        return joined(someOf(value, (item) => brief(element, item, paths)), "[]");
    }
    if (type.kind === "string") {
        return h("span.text", {}, String(value).slice(0, MOST_CHARACTERS));
    }
    const isLong = typeof value === "number" && !Number.isInteger(value) && Math.abs(value) < 1e6;
    return h("span.number", { title: isLong && value }, String(isLong ? +value.toPrecision(6) : value));
}

/**
 * A component's value, or a relation's links.
 * @param {Component} component @param {Value} value @param {Paths} paths
 * @returns {Content}
 */
export function briefComponent({ relation, type }, value, paths) {
    if (!relation || value === null || isOmitted(value)) {
        return brief(type, value, paths);
    }
    /** @param {Value} each */
    const show = (each) => [link(each.to, paths), !!type.fields?.length && [" ", brief(type, each, paths)]];
    return joined(someOf([value].flat(), show));
}

/** @param {number} part @param {number} whole */
export function meter(part, whole) {
    const percent = whole > 0 ? (100 * part) / whole : 0;
    return h("div.share", {},
        h("span", {}, `${Math.round(percent)}%`),
        h("div.meter", {}, h("div", { style: { width: `${percent}%` } })));
}

/**
 * @param {string[]} heads One that starts with ">" is of numbers
 * @param {Content[][]} rows
 */
export function table(heads, rows) {
    const look = heads.map((head) => ({ class: head.startsWith(">") && "right" }));
    return h("table", {},
        h("thead", {}, h("tr", {}, heads.map((head, i) => h("th", look[i], head.replace(">", ""))))),
        h("tbody", {}, rows.map((row) => h("tr", {}, row.map((cell, i) => h("td", look[i], cell))))));
}

/** @param {...Content} content */
export function note(...content) {
    return h("p.note", {}, content);
}

/** Which rows of a long reply a panel shows. */
export class Pager {
    window = { offset: 0, limit: PAGE };

    /** @param {number} total */
    buttons(total) {
        const offset = Math.min(this.window.offset, Math.max(0, Math.ceil(total / PAGE) - 1) * PAGE);
        this.window.offset = offset;
        /** @param {string} label @param {number} to */
        const button = (label, to) =>
            h("button", { disabled: to < 0 || to >= total, onclick: () => (this.window.offset = to) }, label);
        return total > PAGE && note(
            button("Previous", offset - PAGE),
            ` ${count(offset + 1)} to ${count(Math.min(total, offset + PAGE))} of ${count(total)} `,
            button("Next", offset + PAGE));
    }
}

/** How fast named totals rise, over about a second. */
export class Rates {
    /** @type {Map<string, {total: number, at: number, rate: number | null}>} */
    #last = new Map();

    /**
     * Null until it is known, and after the total has started over.
     * @param {string} name @param {number} total
     */
    of(name, total) {
        const at = performance.now() / 1000;
        const last = this.#last.get(name);
        if (!last || total < last.total || at - last.at > 5) {
            this.#last.set(name, { total, at, rate: null });
        } else if (at - last.at >= 1) {
            this.#last.set(name, { total, at, rate: (total - last.total) / (at - last.at) });
        }
        return this.#last.get(name)?.rate ?? null;
    }
}
