// A list of any length, of which only the rows in and near sight are asked for and drawn.
import { h, render } from "./dom.js";

/** @import { Content } from "./dom.js" */

const ROW = 22; // pixels, as in style.css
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

    /** How many pixels of rows one pixel of scrolling passes. */
    #stretch() {
        const sight = this.#scroller.clientHeight - (this.#head ? ROW : 0);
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

    /** @param {number} index @param {number} total */
    scrollTo(index, total) {
        this.#total = total;
        this.#draw();
        const sight = this.#scroller.clientHeight;
        const place = index * ROW - this.#top();
        const within = Math.max(0, Math.min(sight - ROW, place));
        if (place !== within) {
            const wanted = Math.abs(place - within) <= 2 * ROW ? within : sight / 2;
            this.#scroller.scrollTop = (index * ROW - wanted) / this.#stretch();
        }
    }
}
