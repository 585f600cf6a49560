// The selected entity.
import { listBox, onceButton, textBox } from "./controls.js";
import { byId, h, render } from "./dom.js";
import { card } from "./editor.js";
import { edit } from "./edits.js";
import { note } from "./show.js";
import { events, lookUp, oneAtATime, ordinaryComponents, select, world } from "./world.js";

/** @import { Handle } from "./api.js" */

const pane = byId("entity");

/** A relation that is to be added waits as an empty card for its first target. */
let added = "";
/** @type {Handle | null} The entity whose name is being typed */
let renamed = null;

/** @param {Handle} entity @param {string} path @param {string[]} present */
function adder(entity, path, present) {
    /** @param {string} component */
    const add = async (component) => {
        if (world.components.get(component)?.relation) {
            added = component;
            await refreshEntity();
            return true;
        }
        return component === "" || edit(`Add ${component} to ${path}`, "set", { entity, component });
    };
    const names = ordinaryComponents().map(({ name }) => name).filter((name) => !present.includes(name)).sort();
    return h("div.card.adder", { key: "add" }, listBox({ "aria-label": "Add a component", value: "" },
        [h("option", { value: "" }, "Add a component…"), names.map((name) => h("option", { key: name }, name))], add));
}

/** @param {Handle | null} entity Null to stop */
export function setRenamed(entity) {
    renamed = entity;
    refreshEntity();
}

/** @param {Handle | null} parent @param {string} title */
export function spawn(parent, title) {
    return edit(title, "spawn", { parent }, (made) => {
        select(made);
        setRenamed(made);
    });
}

/** @param {Handle} entity @param {string} path @param {string} name */
function heading(entity, path, name) {
    if (renamed !== entity) {
        return h("div.bar", {}, h("h2", { title: path }, path), h("span.dim.grow", {}, path !== entity && entity));
    }
    /** @param {string} value */
    const rename = (value) => value === ""
        ? edit(`Remove the name of ${path}`, "remove", { entity, component: "Name" })
        : edit(`Rename ${path} to ${value}`, "set", { entity, component: "Name", value: { value } });
    const attributes = { value: name, autofocus: true, placeholder: `A name for ${entity}`, "aria-label": "New name" };
    const close = () => renamed === entity && setRenamed(null);
    return h("div.bar", { key: entity }, textBox("input", attributes, rename, close));
}

/** @param {Handle} entity @param {string} path */
function actions(entity, path) {
    const despawn = () => confirm(`Despawn ${path}, and what it owns?`) && edit(`Despawn ${path}`, "despawn", { entity });
    return h("div.actions", {},
        onceButton("button", {}, "Rename", () => setRenamed(entity)),
        onceButton("button", {}, "Add child", () => spawn(entity, `Spawn a child of ${path}`)),
        onceButton("button", {}, "Clone", () => edit(`Clone ${path}`, "clone", { entity }, select)),
        onceButton("button", {}, "Despawn", despawn));
}

/** @param {string} name */
function rank(name) {
    return name === "Name" ? 0 : world.components.get(name)?.relation ? 2 : 1;
}

export const refreshEntity = oneAtATime("the entity", async () => {
    const entity = world.selected;
    const found = entity && (await lookUp(entity));
    if (!entity || !found) {
        render(pane, note(entity ? `${entity} is dead.` : "Select an entity to see and edit its components."));
        return;
    }
    const { paths, components } = found;
    const values = new Map(Object.entries(components));
    if (world.components.get(added)?.relation && !values.has(added)) {
        values.set(added, null);
    }
    const names = [...values.keys()].sort((a, b) => rank(a) - rank(b) || a.localeCompare(b));
    render(pane,
        heading(entity, paths[entity], components.Name?.value ?? ""),
        actions(entity, paths[entity]),
        h("div.scroller", { key: entity },
            names.map((name) => {
                const component = world.components.get(name);
                return component && card(entity, component, values.get(name), paths, values.has("IsResource"));
            }),
            adder(entity, paths[entity], names)));
});

events.addEventListener("select", () => {
    added = "";
    renamed = null;
    refreshEntity();
});
