// A query's matches, as a table with a column for each field.
import { call, reasonFor } from "./api.js";
import { queryInput, showError } from "./box.js";
import { byId, h, render } from "./dom.js";
import { Rows } from "./rows.js";
import { brief, briefComponent, counted, isNumber, isOmitted, omission } from "./show.js";
import { link, oneAtATime, select, world } from "./world.js";

/** @import { Column, Paths, Replies, Type, Value } from "./api.js" */
/** @import { Content } from "./dom.js" */

/**
 * @typedef {object} Cell
 * @property {string} label
 * @property {number} width The least, in characters
 * @property {boolean} [isNumber]
 * @property {(value: Value, paths: Paths) => Content} show Is given the whole fetch's value
 */

/** @param {Record<string, Value>} values @param {Paths} paths */
function everything(values, paths) {
    return Object.entries(values).map(([name, value]) => {
        const component = world.components.get(name);
        const hasMore = component && (component.relation || !!component.type.fields?.length);
        return h("span.part", {}, h("b", {}, name), hasMore && [" ", briefComponent(component, value, paths)]);
    });
}

/** @param {Type} type */
function widthOf(type) {
    return type.fields || type.element ? 30 : type.kind === "entity" || type.kind === "string" ? 20 : 10;
}

/**
 * @param {Column} column
 * @returns {Cell[]}
 */
function cellsOf({ label, component: name }) {
    const component = world.components.get(name ?? "");
    if (label === "*") {
        return [{ label: "components", width: 60, show: everything }];
    }
    if (name === null && label.startsWith("@")) {
        return [{ label, width: 20, show: (value, paths) => link(value, paths) }];
    }
    if (component?.relation) {
        return [{ label, width: 20, show: (value, paths) => briefComponent(component, value, paths) }];
    }
    if (!component?.type.fields?.length) {
        return [{ label, width: 4, show: (value) => (value ? "✓" : h("span.dim", {}, "–")) }];
    }
    return component.type.fields.map(({ name, type }) => ({
        label: `${label}.${name}`,
        width: widthOf(type),
        isNumber: isNumber(type),
        show: (value, paths) =>
            value === null ? h("span.dim", {}, "–")
            : isOmitted(value) ? omission(value)
            : brief(type, value[name], paths),
    }));
}

/** @param {Replies["query"] & {paths: Paths}} reply @param {number} offset */
function drawTable({ columns, rows: matches, total, paths }, offset) {
    const cells = columns.flatMap((column, index) => cellsOf(column).map((cell) => ({ ...cell, index })));
    const widths = [22, ...cells.map((cell) => Math.max(cell.width, cell.label.length) + 3)];
    scroller.style.setProperty("--columns", widths.map((width) => `${width}fr`).join(" "));
    scroller.style.setProperty("--width", `${widths.reduce((sum, width) => sum + width)}ch`);
    const head = h("div.row.head", { role: "row" },
        h("div", { role: "columnheader" }, "entity"),
        cells.map((cell) => h("div", { role: "columnheader", class: cell.isNumber && "right" }, cell.label)));
    rows.show(total, offset, matches.map(({ entity, values }, i) => {
        const attributes = {
            key: entity,
            role: "row",
            "aria-rowindex": offset + i + 2,
            "aria-selected": String(entity !== null && entity === world.selected),
            onclick: () => entity && select(entity),
        };
        return h("div.row", attributes,
            h("div", { role: "cell" }, link(entity, paths)),
            cells.map((cell) =>
                h("div", { role: "cell", class: cell.isNumber && "right" }, cell.show(values[cell.index], paths))));
    }), head);
    render(byId("query-count"), counted(total, "match", "matches"));
}

export const refreshQuery = oneAtATime("the query", async () => {
    const typed = queryInput.value;
    const query = typed.trim() === "" ? "* except(Name ChildOf)" : typed;
    const window = rows.window();
    let error = null;
    try {
        drawTable(await call("query", { query, ...window }), window.offset);
        world.query = query;
    } catch (refusal) {
        error = reasonFor(refusal);
    }
    scroller.classList.toggle("stale", error !== null);
    if (typed === queryInput.value) {
        showError(error);
    }
});

const scroller = byId("query-rows");
const rows = new Rows(scroller, refreshQuery);

queryInput.value = sessionStorage.getItem("query") ?? "";
queryInput.addEventListener("input", () => {
    sessionStorage.setItem("query", queryInput.value);
    scroller.scrollTop = 0;
    refreshQuery();
});
