// The page as a whole: its tabs and splitters, and the loop that keeps it up to date.
import { call } from "./api.js";
import { byId, h, render } from "./dom.js";
import { refreshEntity } from "./entity.js";
import { drawHeader, showFailures } from "./header.js";
import { memory, network, reload, resources } from "./panels.js";
import { chart, plot } from "./plot.js";
import { refreshQuery } from "./query.js";
import { schedule } from "./schedule.js";
import { refreshTree } from "./tree.js";
import { oneAtATime, PROGRAM, refreshers, world } from "./world.js";

/** @import { State } from "./api.js" */

const REST = 150; // milliseconds between two rounds of requests

const panels = new Map(Object.entries({
    Plot: plot, Schedule: schedule, Resources: resources, Memory: memory, Network: network, Reload: reload,
}));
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
function drawTabs({ reloads, failures }) {
    seenReloads = tab === "Reload" ? reloads : seenReloads;
    const hasFailed = reloads > 0 && failures.length > 0;
    const news = (hasFailed || reloads > seenReloads) && h("span.dot", { class: hasFailed ? "bad" : "good" });
    render(byId("tabs"), [...panels.keys()].map((name) => {
        const onclick = () => {
            sessionStorage.setItem("tab", (tab = name));
            refreshAll();
        };
        return h("button", { role: "tab", "aria-selected": String(name === tab), onclick },
            name, name === "Reload" && news);
    }));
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
    world.state = state;
    drawHeader();
    showFailures(state.failures);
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
