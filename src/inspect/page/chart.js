// Drawing points with axes, and picking one.
import { h, render } from "./dom.js";
import { select, world } from "./world.js";

/** @import { Point } from "./api.js" */
/** @typedef {{least: number, most: number}} Span */

// The room around the points, in pixels.
const LEFT = 78;
const BOTTOM = 38;
const EDGE = 14;

const MOUSE_REACH = 10;
const FINGER_REACH = 24;
const FEWEST_TICKS = 5; // that are asked for, which leaves at least two after rounding

/**
 * Keeps the old span while the values fill enough of it, so that the axes hold still.
 * @param {Span | undefined} old @param {number[]} values
 * @returns {Span}
 */
function fit(old, values) {
    const least = values.length > 0 ? Math.min(...values) : 0;
    const most = values.length > 0 ? Math.max(...values) : 1;
    if (old && least >= old.least && most <= old.most && most - least > (old.most - old.least) / 2) {
        return old;
    }
    const room = (most - least) * 0.06 || Math.abs(most) * 0.1 || 1;
    return { least: least - room, most: most + room };
}

/** @param {Span} span @param {number} room How many would fit well */
function ticks(span, room) {
    const most = Math.max(FEWEST_TICKS, Math.floor(room));
    const rough = (span.most - span.least) / most;
    const power = 10 ** Math.floor(Math.log10(rough));
    const step = power * ([1, 2, 5].find((factor) => factor * power >= rough) ?? 10);
    const first = Math.ceil(span.least / step);
    return Array.from({ length: most + 1 }, (_, i) => +((first + i) * step).toPrecision(12))
        .filter((tick) => tick <= span.most);
}

/** @param {number} value */
function spell(value) {
    const [plain, scientific] = [String(value), value.toExponential()];
    return plain.length > 7 && scientific.length < plain.length ? scientific : plain;
}

export class Chart {
    /** @type {Point[]} */
    #points = [];
    #subject = "";
    #labels = { x: "", y: "" };
    #x = fit(undefined, []);
    #y = fit(undefined, []);
    #width = 0;
    #height = 0;
    /** @type {PointerEvent | null} The last move, while the pointer is over it */
    #pointer = null;

    handlers = {
        onpointermove: (/** @type {PointerEvent} */ event) => {
            this.#pointer = event;
            this.draw();
        },
        onpointerleave: () => {
            this.#pointer = null;
            this.draw();
        },
        // A finger does not hover, so the point is sought where the click is.
        onclick: (/** @type {PointerEvent} */ event) => {
            const point = this.#nearest(event);
            if (point) {
                select(point[0]);
            }
        },
    };

    /**
     * @param {Point[]} points @param {{x: string, y: string}} labels
     * @param {string | null} query The axes start afresh when this or a label changes
     */
    take(points, labels, query) {
        const subject = JSON.stringify([labels, query]);
        const isSame = subject === this.#subject;
        this.#x = fit(isSame ? this.#x : undefined, points.map((point) => point[1]));
        this.#y = fit(isSame ? this.#y : undefined, points.map((point) => point[2]));
        this.#points = points;
        this.#labels = labels;
        this.#subject = subject;
    }

    /** @param {number} value */
    #across(value) {
        return LEFT + ((value - this.#x.least) / (this.#x.most - this.#x.least)) * (this.#width - LEFT - EDGE);
    }

    /** @param {number} value */
    #down(value) {
        return EDGE + ((this.#y.most - value) / (this.#y.most - this.#y.least)) * (this.#height - BOTTOM - EDGE);
    }

    /** @param {PointerEvent} event */
    #nearest({ clientX, clientY, pointerType }) {
        const corner = document.querySelector("canvas")?.getBoundingClientRect() ?? { left: 0, top: 0 };
        const [left, top] = [clientX - corner.left, clientY - corner.top];
        let least = pointerType === "touch" ? FINGER_REACH : MOUSE_REACH;
        let nearest;
        for (const point of this.#points) {
            const distance = Math.hypot(this.#across(point[1]) - left, this.#down(point[2]) - top);
            if (distance < least) {
                [least, nearest] = [distance, point];
            }
        }
        return nearest;
    }

    #axes() {
        const [right, floor] = [this.#width - EDGE, this.#height - BOTTOM];
        /** @param {number} tick @param {string} d */
        const rule = (tick, d) => h("path.rule", { d, class: tick === 0 && "zero" });
        return [
            h("g.x", {}, ticks(this.#x, this.#width / 90).map((tick) => [
                rule(tick, `M${this.#across(tick)} ${EDGE}V${floor + 4}`),
                h("text.dim", { x: this.#across(tick), y: floor + 12 }, spell(tick)),
            ])),
            h("g.y", {}, ticks(this.#y, this.#height / 40).map((tick) => [
                rule(tick, `M${LEFT - 4} ${this.#down(tick)}H${right}`),
                h("text.dim", { x: LEFT - 8, y: this.#down(tick) }, spell(tick)),
            ])),
            h("path.axis", { d: `M${LEFT} ${EDGE}V${floor}H${right}` }),
            h("text.title", { x: (LEFT + right) / 2, y: floor + 28 }, this.#labels.x),
            h("text.title", { transform: `translate(12 ${(EDGE + floor) / 2}) rotate(-90)` }, this.#labels.y),
        ];
    }

    /** Draws on the page's canvas and on the axes behind it, if it has those now. */
    draw() {
        const canvas = document.querySelector("canvas");
        const pen = canvas?.getContext("2d");
        if (!canvas?.previousElementSibling || !pen) {
            return;
        }
        [this.#width, this.#height] = [canvas.clientWidth, canvas.clientHeight];
        canvas.width = this.#width * devicePixelRatio;
        canvas.height = this.#height * devicePixelRatio;
        pen.scale(devicePixelRatio, devicePixelRatio);
        const style = getComputedStyle(canvas);

        const size = Math.max(2, Math.min(6, Math.round(60 / Math.sqrt(this.#points.length))));
        pen.fillStyle = style.getPropertyValue("--point");
        for (const [, x, y] of this.#points) {
            pen.fillRect(this.#across(x) - size / 2, this.#down(y) - size / 2, size, size);
        }

        const hovered = this.#pointer && this.#nearest(this.#pointer);
        const selected = this.#points.find(([entity]) => entity === world.selected);
        pen.strokeStyle = style.getPropertyValue("--accent");
        pen.lineWidth = 2;
        for (const point of [selected, hovered]) {
            if (point) {
                pen.beginPath();
                pen.arc(this.#across(point[1]), this.#down(point[2]), 7, 0, 2 * Math.PI);
                pen.stroke();
            }
        }
        canvas.style.cursor = hovered ? "pointer" : "";
        const named = hovered ?? selected;
        render(canvas.previousElementSibling, this.#axes(), named &&
            h("text.reading", { x: this.#width - EDGE, y: EDGE / 2 }, `${named[0]} at ${named[1]}, ${named[2]}`));
    }
}
