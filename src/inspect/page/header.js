// The header: how the program is doing, and the buttons that pause it and undo edits.
import { call, silence } from "./api.js";
import { byId, h, render } from "./dom.js";
import { replay } from "./edits.js";
import { raise, settle } from "./notices.js";
import { count, counted, Rates } from "./show.js";
import { attempt, world } from "./world.js";

/** @import { Command, Failure, State } from "./api.js" */

const LONGEST_SILENCE = 2; // seconds

const rates = new Rates();
/** @type {Failure[]} */
let raised = [];
let lateLooks = 0; // in a row

// One look is not enough, as answers also wait while the page itself is held up by a dialog.
function isProgramSilent() {
    return lateLooks > 1 && silence() >= LONGEST_SILENCE;
}

/** @param {Failure[]} failures */
export function showFailures(failures) {
    for (const { id } of raised.filter((old) => !failures.some(({ id }) => id === old.id))) {
        settle(`failure ${id}`);
    }
    for (const { id, path, message } of failures) {
        raise(`failure ${id}`, {
            title: path === null ? "A step failed" : `Could not reload ${path || "a scene"}`,
            reason: message,
            dismiss: () => attempt("Dismiss", () => call("dismiss", { id })),
        });
    }
    raised = failures;
}

/** @param {State} state @param {boolean} isSilent */
function paceOf({ steps, paused, halted }, isSilent) {
    if (isSilent) {
        return h("span.bad", {}, " · no answer");
    }
    if (halted !== null) {
        return h("span.bad", {}, ` · halted: ${halted}`);
    }
    const rate = rates.of("steps", steps);
    return paused ? " · paused" : rate !== null && ` · ${Math.round(rate)} a second`;
}

export function drawHeader() {
    const { state } = world;
    if (!state) {
        return;
    }
    const { title, entities, tables, links, steps, paused, can_pause, halted } = state;
    const isSilent = isProgramSilent();
    /** @param {string} label @param {Command} name */
    const button = (label, name) => h("button", {
        class: name === "resume" && "urgent",
        disabled: !can_pause || (name === "step" && (halted !== null || isSilent)),
        title: !can_pause && "This program does not let the inspector pause it",
        onclick: () => attempt(label, () => call(name)),
    }, label);
    /** @param {string} label @param {"undo" | "redo"} way */
    const replayButton = (label, way) => h("button", {
        disabled: state[way] === null || isSilent,
        title: state[way] !== null && `${label}: ${state[way]}`,
        onclick: () => replay(way),
    }, label);
    document.title = `${title || "Inspector"} · Quoin`;
    render(byId("header"),
        h("img", { src: "icon.svg", alt: "", width: 18, height: 18 }),
        h("h1", {}, "Quoin"),
        h("span.title", {}, title),
        h("span.dim.grow", {},
            `${counted(entities, "entity", "entities")} · ${counted(tables, "table")} · ${counted(links, "link")}`),
        can_pause && h("span.dim", { id: "steps" }, `step ${count(steps)}`, paceOf(state, isSilent)),
        h("span.buttons", {},
            replayButton("Undo", "undo"),
            replayButton("Redo", "redo"),
            paused ? button("Resume", "resume") : button("Pause", "pause"),
            button("Step", "step")));
}

// A program that hangs keeps its connections open, so no call fails. They just take for ever.
setInterval(() => {
    lateLooks = silence() >= LONGEST_SILENCE ? lateLooks + 1 : 0;
    const isSilent = isProgramSilent();
    document.body.classList.toggle("silent", isSilent);
    if (isSilent) {
        const reason = "the program hangs, is busy or is stopped in a debugger, and what you see is out of date";
        raise("silence", { title: "No answer", reason });
        drawHeader();
    } else {
        settle("silence");
    }
}, 250);
