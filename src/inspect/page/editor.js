// A component as a form. A field follows the world, except while it has the focus or a draft.
import { iconButton, listBox, textBox } from "./controls.js";
import { h } from "./dom.js";
import { edit } from "./edits.js";
import { count, counted, isOmitted, omission } from "./show.js";
import { withLineEndsOf } from "./text.js";
import { entityAt, link, refresh } from "./world.js";

/** @import { Component, Edit, Handle, Path, Paths, Type, Value } from "./api.js" */
/** @import { Content } from "./dom.js" */

/**
 * A part of a value, with what must still hold for an edit of it to be made.
 * @typedef {object} Place
 * @property {Handle} entity
 * @property {string} component
 * @property {Handle} [target]
 * @property {Path} path
 * @property {{path: Path, value: Value}} [item] The outermost list item that it lies in
 */

const MORE_ITEMS = 20;

/** The reference that is being typed anew. */
let retyped = "";
/** @type {Map<string, number>} How many items a long list shows */
const lengths = new Map();

/** @param {Place} place */
function labelOf({ component, path }) {
    return component + path.map((step) => (typeof step === "number" ? `[${step}]` : `.${step}`)).join("");
}

/** @param {Place} place */
function idOf({ entity, component, target, path }) {
    return JSON.stringify([entity, component, target, path]);
}

/** @param {string} verb @param {Place} place @param {Paths} paths */
function titleOf(verb, place, paths) {
    const owner = place.entity in paths ? ` of ${paths[place.entity]}` : "";
    const target = place.target ? ` to ${paths[place.target] ?? place.target}` : "";
    return `${verb} ${labelOf(place)}${owner}${target}`;
}

/**
 * An index says little about a list that the game shifts, so an item is known by its value too.
 * Other fields are known by their names, and may be set however the game changes them.
 * @param {Place} place
 */
function addressOf({ entity, component, target, item }) {
    const expect = item && { path: item.path, json: JSON.stringify(item.value) };
    return { entity, component, target, exists: true, expect };
}

/**
 * @param {string} verb @param {Edit} name @param {Place} place @param {Paths} paths
 * @param {object | Promise<object>} [rest] The other arguments
 */
function editAt(verb, name, place, paths, rest) {
    const body = Promise.resolve(rest).then((others) => ({ ...addressOf(place), ...others }));
    return edit(titleOf(verb, place, paths), name, body);
}

/** @param {Place} place @param {Handle | null} entity @param {Paths} paths */
function reference(place, entity, paths) {
    const id = idOf(place);
    /** @param {string} which */
    const retype = (which) => {
        retyped = which;
        refresh();
    };
    if (retyped !== id) {
        return [link(entity, paths), iconButton("✎", `Change ${labelOf(place)}`, () => retype(id))];
    }
    const value = entity === null ? "" : (paths[entity] ?? entity);
    /** @param {string} text */
    const meaningOf = async (text) => {
        // Siblings may share a name, so the path that was shown need not lead back to its entity.
        if (text.trim() === value.trim()) {
            return entity;
        }
        return text.trim() === "" ? null : entityAt(text);
    };
    const placeholder = "A path, a #handle or nothing";
    return textBox("input", { value, autofocus: true, "aria-label": labelOf(place), placeholder },
        (text) => editAt("Set", "set", place, paths, meaningOf(text).then((value) => ({ path: place.path, value }))),
        () => retyped === id && retype(""));
}

/** @param {Place} place @param {Type} type @param {Value} value @param {Paths} paths */
function scalar(place, type, value, paths) {
    const named = { "aria-label": labelOf(place), title: type.kind };
    /** @param {Value} given */
    const set = (given) => editAt("Set", "set", place, paths, { path: place.path, value: given });
    if (type.kind === "entity") {
        return reference(place, value, paths);
    }
    if (type.kind === "bool") {
        const onchange = (/** @type {{target: HTMLInputElement}} */ { target }) => set(target.checked);
        return h("input", { ...named, type: "checkbox", checked: value, onchange });
    }
    if (type.names) {
        const names = [...new Set([...type.names, String(value)])];
        return listBox({ ...named, value: String(value) }, names.map((name) => h("option", {}, name)), set);
    }
    if (type.kind === "string") {
        return textBox("textarea", { ...named, class: "text", rows: 1, value },
            (text) => set(withLineEndsOf(value ?? "", text)));
    }
    // The program reads the number, so that no digit is lost on the way.
    return textBox("input", { ...named, class: "number", value: String(value) }, (text) => set(text.trim()));
}

/** @param {string} id @param {Value[]} items @param {(item: Value, index: number) => Content} show */
function firstItems(id, items, show) {
    const length = lengths.get(id) ?? MORE_ITEMS;
    const onclick = () => {
        lengths.set(id, length * 4);
        refresh();
    };
    return [
        items.slice(0, length).map(show),
        items.length > length && h("button.link", { onclick }, `${count(items.length - length)} more`),
    ];
}

/**
 * @param {Place} place @param {Type} type @param {Value} value @param {Paths} paths
 * @returns {Content}
 */
function parts(place, type, value, paths) {
    const { element, fields } = type;
    /** @param {string | number} step */
    const at = (step) => ({ ...place, path: [...place.path, step] });
    if (!element) {
        return fields?.map(({ name, type }) => field(at(name), type, value[name], paths));
    }
    return Array.isArray(value) && firstItems(idOf(place), value, (item, index) => {
        const inner = at(index);
        if (type.kind !== "list") {
            return field(inner, element, item, paths);
        }
        inner.item ??= { path: inner.path, value: item };
        const erase = () => editAt("Erase", "erase", inner, paths, { path: place.path, index });
        return field(inner, element, item, paths, iconButton("×", `Erase ${labelOf(inner)}`, erase));
    });
}

/**
 * @param {Place} place @param {Type} type @param {Value} value @param {Paths} paths
 * @param {Content} [button]
 * @returns {Content}
 */
function field(place, type, value, paths, button) {
    const key = String(place.path.at(-1));
    const name = h("span.label", { title: key }, key);
    if (value === undefined) {
        return null;
    }
    if (!type.fields && !type.element) {
        return h("div.field", { key }, name, scalar(place, type, value, paths), button);
    }
    const label = `Append to ${labelOf(place)}`;
    const onclick = () => editAt("Append to", "append", place, paths, { path: place.path });
    return [
        h("div.field", { key }, name,
            h("span.dim.grow", {}, Array.isArray(value) && counted(value.length, "item")),
            type.kind === "list" && h("button.icon", { title: label, "aria-label": label, onclick }, "+"),
            button),
        h("div.nested", { key: `${key}.` }, parts(place, type, value, paths)),
    ];
}

/**
 * The box that adds a link, or moves the one that there may be.
 * @param {Place} place Its target is that of the link to move
 * @param {Paths} paths
 */
function linker(place, paths) {
    const placeholder = `${place.target ? "Move" : "Link"} to a path or #handle`;
    /** @param {string} text */
    const commit = (text) => {
        if (text.trim() === "") {
            return true;
        }
        if (place.target) {
            return editAt("Move", "retarget", place, paths, entityAt(text).then((to) => ({ to })));
        }
        return editAt("Link", "set", place, paths, entityAt(text).then((target) => ({ target, exists: false })));
    };
    const attributes = { class: "quiet", value: "", placeholder, "aria-label": `Link ${place.component}` };
    return h("div.field", { key: "new" }, textBox("input", attributes, commit));
}

/** @param {Place} whole @param {Component} relation @param {Value} value @param {Paths} paths */
function links(whole, { name, many, type }, value, paths) {
    const all = value === null ? [] : [value].flat();
    return [
        firstItems(idOf(whole), all, (each) => {
            const place = { ...whole, target: each.to };
            return h("div", { key: each.to },
                h("div.field", {},
                    link(each.to, paths),
                    iconButton("×", `Unlink ${name}`, () => editAt("Unlink", "remove", place, paths))),
                h("div.nested", {}, parts(place, type, each, paths)));
        }),
        linker({ ...whole, target: many ? undefined : all[0]?.to }, paths),
    ];
}

/** @param {Place} place @param {Component} component @param {Value} value @param {Paths} paths */
function contents(place, component, value, paths) {
    if (isOmitted(value)) {
        return omission(value);
    }
    return component.relation ? links(place, component, value, paths) : parts(place, component.type, value, paths);
}

/**
 * @param {Handle} entity @param {Component} component @param {Value} value @param {Paths} paths
 * @param {boolean} isResource
 */
export function card(entity, component, value, paths, isResource) {
    const { name, type, relation } = component;
    const place = { entity, component: name, path: [] };
    const isOpaque = !type.fields?.length && !!type.size;
    const traits = [relation && "relation", component.sparse && "sparse", component.transient && "transient",
        isOpaque && `opaque, ${counted(type.size ?? 0, "byte")}`, !relation && !type.size && "tag"];
    const remove = () => {
        if (!isResource || confirm(`Remove the resource ${name}? Systems that need it will not run.`)) {
            editAt("Remove", "remove", place, paths);
        }
    };
    return h("div.card", { key: entity + name, role: "group", "aria-label": name },
        h("h3", {}, name, h("span.dim.grow", {}, traits.filter(Boolean).join(" · ")),
            !relation && iconButton("×", `Remove ${name}`, remove)),
        contents(place, component, value, paths));
}
