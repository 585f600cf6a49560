// A component as a form. A field follows the world, except while it has the focus.
import { reasonFor } from "./api.js";
import { h } from "./dom.js";
import { count, counted, isOmitted, omission } from "./show.js";
import { command, events, link } from "./world.js";

/** @import { Command, Component, Handle, Path, Paths, Type, Value } from "./api.js" */
/** @import { Content } from "./dom.js" */
/** @typedef {{entity: Handle, component: string, target?: Handle, path: Path}} Place */

const MORE_ITEMS = 20;

/** The last edit that was refused, and the component that says so. */
let failure = { card: "", reason: "" };
/** The reference that is being typed anew. */
let retyped = "";
/** @type {Map<string, number>} How many items a long list shows */
const lengths = new Map();

function redraw() {
    events.dispatchEvent(new Event("change"));
}

/** @param {Command} name @param {Omit<Place, "path"> & Record<string, Value>} body */
export async function edit(name, body) {
    failure = { card: "", reason: "" };
    await command(name, body).catch((error) => {
        failure = { card: body.entity + body.component, reason: reasonFor(error) };
    });
}

/** @param {Place} place */
function labelOf({ component, path }) {
    return path.reduce((label, step) => label + (typeof step === "number" ? `[${step}]` : `.${step}`), component);
}

/** @param {string} sign @param {string} label @param {() => unknown} onclick */
function iconButton(sign, label, onclick) {
    return h("button.icon", { title: label, "aria-label": label, onclick }, sign);
}

/**
 * Enter or leaving it commits what was typed, and Escape drops that.
 * @param {"input" | "textarea"} tag
 * @param {Record<string, unknown>} attributes
 * @param {(text: string) => unknown} commit
 */
function textBox(tag, attributes, commit) {
    return h(tag, {
        spellcheck: "false",
        autocomplete: "off",
        ...attributes,
        oninput: (/** @type {{target: HTMLElement}} */ { target }) => (target.dataset.typed = "yes"),
        onkeydown(/** @type {KeyboardEvent & {target: HTMLElement}} */ event) {
            if (event.key === "Escape") {
                delete event.target.dataset.typed;
            }
            if (event.key === "Escape" || (event.key === "Enter" && !event.shiftKey && !event.isComposing)) {
                event.preventDefault();
                event.target.blur();
            }
        },
        onblur(/** @type {{target: HTMLInputElement}} */ { target }) {
            // Going to another window is not leaving the field.
            if (document.activeElement === target) {
                return;
            }
            retyped = "";
            if (target.dataset.typed) {
                delete target.dataset.typed;
                commit(target.value);
            }
        },
    });
}

/** @param {Place} place @param {Handle | null} entity @param {Paths} paths */
function reference(place, entity, paths) {
    const id = JSON.stringify(place);
    if (retyped === id) {
        const value = entity === null ? "" : (paths[entity] ?? entity);
        const placeholder = "A path, a #handle or nothing";
        return textBox("input", { value, class: "retyped", "aria-label": labelOf(place), placeholder },
            (text) => edit("set", { ...place, value: text || null }));
    }
    return [link(entity, paths), iconButton("✎", `Change ${labelOf(place)}`, () => {
        retyped = id;
        redraw();
    })];
}

/** @param {Place} place @param {Type} type @param {Value} value @param {Paths} paths */
function scalar(place, type, value, paths) {
    const named = { "aria-label": labelOf(place), title: type.kind };
    /** @param {Value} given */
    const set = (given) => edit("set", { ...place, value: given });
    if (type.kind === "entity") {
        return reference(place, value, paths);
    }
    if (type.kind === "bool") {
        const onchange = (/** @type {{target: HTMLInputElement}} */ { target }) => set(target.checked);
        return h("input", { ...named, type: "checkbox", checked: value, onchange });
    }
    if (type.names) {
        const onchange = (/** @type {{target: HTMLSelectElement}} */ { target }) => {
            set(target.value);
            target.blur();
        };
        return h("select", { ...named, value: String(value), onchange },
            [...new Set([...type.names, String(value)])].map((name) => h("option", {}, name)));
    }
    // The program reads the number, so that no digit is lost on the way.
    return type.kind === "string"
        ? textBox("textarea", { ...named, class: "text", rows: 1, value }, set)
        : textBox("input", { ...named, class: "number", value: String(value) }, (text) => set(text.trim()));
}

/** @param {string} id @param {Value[]} items @param {(item: Value, index: number) => Content} show */
function firstItems(id, items, show) {
    const length = lengths.get(id) ?? MORE_ITEMS;
    const onclick = () => {
        lengths.set(id, length * 4);
        redraw();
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
    return Array.isArray(value) && firstItems(JSON.stringify(place), value, (item, index) =>
        field(at(index), element, item, paths, type.kind === "list" &&
            iconButton("×", `Erase ${labelOf(at(index))}`, () => edit("erase", { ...place, index }))));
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
    return [
        h("div.field", { key }, name,
            h("span.dim.grow", {}, Array.isArray(value) && counted(value.length, "item")),
            type.kind === "list" && iconButton("+", `Append to ${labelOf(place)}`, () => edit("append", place)),
            button),
        h("div.nested", { key: `${key}.` }, parts(place, type, value, paths)),
    ];
}

/** @param {Handle} entity @param {Component} relation @param {Value} value @param {Paths} paths */
function links(entity, { name: component, many, type }, value, paths) {
    const all = value === null ? [] : [value].flat();
    const placeholder = `${many || all.length === 0 ? "Link" : "Move"} to a path or #handle`;
    return [
        firstItems(entity + component, all, (each) => {
            const place = { entity, component, target: each.to };
            return h("div", { key: each.to },
                h("div.field", {},
                    link(each.to, paths),
                    iconButton("×", `Unlink ${component}`, () => edit("remove", place))),
                h("div.nested", {}, parts({ ...place, path: [] }, type, each, paths)));
        }),
        h("div.field", { key: "new" },
            textBox("input", { class: "quiet", value: "", placeholder, "aria-label": `Link ${component}` },
                (target) => target && edit("set", { entity, component, target }))),
    ];
}

/** @param {Handle} entity @param {string} component */
export function refusalOf(entity, component) {
    return failure.card === entity + component && h("p.error", { key: "error", role: "alert" }, failure.reason);
}

/** @param {Handle} entity @param {Component} component @param {Value} value @param {Paths} paths */
export function card(entity, component, value, paths) {
    const { name, type, relation } = component;
    const place = { entity, component: name };
    const isOpaque = !type.fields?.length && !!type.size;
    const traits = [relation && "relation", component.sparse && "sparse", component.transient && "transient",
        isOpaque && `opaque, ${counted(type.size ?? 0, "byte")}`, !relation && !type.size && "tag"];
    return h("div.card", { key: entity + name, role: "group", "aria-label": name },
        h("h3", {}, name, h("span.dim.grow", {}, traits.filter(Boolean).join(" · ")),
            !relation && iconButton("×", `Remove ${name}`, () => edit("remove", place))),
        isOmitted(value) ? omission(value)
            : relation ? links(entity, component, value, paths)
            : parts({ ...place, path: [] }, type, value, paths),
        refusalOf(entity, name));
}

/**
 * Call it after rendering cards, for a reference that has just become a text box.
 * @param {Element} parent
 */
export function focusRetyped(parent) {
    const box = /** @type {HTMLInputElement | null} */ (parent.querySelector("input.retyped"));
    if (box && box !== document.activeElement) {
        box.focus();
        box.select();
    }
}
