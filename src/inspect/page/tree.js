// The tree of entities.
import { call, reasonFor } from "./api.js";
import { byId, h, render } from "./dom.js";
import { Rows } from "./rows.js";
import { count, isOmitted } from "./show.js";
import { entityAt, events, lookUp, oneAtATime, select, world } from "./world.js";

/** @import { Handle, TreeRow } from "./api.js" */

/** @type {Set<Handle>} */
const open = new Set();
/** @type {TreeRow[]} */
let shown = [];
let mustReveal = true;

/** @param {Handle} entity */
function toggle(entity) {
    if (!open.delete(entity)) {
        open.add(entity);
    }
    refreshTree();
}

/** @param {TreeRow} row */
function drawRow({ entity, name, depth, children, components }) {
    /** @param {Event} event */
    const keep = (event) => event.stopPropagation();
    /** @param {Event} event */
    const fold = (event) => {
        keep(event);
        toggle(entity);
    };
    const attributes = {
        key: entity,
        role: "treeitem",
        class: components.includes("Disabled") && "disabled",
        "aria-level": depth + 1,
        "aria-selected": String(entity === world.selected),
        "aria-expanded": children > 0 && String(open.has(entity)),
        style: { "--depth": depth },
        onclick: () => select(entity),
        ondblclick: () => toggle(entity),
    };
    const rest = components.filter((each) => each !== "Name" && each !== "ChildOf").sort();
    const isNamed = name && !isOmitted(name);
    return h("div.row", attributes,
        h("span.twisty", children > 0 ? { onclick: fold, ondblclick: keep } : {}),
        h("span.name", { class: !isNamed && "handle" }, isNamed ? name : entity),
        children > 0 && h("span.badge", {}, count(children)),
        h("span.rest", {}, rest.join(" ")));
}

/** @param {Handle} entity */
async function reveal(entity) {
    const found = await lookUp(entity);
    if (found) {
        found.ancestors.forEach((above) => open.add(above));
        const place = await call("tree", { open: [...open], find: entity, limit: 0 });
        if (place.found !== undefined) {
            rows.scrollTo(place.found, place.total);
        }
    }
}

export const refreshTree = oneAtATime("the tree", async () => {
    const wanted = mustReveal && world.selected;
    mustReveal = false;
    if (wanted && !shown.some((row) => row.entity === wanted && isInSight(row))) {
        await reveal(wanted);
    }
    const window = rows.window();
    const reply = await call("tree", { open: [...open], ...window });
    shown = reply.rows;
    rows.show(reply.total, window.offset, shown.map(drawRow));
});

const scroller = byId("tree-rows");
const rows = new Rows(scroller, refreshTree);

/** @param {TreeRow} row */
function isInSight(row) {
    const box = scroller.querySelectorAll(".row")[shown.indexOf(row)].getBoundingClientRect();
    const sight = scroller.getBoundingClientRect();
    return box.top >= sight.top && box.bottom <= sight.bottom;
}

events.addEventListener("select", () => {
    mustReveal = true;
    refreshTree();
});

scroller.onkeydown = (event) => {
    if (!event.key.startsWith("Arrow") || event.altKey) {
        return;
    }
    event.preventDefault();
    const at = shown.findIndex((row) => row.entity === world.selected);
    const row = shown[at];
    let next;
    if (!row) {
        next = shown.find(isInSight);
    } else if (row.children > 0 && event.key === (open.has(row.entity) ? "ArrowLeft" : "ArrowRight")) {
        toggle(row.entity);
    } else if (event.key === "ArrowLeft") {
        next = shown.slice(0, at).findLast((above) => above.depth < row.depth);
    } else {
        next = shown[event.key === "ArrowUp" ? at - 1 : at + 1];
    }
    if (next) {
        select(next.entity);
    }
};

const find = /** @type {HTMLInputElement} */ (byId("find"));
find.oninput = () => render(byId("find-error"));
find.onkeydown = (event) => {
    if (event.key === "Enter") {
        entityAt(find.value).then(select, (error) => render(byId("find-error"), reasonFor(error)));
    }
};
