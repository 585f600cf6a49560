// Describing elements, and bringing the page in line with a description.
//
// A string only ever becomes a text node or an attribute's value, so nothing from the world is
// taken for markup. Elements are kept from one rendering to the next, and with them the focus, a
// selection and a click that is under way.

/** @typedef {{tag: string, attributes: Record<string, any>, children: (Shape | string)[]}} Shape */
/** @typedef {Shape | string | false | null | undefined | Content[]} Content */

/** @type {WeakMap<Node, Shape>} */
const shapes = new WeakMap();
/** @type {WeakMap<Node, Shape | undefined>} What each held element is to become */
const held = new WeakMap();

/**
 * @param {Content} content
 * @returns {(Shape | string)[]}
 */
function flatten(content) {
    return Array.isArray(content) ? content.flatMap(flatten) : content ? [content] : [];
}

/**
 * Beside HTML's attributes there are `key`, which tells siblings apart; `style`, as an object;
 * handlers such as `onclick`; and `value` and `checked`, which set the live state. A text box with
 * `autofocus` takes the focus when it appears.
 * @param {string} tag With classes, as in "span.dim"
 * @param {Record<string, any>} attributes
 * @param {...Content} children
 * @returns {Shape}
 */
export function h(tag, attributes, ...children) {
    const [name, ...classes] = tag.split(".");
    const all = [...classes, attributes.class].filter(Boolean).join(" ");
    return { tag: name, attributes: { ...attributes, class: all || null }, children: flatten(children) };
}

/** @param {any} element @param {string} name @param {any} value @param {any} old */
function assign(element, name, value, old) {
    if (name === "value") {
        if (element !== document.activeElement && element.value !== value) {
            element.value = value;
        }
    } else if (name === "checked" || name.startsWith("on")) {
        element[name] = value ?? null;
    } else if (name === "style") {
        for (const property in { ...old, ...value }) {
            element.style.setProperty(property, value?.[property] ?? "");
        }
    } else if (value === undefined || value === null || value === false) {
        element.removeAttribute(name);
    } else if (value !== old && name !== "key") {
        element.setAttribute(name, value === true ? "" : value);
    }
}

/** @param {Node} node @param {Shape | string} shape */
function update(node, shape) {
    if (typeof shape === "string") {
        if (node.nodeValue !== shape) {
            node.nodeValue = shape;
        }
        return;
    }
    if (held.has(node)) {
        held.set(node, shape);
        return;
    }
    const old = shapes.get(node)?.attributes ?? {};
    shapes.set(node, shape);
    render(/** @type {Element} */ (node), shape.children);
    for (const name in { ...old, ...shape.attributes }) {
        assign(node, name, shape.attributes[name], old[name]);
    }
    if (shape.attributes.autofocus && !old.autofocus && node instanceof HTMLInputElement) {
        node.focus();
        node.select();
    }
}

/**
 * Keeps an element as it is now, with its handlers, so that they go on meaning what the user saw.
 * It may still be removed.
 * @param {Element} element
 */
export function hold(element) {
    if (!held.has(element)) {
        held.set(element, shapes.get(element));
    }
}

/** @param {Element} element */
export function release(element) {
    const shape = held.get(element);
    held.delete(element);
    if (shape) {
        update(element, shape);
    }
}

/** @param {Element} parent @param {Shape | string} shape */
function create(parent, shape) {
    if (typeof shape === "string") {
        return document.createTextNode(shape);
    }
    const space = shape.tag === "svg" ? "http://www.w3.org/2000/svg" : parent.namespaceURI;
    return document.createElementNS(space, shape.tag);
}

/** @param {Shape | string | undefined} shape */
function identity(shape) {
    return typeof shape === "object" ? `${shape.tag} ${shape.attributes.key}` : "";
}

/** @param {Element} parent @param {...Content} content */
export function render(parent, ...content) {
    /** @type {Map<string, ChildNode[]>} */
    const spare = new Map();
    for (const node of parent.childNodes) {
        const key = identity(shapes.get(node));
        (spare.get(key) ?? spare.set(key, []).get(key))?.push(node);
    }
    const wanted = flatten(content);
    const nodes = wanted.map((shape) => spare.get(identity(shape))?.shift() ?? create(parent, shape));
    for (const node of [...spare.values()].flat()) {
        node.remove();
    }
    let next = parent.firstChild;
    nodes.forEach((node, i) => {
        if (node === next) {
            next = next.nextSibling;
        } else {
            parent.insertBefore(node, next);
        }
        update(node, wanted[i]);
    });
}

/** @param {string} id One that index.html has */
export function byId(id) {
    return /** @type {HTMLElement} */ (document.getElementById(id));
}
