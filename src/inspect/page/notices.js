// Failures, at the foot of the page. Each source has at most one, which stays until that source
// succeeds or the user dismisses it.
import { byId, h, render } from "./dom.js";

/**
 * @typedef {object} Notice
 * @property {string} title What failed
 * @property {string} reason
 * @property {() => unknown} [dismiss] Without it, only the source can end the notice
 */

/** @type {Map<string, Notice>} */
const notices = new Map();

function draw() {
    render(byId("notices"), [...notices].reverse().map(([key, { title, reason, dismiss }]) =>
        h("div.notice", { key, role: "alert" },
            h("p.grow", {}, h("b", {}, title), `: ${reason}`),
            dismiss && h("button", { onclick: dismiss }, "Dismiss"))));
}

/** @param {string} source @param {Notice} notice */
export function raise(source, notice) {
    notices.set(source, notice);
    draw();
}

/** @param {string} source */
export function settle(source) {
    if (notices.delete(source)) {
        draw();
    }
}
