// The tree of entities.
import { call, reasonFor } from "./api.js";
import { byId, h, render } from "./dom.js";
import { draggable } from "./dragging.js";
import { setRenamed, spawn } from "./entity.js";
import { onKeysInTurn, Rows } from "./rows.js";
import { count, isOmitted } from "./show.js";
import { entityAt, events, lookUp, oneAtATime, select, world } from "./world.js";

/** @import { Handle, TreeRow } from "./api.js" */

/** @type {Set<Handle>} */
const open = new Set();
/** @type {TreeRow[]} */
let shown = [];
/** The index of the first of those. */
let first = 0;
let mustReveal = true;
/** The start of a name, as it is being typed. */
let typed = { text: "", at: 0 };

const TYPING_PAUSE = 1000; // milliseconds

/** @param {Handle} entity */
function toggle(entity) {
    if (!open.delete(entity)) {
        open.add(entity);
    }
    return refreshTree();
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
    const isNamed = name && !isOmitted(name);
    const label = isNamed ? name : entity;
    const attributes = {
        ...draggable(entity, label),
        key: entity,
        id: `row${entity}`,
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
    return h("div.row", attributes,
        h("span.twisty", children > 0 ? { onclick: fold, ondblclick: keep } : {}),
        h("span.name", { class: !isNamed && "handle" }, label),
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
    first = window.offset;
    rows.show(reply.total, window.offset, shown.map(drawRow));
    scroller.setAttribute("aria-activedescendant", world.selected ? `row${world.selected}` : "");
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

/** @param {number} index */
async function selectRow(index) {
    const row = shown[index - first] ?? (await call("tree", { open: [...open], offset: index, limit: 1 })).rows[0];
    if (row) {
        select(row.entity);
        await refreshTree();
    }
}

/** @param {string} letter @param {number} index The selected row's */
async function typeAhead(letter, index) {
    const at = performance.now();
    // The same letter again goes on to the next name with it.
    const goesOn = at - typed.at < TYPING_PAUSE && typed.text !== letter;
    typed = { text: goesOn ? typed.text + letter : letter, at };
    const from = Math.max(0, goesOn ? index : index + 1);
    const { found } = await call("tree", { open: [...open], prefix: typed.text, from, limit: 0 });
    if (found !== undefined) {
        await selectRow(found);
    }
}

/** @param {string} key @param {TreeRow} row The selected one @param {number} index */
async function foldByKey(key, { entity, children }, index) {
    const isOpen = children > 0 && open.has(entity);
    if (key === "ArrowLeft" && !isOpen) {
        const parent = (await lookUp(entity))?.ancestors[0];
        if (parent) {
            select(parent);
            await refreshTree();
        }
    } else if (key === "ArrowRight" && isOpen) {
        await selectRow(index + 1);
    } else if (children > 0) {
        await toggle(entity);
    }
}

onKeysInTurn(scroller, /^(Arrow\w+|Page\w+|Home|End|Enter|F2|.)$/u, async (key) => {
    const at = shown.findIndex((row) => row.entity === world.selected);
    const index = at === -1 ? -1 : first + at;
    const next = rows.after(key, index);
    if (next !== null) {
        await selectRow(next);
    } else if (/^\S$/u.test(key)) {
        await typeAhead(key, index);
    } else if (key === "F2") {
        setRenamed(world.selected);
    } else if (at !== -1) {
        await foldByKey(key, shown[at], index);
    }
});

byId("spawn").onclick = ({ detail }) => detail <= 1 && spawn(null, "Spawn an entity");

const find = /** @type {HTMLInputElement} */ (byId("find"));
find.oninput = () => render(byId("find-error"));
find.onkeydown = (event) => {
    if (event.key === "Enter") {
        entityAt(find.value).then(select, (error) => render(byId("find-error"), reasonFor(error)));
    }
};
