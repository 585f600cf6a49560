// A list of any length, of which only the rows in and near sight are asked for and drawn.
import { reasonFor } from "./api.js";
import { h, render } from "./dom.js";

/** @import { Content } from "./dom.js" */

const ROW = parseInt(getComputedStyle(document.documentElement).getPropertyValue("--row")); // pixels
const MARGIN = 40; // rows on either side
const TALLEST = 8e6; // pixels; browsers cap an element's height not far above it

export class Rows {
    #scroller;
    #total = 0;
    #offset = 0;
    /** @type {Content} */
    #head = null;
    /** @type {Content[]} */
    #rows = [];

    /** @param {HTMLElement} scroller @param {() => void} refresh */
    constructor(scroller, refresh) {
        this.#scroller = scroller;
        scroller.onscroll = () => {
            if (this.#stretch() > 1) {
                this.#draw();
            }
            if (Math.abs(this.window().offset - this.#offset) > MARGIN / 2) {
                refresh();
            }
        };
    }

    #sight() {
        return this.#scroller.clientHeight - (this.#head ? ROW : 0);
    }

    /** How many pixels of rows one pixel of scrolling passes. */
    #stretch() {
        const sight = this.#sight();
        return this.#total * ROW <= TALLEST ? 1 : (this.#total * ROW - sight) / (TALLEST - sight);
    }

    #top() {
        return this.#scroller.scrollTop * this.#stretch();
    }

    #draw() {
        const top = this.#scroller.scrollTop - this.#top() + this.#offset * ROW;
        const height = Math.min(this.#total * ROW, TALLEST);
        render(this.#scroller, this.#head,
            h("div.rows", { style: { height: `${height}px` } },
                h("div", { style: { top: `${top}px` } }, this.#rows)));
    }

    window() {
        return {
            offset: Math.max(0, Math.floor(this.#top() / ROW) - MARGIN),
            limit: Math.ceil(this.#scroller.clientHeight / ROW) + 2 * MARGIN,
        };
    }

    /** @param {number} total @param {number} offset @param {Content[]} rows @param {Content} [head] */
    show(total, offset, rows, head) {
        this.#total = total;
        this.#offset = offset;
        this.#rows = rows;
        this.#head = head;
        this.#draw();
    }

    /**
     * The row to which a key leads from another, or null if it is no key for that.
     * @param {string} key @param {number} index Minus one for none
     */
    after(key, index) {
        const page = Math.max(1, Math.floor(this.#sight() / ROW) - 1);
        const jumps = new Map([
            ["ArrowUp", -1], ["ArrowDown", 1], ["PageUp", -page], ["PageDown", page],
            ["Home", -Infinity], ["End", Infinity],
        ]);
        const jump = jumps.get(key);
        if (jump === undefined || this.#total === 0) {
            return null;
        }
        const from = index === -1 ? Math.ceil(this.#top() / ROW) - Math.sign(jump) : index;
        return Math.max(0, Math.min(this.#total - 1, from + jump));
    }

    /** @param {number} index @param {number} [total] */
    scrollTo(index, total = this.#total) {
        this.#total = total;
        this.#draw();
        const sight = this.#sight();
        const place = index * ROW - this.#top();
        const within = Math.max(0, Math.min(sight - ROW, place));
        if (place !== within) {
            const wanted = Math.abs(place - within) <= 2 * ROW ? within : sight / 2;
            this.#scroller.scrollTop = (index * ROW - wanted) / this.#stretch();
        }
    }
}

/**
 * Handles a list's keys one after another, as each may have to wait for rows that are not drawn.
 * @param {HTMLElement} list @param {RegExp} keys @param {(key: string) => Promise<unknown>} handle
 */
export function onKeysInTurn(list, keys, handle) {
    let turn = Promise.resolve();
    let waiting = 0;
    list.onkeydown = (event) => {
        if (!keys.test(event.key) || event.altKey || event.ctrlKey || event.metaKey) {
            return;
        }
        event.preventDefault();
        // A held key must not run on after it is let go.
        if (!event.repeat || waiting === 0) {
            waiting++;
            turn = turn.then(() => handle(event.key)).catch(reasonFor).then(() => void waiting--);
        }
    };
}
