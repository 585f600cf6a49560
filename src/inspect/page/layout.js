// How the panes share the window: splitters, and rows of tabs.
import { byId, h } from "./dom.js";

/** @import { Content } from "./dom.js" */

const KEY_STEP = 20; // pixels

/** @param {HTMLElement} splitter */
export function makeDraggable(splitter) {
    const pane = byId(splitter.dataset.sizes ?? "");
    const isUpright = splitter.parentElement?.tagName === "MAIN";
    const sign = pane === splitter.previousElementSibling ? 1 : -1;
    const sizeNow = () => (isUpright ? pane.offsetWidth : pane.offsetHeight);
    /** @param {number} size @param {number} moved */
    const resize = (size, moved) => pane.style.setProperty("--size", `${Math.max(0, size + sign * moved)}px`);
    splitter.onpointerdown = (grab) => {
        const size = sizeNow();
        grab.preventDefault();
        splitter.setPointerCapture(grab.pointerId);
        splitter.onpointermove = (drag) =>
            resize(size, isUpright ? drag.clientX - grab.clientX : drag.clientY - grab.clientY);
    };
    splitter.onlostpointercapture = () => (splitter.onpointermove = null);
    splitter.onkeydown = ({ key }) => {
        if (key.startsWith("Arrow")) {
            resize(sizeNow(), key === "ArrowLeft" || key === "ArrowUp" ? -KEY_STEP : KEY_STEP);
        }
    };
}

/**
 * A row of tabs is one stop for Tab, and the arrow keys move within it.
 * @param {string[]} names @param {string} chosen @param {(name: string) => void} choose
 * @param {(name: string) => Content} [mark] What follows a name
 */
export function tabs(names, chosen, choose, mark) {
    return names.map((name, i) => {
        /** @param {KeyboardEvent & {currentTarget: HTMLElement}} event */
        const onkeydown = ({ key, currentTarget }) => {
            const places = new Map([["ArrowLeft", i - 1], ["ArrowRight", i + 1], ["Home", 0], ["End", -1]]);
            const place = places.get(key);
            if (place !== undefined) {
                const next = (place + names.length) % names.length;
                currentTarget.parentElement?.querySelectorAll("button")[next].focus();
                choose(names[next]);
            }
        };
        const attributes = { role: "tab", "aria-selected": String(name === chosen), tabindex: name === chosen ? 0 : -1 };
        return h("button", { ...attributes, onclick: () => choose(name), onkeydown }, name, mark?.(name));
    });
}
