// Giving an entity another parent by dragging its row in the tree.
import { call } from "./api.js";
import { byId } from "./dom.js";
import { edit } from "./edits.js";
import { select } from "./world.js";

/** @import { Handle } from "./api.js" */

const TYPE = "application/x-quoin-entity";

/** @type {{entity: Handle, name: string, seen: Promise<Handle | undefined>} | null} `seen` is its parent then */
let dragged = null;

function end() {
    dragged = null;
    document.body.classList.remove("dragging");
    document.querySelector(".drop")?.classList.remove("drop");
}

/** @param {Handle | null} parent @param {string} parentName */
async function drop(parent, parentName) {
    if (!dragged) {
        return;
    }
    const { entity, name, seen } = dragged;
    const title = `Move ${name} to ${parentName}`;
    end();
    const former = await seen;
    const link = { entity, component: "ChildOf" };
    if (parent === entity || parent === (former ?? null)) {
        return;
    }
    if (former === undefined) {
        await edit(title, "set", { ...link, target: parent, exists: false });
    } else if (parent === null) {
        await edit(title, "remove", { ...link, target: former, exists: true });
    } else {
        await edit(title, "retarget", { ...link, target: former, to: parent });
    }
    select(entity);
}

/** @param {Handle | null} parent @param {string} name */
function dropHandlers(parent, name) {
    return {
        ondragover(/** @type {DragEvent} */ event) {
            if (dragged && event.dataTransfer?.types.includes(TYPE) && event.currentTarget instanceof Element) {
                event.preventDefault();
                event.currentTarget.classList.add("drop");
            }
        },
        ondragleave: (/** @type {DragEvent} */ event) =>
            /** @type {Element} */ (event.currentTarget).classList.remove("drop"),
        ondrop(/** @type {DragEvent} */ event) {
            event.preventDefault();
            drop(parent, name);
        },
    };
}

/**
 * The attributes of a row that can be dragged, and dropped on.
 * @param {Handle} entity @param {string} name
 */
export function draggable(entity, name) {
    return {
        draggable: "true",
        ondragstart(/** @type {DragEvent} */ event) {
            event.dataTransfer?.setData(TYPE, entity);
            // If this fails, so does the edit, which then says why.
            const seen = call("get", { entity }).then(({ ancestors }) => ancestors[0], () => undefined);
            dragged = { entity, name, seen };
            document.body.classList.add("dragging");
        },
        ondragend: end,
        ...dropHandlers(entity, name),
    };
}

Object.assign(byId("top-level"), dropHandlers(null, "the top level"));
// A row that has left the page during its drag gets no "dragend", but no pointer moves during one.
addEventListener("pointermove", ({ buttons }) => dragged && buttons === 0 && end());
