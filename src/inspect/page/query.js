// A query's matches, as a table with a column for each field.
import { call, reasonFor } from "./api.js";
import { queryInput, showError } from "./box.js";
import { byId, h, render } from "./dom.js";
import { hasChangeFilter, KEPT_SECONDS, MOST_KEPT, RecentMatches } from "./recent.js";
import { onKeysInTurn, Rows } from "./rows.js";
import { brief, briefComponent, count, counted, isNumber, isOmitted, omission } from "./show.js";
import { link, oneAtATime, select, world } from "./world.js";

/** @import { Column, Match, Paths, Type, Value } from "./api.js" */
/** @import { Content } from "./dom.js" */

/**
 * @typedef {object} Cell
 * @property {string} label
 * @property {number} width The least, in characters
 * @property {boolean} [isNumber]
 * @property {(value: Value, paths: Paths) => Content} show Is given the whole fetch's value
 */

/** @typedef {Match & {paths: Paths, age?: number}} Shown */

/** @type {RecentMatches | null} Only for a query with a change filter */
let recent = null;
/** The rows that are drawn, and the index of the first. */
let drawn = { matches: /** @type {Shown[]} */ ([]), offset: 0 };
/** The row that keys last led to. A join may give the selected entity several. */
let cursor = -1;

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
        show: (value, paths) => (isOmitted(value) ? omission(value) : brief(type, value?.[name], paths)),
    }));
}

/** @param {Column[]} columns @param {Shown[]} matches @param {number} offset @param {number} total */
function drawTable(columns, matches, offset, total) {
    const cells = columns.flatMap((column, index) => cellsOf(column).map((cell) => ({ ...cell, index })));
    const widths = [22, ...cells.map((cell) => Math.max(cell.width, cell.label.length) + 3), ...(recent ? [12] : [])];
    scroller.style.setProperty("--columns", widths.map((width) => `${width}fr`).join(" "));
    scroller.style.setProperty("--width", `${widths.reduce((sum, width) => sum + width)}ch`);
    const head = h("div.row.head", { role: "row" },
        h("div", { role: "columnheader" }, "entity"),
        cells.map((cell) => h("div", { role: "columnheader", class: cell.isNumber && "right" }, cell.label)),
        recent && h("div.right", { role: "columnheader" }, "matched"));
    rows.show(total, offset, matches.map(({ entity, values, paths, age }, i) => {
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
                h("div", { role: "cell", class: cell.isNumber && "right" }, cell.show(values[cell.index], paths))),
            age !== undefined && h("div.dim.right", { role: "cell" }, age < 1 ? "now" : `${Math.floor(age)} s ago`));
    }), head);
    drawn = { matches, offset };
    // The table is one stop for Tab. A row's links are also in the entity's pane, once it is selected.
    scroller.querySelectorAll("button").forEach((button) => (button.tabIndex = -1));
}

/** @param {string} query */
async function showMatches(query) {
    const isSame = query === world.query;
    const window = recent && isSame ? { offset: 0, limit: MOST_KEPT } : rows.window();
    const { text, columns, rows: matches, total, paths } = await call("query", { query, ...window });
    if (!isSame) {
        recent = hasChangeFilter(text) ? new RecentMatches() : null;
        world.query = query;
    }
    if (!recent) {
        drawTable(columns, matches.map((match) => ({ ...match, paths })), window.offset, total);
        render(byId("query-count"), counted(total, "match", "matches"));
        return;
    }
    recent.take(matches, paths, !world.state?.paused && world.state?.halted === null);
    const kept = recent.rows();
    const { offset, limit } = rows.window();
    drawTable(columns, kept.slice(offset, offset + limit), offset, kept.length);
    const lately = `${count(kept.length)}${kept.length === MOST_KEPT ? " or more" : ""} in ${KEPT_SECONDS} s`;
    render(byId("query-count"), `${count(total)} now, ${lately}`);
}

export const refreshQuery = oneAtATime("the query", async () => {
    const typed = queryInput.value;
    let error = null;
    try {
        await showMatches(typed.trim() === "" ? "* except(Name ChildOf)" : typed);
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

onKeysInTurn(scroller, /^(ArrowUp|ArrowDown|Page\w+|Home|End)$/, async (key) => {
    const entityOf = (/** @type {number} */ index) => drawn.matches[index - drawn.offset]?.entity;
    if (entityOf(cursor) !== world.selected) {
        const at = drawn.matches.findIndex(({ entity }) => entity === world.selected);
        cursor = at === -1 ? -1 : drawn.offset + at;
    }
    cursor = rows.after(key, cursor) ?? -1;
    rows.scrollTo(Math.max(0, cursor));
    await refreshQuery();
    const entity = entityOf(cursor);
    if (entity) {
        select(entity);
        await refreshQuery();
    }
});

queryInput.value = sessionStorage.getItem("query") ?? "";
queryInput.addEventListener("input", () => {
    sessionStorage.setItem("query", queryInput.value);
    scroller.scrollTop = 0;
    refreshQuery();
});
