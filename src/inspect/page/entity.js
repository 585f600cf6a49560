// The selected entity.
import { listBox } from "./controls.js";
import { byId, h, render } from "./dom.js";
import { card } from "./editor.js";
import { edit } from "./edits.js";
import { note } from "./show.js";
import { events, lookUp, oneAtATime, ordinaryComponents, world } from "./world.js";

/** @import { Handle } from "./api.js" */

const pane = byId("entity");

/** A relation that is to be added waits as an empty card for its first target. */
let added = "";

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
    const onclick = () =>
        confirm(`Despawn ${paths[entity]}, and what it owns?`) && edit(`Despawn ${paths[entity]}`, "despawn", { entity });
    render(pane,
        h("div.bar", {},
            h("h2", { title: paths[entity] }, paths[entity]),
            h("span.dim.grow", {}, paths[entity] !== entity && entity),
            h("button", { onclick }, "Despawn")),
        h("div.scroller", { key: entity },
            names.map((name) => {
                const component = world.components.get(name);
                return component && card(entity, component, values.get(name), paths, values.has("IsResource"));
            }),
            adder(entity, paths[entity], names)));
});

events.addEventListener("select", () => {
    added = "";
    refreshEntity();
});
