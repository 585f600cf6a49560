// Drawing points with axes, and picking one.
import { select, world } from "./world.js";

/** @import { Point } from "./api.js" */
/** @typedef {{least: number, most: number}} Span */

const LEFT = 58;
const BOTTOM = 24;
const EDGE = 12;
const REACH = 10; // of the pointer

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

/** @param {Span} span @param {number} most How many may fit */
function ticks(span, most) {
    const rough = (span.most - span.least) / Math.max(1, most);
    const power = 10 ** Math.floor(Math.log10(rough));
    const step = power * ([1, 2, 5].find((factor) => factor * power >= rough) ?? 10);
    const first = Math.ceil(span.least / step);
    return Array.from({ length: Math.max(0, most) + 1 }, (_, i) => +((first + i) * step).toPrecision(12))
        .filter((tick) => tick <= span.most);
}

/** @param {number} value */
function spell(value) {
    const text = String(+value.toPrecision(6));
    return text.length > 7 && Math.abs(value) >= 1e6 ? value.toExponential(1) : text;
}

export class Chart {
    /** @type {Point[]} */
    #points = [];
    #subject = "";
    #x = fit(undefined, []);
    #y = fit(undefined, []);
    /** @type {{x: number, y: number} | null} */
    #pointer = null;
    /** @type {Point | undefined} */
    #hovered;

    handlers = {
        onpointermove: (/** @type {PointerEvent} */ event) => {
            this.#pointer = { x: event.offsetX, y: event.offsetY };
            this.draw();
        },
        onpointerleave: () => {
            this.#pointer = null;
            this.draw();
        },
        onclick: () => this.#hovered && select(this.#hovered[0]),
    };

    /** @param {Point[]} points @param {string} subject The axes start afresh when it changes */
    take(points, subject) {
        const isSame = subject === this.#subject;
        this.#x = fit(isSame ? this.#x : undefined, points.map((point) => point[1]));
        this.#y = fit(isSame ? this.#y : undefined, points.map((point) => point[2]));
        this.#points = points;
        this.#subject = subject;
    }

    /** Draws on the page's canvas, if it has one now. */
    draw() {
        const canvas = document.querySelector("canvas");
        const pen = canvas?.getContext("2d");
        if (!canvas || !pen) {
            return;
        }
        const { clientWidth: width, clientHeight: height } = canvas;
        canvas.width = width * devicePixelRatio;
        canvas.height = height * devicePixelRatio;
        pen.scale(devicePixelRatio, devicePixelRatio);
        const style = getComputedStyle(canvas);
        /** @param {string} name */
        const colour = (name) => style.getPropertyValue(name);
        const [x, y] = [this.#x, this.#y];
        /** @param {number} value */
        const across = (value) => LEFT + ((value - x.least) / (x.most - x.least)) * (width - LEFT - EDGE);
        /** @param {number} value */
        const down = (value) => ((y.most - value) / (y.most - y.least)) * (height - BOTTOM);

        pen.font = `11px ${style.fontFamily}`;
        pen.textBaseline = "middle";
        /** @param {number[]} line @param {number} tick @param {number} left @param {number} top */
        const rule = ([atX, atY, wide, tall], tick, left, top) => {
            pen.fillStyle = colour(tick === 0 ? "--edge" : "--line");
            pen.fillRect(Math.round(atX), Math.round(atY), wide, tall);
            pen.fillStyle = colour("--dim");
            pen.fillText(spell(tick), left, top);
        };
        pen.textAlign = "center";
        for (const tick of ticks(x, Math.floor(width / 70))) {
            rule([across(tick), 0, 1, height - BOTTOM], tick, across(tick), height - BOTTOM / 2);
        }
        pen.textAlign = "right";
        for (const tick of ticks(y, Math.floor(height / 36))) {
            rule([LEFT, down(tick), width - LEFT - EDGE, 1], tick, LEFT - 8, Math.max(6, down(tick)));
        }

        const size = this.#points.length > 1000 ? 2 : this.#points.length > 100 ? 4 : 6;
        let nearest = REACH;
        this.#hovered = undefined;
        pen.fillStyle = colour("--point");
        for (const point of this.#points) {
            const [left, top] = [across(point[1]), down(point[2])];
            pen.fillRect(left - size / 2, top - size / 2, size, size);
            const distance = this.#pointer ? Math.hypot(left - this.#pointer.x, top - this.#pointer.y) : REACH;
            if (distance < nearest) {
                [nearest, this.#hovered] = [distance, point];
            }
        }

        pen.strokeStyle = colour("--accent");
        pen.lineWidth = 2;
        for (const point of [this.#points.find((each) => each[0] === world.selected), this.#hovered]) {
            if (point) {
                pen.beginPath();
                pen.arc(across(point[1]), down(point[2]), 7, 0, 2 * Math.PI);
                pen.stroke();
            }
        }
        const hovered = /** @type {Point | undefined} */ (this.#hovered);
        canvas.style.cursor = hovered ? "pointer" : "";
        if (hovered) {
            pen.fillStyle = colour("--text");
            pen.fillText(`${hovered[0]} at ${spell(hovered[1])}, ${spell(hovered[2])}`, width - EDGE - 4, 10);
        }
    }
}
