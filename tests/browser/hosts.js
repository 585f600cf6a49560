// One camp, run by the command and by a C program. Tests share the two, and each starts from SCOUT.
import { test } from "node:test";
import { Rig, withPage } from "./harness.js";

export const LEVEL = `
resources:
  Clock: {ticks: 0}
entities:
  camp:
    children:
      chief: {Health: 80, Position: [10, 10]}
      cook: {Name: guard}
      smith: {Name: guard}
  scout: {Health: 20, Position: [-10, -10]}
  tower: {Position: [0, 5]}
`;

// What host.c declares in C.
const TYPES = `
types:
  Health: {hp: i32}
  Position: {x: f32, y: f32}
  Mind: {mood: {enum: [calm, alert, angry]}, foe: entity, motto: string, dice: [u8]}
  Clock: {ticks: u32}
  Hidden: {}
  Hostile: {}
`;

export const RULES = `
world:relation("Follows", {fields = "distance: f32"})
world:system("patrol", "Health", function() end)
`;

const SCOUT = [
    { component: "Health", value: { hp: 20 } },
    { component: "Mind", value: { mood: "calm", foe: null, motto: "", dice: [1, 2, 3] } },
    { component: "Follows", target: "camp", value: { distance: 4 } },
];

const STARTS = {
    command(rig) {
        rig.write("types.yaml", TYPES);
        rig.write("rules.lua", RULES);
        const files = ["types.yaml", "level.yaml", "rules.lua"];
        return rig.start(process.env.QUOIN_COMMAND, ["run", ...files, "--watch", "--inspect", "0"]);
    },
    "C program": (rig) => rig.start(process.env.QUOIN_HOST, ["level.yaml"]),
};

const running = new Map();

async function startHost(kind) {
    const rig = Rig.shared();
    rig.write("level.yaml", LEVEL);
    const run = await STARTS[kind](rig);
    return {
        ...run,
        write: rig.write,
        set: (body) => run.api("set", { entity: "scout", ...body }),
        read: async (entity = "scout") => (await run.api("get", { entity })).components,
        handleOf: async (entity) => (await run.api("get", { entity })).entity,
    };
}

async function visit(page, kind) {
    if (!running.has(kind)) {
        running.set(kind, await startHost(kind));
    }
    const host = running.get(kind);
    await Promise.all([...SCOUT.map(host.set), host.api("resume")]);
    await (page.url() === host.address ? page.reload() : page.goto(host.address));
    return host;
}

/** A test that runs against each of the `hosts` at once. Its body is given the page and the host. */
export function hostTest(name, body, { hosts = Object.keys(STARTS), device = "desk" } = {}) {
    test(name, { concurrency: true }, (parent) => Promise.all(hosts.map((kind) =>
        parent.test(kind, () => withPage(device, kind, async (page) => body(page, await visit(page, kind)))))));
}
