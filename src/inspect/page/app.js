// The page as a whole: its header, tabs and splitters, and the loop that keeps it up to date.
import { call } from "./api.js";
import { byId, h, render } from "./dom.js";
import { refreshEntity } from "./entity.js";
import { memory, network, reload, resources } from "./panels.js";
import { chart, plot } from "./plot.js";
import { refreshQuery } from "./query.js";
import { schedule } from "./schedule.js";
import { count, counted, Rates } from "./show.js";
import { refreshTree } from "./tree.js";
import { attempt, oneAtATime, PROGRAM, refreshers, world } from "./world.js";

/** @import { Command, State } from "./api.js" */

const REST = 150; // milliseconds between two rounds of requests

const panels = new Map(Object.entries({
    Plot: plot, Schedule: schedule, Resources: resources, Memory: memory, Network: network, Reload: reload,
}));
const rates = new Rates();
let tab = sessionStorage.getItem("tab") ?? "Plot";
let revision = -1;
let seenReloads = 0;

const refreshPanel = oneAtATime("the panel", async () => {
    const key = tab;
    const content = await panels.get(key)?.();
    render(byId("panel"), h("div", { key }, content));
    chart.draw();
});

/** @param {State} state */
function drawTabs({ reloads, reload_failed }) {
    seenReloads = tab === "Reload" ? reloads : seenReloads;
    const news = (reload_failed || reloads > seenReloads) && h("span.dot", { class: reload_failed ? "bad" : "good" });
    render(byId("tabs"), [...panels.keys()].map((name) => {
        const onclick = () => {
            sessionStorage.setItem("tab", (tab = name));
            refreshAll();
        };
        return h("button", { role: "tab", "aria-selected": String(name === tab), onclick },
            name, name === "Reload" && news);
    }));
}

/** @param {State} state */
function drawHeader({ title, entities, tables, links, steps, paused, can_pause }) {
    /** @param {string} label @param {Command} name */
    const button = (label, name) => h("button", {
        class: name === "resume" && "urgent",
        disabled: !can_pause,
        title: !can_pause && "This program does not let the inspector pause it",
        onclick: () => attempt(label, () => call(name)),
    }, label);
    const rate = rates.of("steps", steps);
    document.title = `${title || "Inspector"} · Quoin`;
    render(byId("header"),
        h("img", { src: "icon.svg", alt: "", width: 18, height: 18 }),
        h("h1", {}, "Quoin"),
        h("span.title", {}, title),
        h("span.dim.grow", {},
            `${counted(entities, "entity", "entities")} · ${counted(tables, "table")} · ${counted(links, "link")}`),
        can_pause && h("span.dim", { id: "steps" }, `step ${count(steps)}`,
            paused ? " · paused" : rate !== null && ` · ${Math.round(rate)} a second`),
        paused ? button("Resume", "resume") : button("Pause", "pause"),
        button("Step", "step"));
}

const refreshAll = oneAtATime(PROGRAM, async () => {
    const state = await call("state").catch((error) => {
        document.body.classList.add("offline");
        throw error;
    });
    if (state.revision !== revision) {
        const { components } = await call("types");
        world.components = new Map(components.map((component) => [component.name, component]));
        revision = state.revision;
    }
    document.body.classList.remove("offline");
    drawHeader(state);
    drawTabs(state);
    await Promise.all([refreshTree(), refreshQuery(), refreshEntity(), refreshPanel()]);
});

/** @param {HTMLElement} splitter */
function makeDraggable(splitter) {
    const pane = byId(splitter.dataset.sizes ?? "");
    const isUpright = splitter.parentElement?.tagName === "MAIN";
    const sign = pane === splitter.previousElementSibling ? 1 : -1;
    splitter.onpointerdown = (grab) => {
        const size = isUpright ? pane.offsetWidth : pane.offsetHeight;
        grab.preventDefault();
        splitter.setPointerCapture(grab.pointerId);
        splitter.onpointermove = (drag) => {
            const moved = isUpright ? drag.clientX - grab.clientX : drag.clientY - grab.clientY;
            pane.style.flexBasis = `${Math.max(0, size + sign * moved)}px`;
        };
    };
    splitter.onlostpointercapture = () => (splitter.onpointermove = null);
}

// A tab that is out of sight asks nothing, and so costs the program nothing.
async function keepUp() {
    try {
        await (document.hidden || refreshAll());
    } finally {
        setTimeout(keepUp, document.body.classList.contains("offline") ? 1000 : REST);
    }
}

for (const splitter of document.querySelectorAll(".splitter")) {
    makeDraggable(/** @type {HTMLElement} */ (splitter));
}
refreshers.push(refreshAll);
// Another token is another run, whose handles mean other entities.
addEventListener("hashchange", () => location.reload());
keepUp();
