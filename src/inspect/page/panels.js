// The panels of resources, memory, traffic and the last reload.
import { call } from "./api.js";
import { listBox } from "./controls.js";
import { h } from "./dom.js";
import { card } from "./editor.js";
import { edit } from "./edits.js";
import { bytes, count, counted, duration, meter, note, Pager, Rates, table } from "./show.js";
import { link, ordinaryComponents, world } from "./world.js";

/** @import { Content } from "./dom.js" */

const pagers = { resources: new Pager(), memory: new Pager(), network: new Pager() };
const rates = new Rates();

/** @param {string[]} present */
function resourceAdder(present) {
    const names = ordinaryComponents().filter(({ name, relation }) => !relation && !present.includes(name))
        .map(({ name }) => name).sort();
    return h("div.card.adder", { key: "add" }, listBox({ "aria-label": "Add a resource", value: "" },
        [h("option", { value: "" }, "Add a resource…"), names.map((name) => h("option", { key: name }, name))],
        (component) => component === "" || edit(`Add the resource ${component}`, "add_resource", { component })));
}

/** @returns {Promise<Content>} */
export async function resources() {
    const { total, rows, paths } = await call("resources", pagers.resources.window);
    return [
        total === 0 && note("The world has no resources."),
        h("div.cards", {}, rows.map(({ name, entity, value }) => {
            const component = world.components.get(name);
            return component && card(entity, component, value, paths, true);
        }), resourceAdder(rows.map(({ name }) => name))),
        pagers.resources.buttons(total),
    ];
}

/** @returns {Promise<Content>} */
export async function memory() {
    const reply = await call("memory", pagers.memory.window);
    return [
        note(h("b", {}, bytes(reply.bytes)),
            ` reserved in ${counted(reply.total, "storage")}, without strings and lists`),
        table(["components", "kind", ">rows", ">room for", ">memory", "share"], reply.rows.map((row) => [
            row.components.join(" ") || h("span.dim", {}, "none"),
            h("span.dim", {}, row.kind),
            count(row.count),
            count(row.capacity),
            bytes(row.bytes),
            meter(row.bytes, reply.bytes),
        ])),
        pagers.memory.buttons(reply.total),
    ];
}

/** @param {string} name @param {number} total */
function flow(name, total) {
    const rate = rates.of(name, total);
    return rate === null ? "…" : `${bytes(rate)}/s`;
}

/** @returns {Promise<Content>} */
export async function network() {
    const { networked, total, rows, components } = await call("network", pagers.network.window);
    if (!networked || total === 0) {
        return note(networked ? "No client is connected." : "This world is neither served nor a mirror of one.");
    }
    const shares = Object.entries(components).sort((a, b) => b[1] - a[1]);
    const sum = shares.reduce((all, [, amount]) => all + amount, 0);
    return [
        table(["to", "state", ">round trip", ">entities", ">backlog", ">sending", ">receiving", ">lost"],
            rows.map((row) => [
                row.to === "client" ? h("span.whole", {}, `client ${row.number}`) : row.to,
                row.state,
                // Only what carries data is timed, and a client may have sent none.
                row.round_trip > 0 ? duration(row.round_trip) : h("span.dim", {}, "not measured"),
                count(row.entities),
                count(row.backlog),
                flow(`to ${row.number}`, row.bytes_sent),
                flow(`from ${row.number}`, row.bytes_received),
                `${((100 * row.datagrams_lost) / Math.max(1, row.datagrams_sent)).toFixed(1)}%`,
            ])),
        pagers.network.buttons(total),
        table(["component", ">now", ">in all", "share"],
            shares.map(([name, amount]) => [name, flow(name, amount), bytes(amount), meter(amount, sum)])),
    ];
}

/**
 * A file that loads may still leave the game broken, so green is only for when nothing is.
 * @param {boolean} failed
 */
function verdict(failed) {
    if (failed) {
        return h("b.bad", {}, "Could not reload ");
    }
    return world.state?.failures.length
        ? [h("b.bad", {}, "Failures remain. "), "Reloaded "]
        : h("b.good", {}, "Reloaded ");
}

/** @returns {Promise<Content>} */
export async function reload() {
    const report = await call("reload");
    if (report.number === 0) {
        return note("Nothing has been reloaded. With quoin run --watch, saving a scene or a script reloads it.");
    }
    const { changes, problems, paths } = report;
    const counts = Object.entries(report.counts);
    const total = counts.reduce((sum, [, each]) => sum + each, report.problem_count);
    const unlisted = total - changes.length - problems.length;
    return [
        note(
            verdict(report.failed),
            h("b", {}, report.path || "a scene"),
            ` at ${new Date(report.time * 1000).toLocaleTimeString()}`,
            counts.map(([kind, each]) => h("span.badge", {}, `${count(each)} ${kind}`))),
        problems.map((problem) => h("p.error", {}, problem)),
        changes.length > 0 && table(["change", "entity", "component", "target", "fields"], changes.map((change) => [
            change.kind,
            change.entity &&
                (change.entity in paths || !change.key ? link(change.entity, paths) : h("s.dim", {}, change.key)),
            change.component,
            change.target && link(change.target, paths),
            h("code", {}, change.fields),
        ])),
        unlisted > 0 && note(`And ${count(unlisted)} more.`),
    ];
}
