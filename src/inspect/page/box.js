// The box in which a query is typed: its completions, and its error.
import { complete } from "./complete.js";
import { byId, h, render } from "./dom.js";

const input = /** @type {HTMLInputElement} */ (byId("query-text"));
const marks = byId("query-marks");
const list = byId("completions");

/** @type {ReturnType<typeof complete>} */
let offer = { start: 0, choices: [] };
let chosen = 0;

function drawOffer() {
    input.ariaExpanded = String(offer.choices.length > 0);
    input.setAttribute("aria-activedescendant", offer.choices.length > 0 ? `choice-${chosen}` : "");
    list.style.left = `calc(${offer.start}ch - ${input.scrollLeft}px)`;
    render(list, offer.choices.map(({ word, hint }, i) => {
        /** @param {Event} event */
        const onmousedown = (event) => {
            event.preventDefault();
            accept(word);
        };
        return h("div", { id: `choice-${i}`, role: "option", "aria-selected": String(i === chosen), onmousedown },
            word, h("span.dim", {}, hint));
    }));
}

function withdraw() {
    offer.choices = [];
    drawOffer();
}

/** @param {string} word */
function accept(word) {
    const caret = input.selectionEnd ?? 0;
    const [next] = /^\w*/.exec(input.value.slice(caret)) ?? [""];
    // What follows the caret is either the rest of this word, or another word that must stay apart.
    const isRest = word.toLowerCase() === (input.value.slice(offer.start, caret) + next).toLowerCase();
    if (isRest || next === "") {
        input.setRangeText(word, offer.start, caret + next.length, "end");
    } else {
        input.setRangeText(`${word} `, offer.start, caret, "end");
    }
    input.dispatchEvent(new Event("input"));
    withdraw();
}

input.addEventListener("input", () => {
    offer = complete(input.value.slice(0, input.selectionStart ?? 0));
    chosen = 0;
    drawOffer();
    render(marks);
});

input.onkeydown = (event) => {
    const total = offer.choices.length;
    if (total === 0) {
        return;
    }
    if (event.key === "ArrowDown" || event.key === "ArrowUp") {
        event.preventDefault();
        chosen = (chosen + (event.key === "ArrowDown" ? 1 : total - 1)) % total;
        drawOffer();
    } else if (event.key === "Tab" || event.key === "Enter") {
        event.preventDefault();
        accept(offer.choices[chosen].word);
    } else if (["Escape", "ArrowLeft", "ArrowRight", "Home", "End"].includes(event.key)) {
        withdraw();
    }
};
input.onblur = input.onclick = withdraw;
input.onscroll = () => (marks.scrollLeft = input.scrollLeft);

/**
 * Underlines the word at the error's column. A half-typed word that can be completed is no error.
 * @param {string | null} message
 */
export function showError(message) {
    const shown = offer.choices.length > 0 ? null : message;
    const placed = /^column (\d+): (.*)/.exec(shown ?? "");
    const characters = [...input.value];
    const at = Number(placed?.[1]) - 1;
    input.ariaInvalid = String(shown !== null);
    render(byId("query-error"), placed ? placed[2] : shown);
    render(marks, placed && [
        characters.slice(0, at).join(""),
        h("mark", {}, /^(\w+|.?)/u.exec(characters.slice(at).join(""))?.[0] || " "),
        " ".repeat(characters.length),
    ]);
    marks.scrollLeft = input.scrollLeft;
}

export { input as queryInput };
