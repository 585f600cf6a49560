// The page as a whole: its tabs, and the loop that keeps it up to date.
import { call } from "./api.js";
import { byId, h, render } from "./dom.js";
import { refreshEntity } from "./entity.js";
import { drawHeader, showFailures } from "./header.js";
import { makeDraggable, tabs } from "./layout.js";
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
    /** @param {string} name */
    const choose = (name) => {
        sessionStorage.setItem("tab", (tab = name));
        refreshAll();
    };
    render(byId("tabs"), tabs([...panels.keys()], tab, choose, (name) => name === "Reload" && news));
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

/**
 * A narrow window has room for one of these, above the selected entity.
 * @param {string} name
 */
function choosePane(name) {
    document.body.dataset.pane = name;
    render(byId("panes"), tabs(["Entities", "Query", "World"], name, choosePane));
    refreshAll();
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
choosePane("Entities");
// Another token is another run, whose handles mean other entities.
addEventListener("hashchange", () => location.reload());
keepUp();
