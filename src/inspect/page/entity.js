// The selected entity.
import { byId, h, render } from "./dom.js";
import { card, edit, focusRetyped, refusalOf } from "./editor.js";
import { note } from "./show.js";
import { command, complain, events, lookUp, oneAtATime, ordinaryComponents, world } from "./world.js";

/** @import { Handle } from "./api.js" */

const pane = byId("entity");

/** What was last chosen to be added. A relation waits as an empty card for its first target. */
let added = "";

/** @param {Handle} entity @param {string[]} present */
function adder(entity, present) {
    /** @param {{target: HTMLSelectElement}} event */
    const onchange = ({ target }) => {
        added = target.value;
        target.blur();
        if (!world.components.get(added)?.relation) {
            edit("set", { entity, component: added });
        }
    };
    const names = ordinaryComponents().map(({ name }) => name).filter((name) => !present.includes(name)).sort();
    return h("div.card", { key: "add" },
        h("select", { "aria-label": "Add a component", value: "", onchange },
            h("option", { value: "" }, "Add a component…"),
            names.map((name) => h("option", { key: name }, name))),
        !present.includes(added) && refusalOf(entity, added));
}

/** @param {string} name */
function rank(name) {
    return name === "Name" ? 0 : world.components.get(name)?.relation ? 2 : 1;
}

export const refreshEntity = oneAtATime(async () => {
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
        confirm(`Despawn ${paths[entity]}, and what it owns?`) && command("despawn", { entity }).catch(complain);
    render(pane,
        h("div.bar", {},
            h("h2", { title: paths[entity] }, paths[entity]),
            h("span.dim.grow", {}, paths[entity] !== entity && entity),
            h("button", { onclick }, "Despawn")),
        h("div.scroller", { key: entity },
            names.map((name) => {
                const component = world.components.get(name);
                return component && card(entity, component, values.get(name), paths);
            }),
            adder(entity, names)));
    focusRetyped(pane);
});

events.addEventListener("select", () => {
    added = "";
    refreshEntity();
});
