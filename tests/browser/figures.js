// Figures are right and can be read.
import assert from "node:assert/strict";
import { eventually, pageTest, shows } from "./harness.js";
import { hostTest, LEVEL } from "./hosts.js";
import { cells, openTab, queryBox, settled } from "./parts.js";

hostTest("the rows of a change filter stay to be read", async (page, host) => {
    await host.api("pause");
    await queryBox(page).fill("Health, >Health Health.hp > 90");
    await shows(page.locator("#query-count"), "0 now, 0 in 10 s");
    await host.set({ component: "Health", value: { hp: 99 } });
    await shows(page.locator("#query-count"), "0 now, 1 in 10 s");
    await settled(page);
    await shows(cells(page), ["scout", "99", "now"]);
    await queryBox(page).fill("Health, Health.hp >90");
    await shows(page.locator("#query-count"), "1 match");
});

hostTest("a reload lists the fields that it wrote, and the plot has axes", async (page, host) => {
    await shows(page.locator(".chart .title"), ["Position.x", "Position.y"]);
    await shows(page.locator(".chart .x text"), /^-10\n(.+\n)*0\n(.+\n)*10$/);
    await shows(page.locator(".chart .y text"), /^-10\n(.+\n)*0\n(.+\n)*10$/);
    await openTab(page, "Reload");
    host.write("level.yaml", LEVEL.replace("[0, 5]", "[0, 6]"));
    await shows(page.locator("#panel td"), ["set", "tower", "Position", "", "y: 6"]);
    host.write("level.yaml", LEVEL);
    await shows(page.locator("#panel code"), "y: 5");
});

pageTest("a system's share counts the steps that it skips, and its waits are spelt out", async (rig) => {
    const { page, write, inspect } = rig;
    write("rules.lua", `
        world:component("Health", "hp: i32")
        world:spawn{Health = {1}}
        local function work() for _ = 1, 100000 do end end
        world:system("often", "mut Health", work)
        world:system("seldom", "Health", work, {every = 0.1})`);
    const run = await inspect("run", "rules.lua");
    await eventually(async () => assert.ok((await run.api("state")).steps > 12));
    await run.api("pause");
    const [often, seldom] = (await run.api("schedules")).schedules[0].systems;
    assert.ok(seldom.runs > 0 && seldom.runs < often.runs / 4);
    const share = (system) => `${Math.round((100 * system.total_seconds) / (often.total_seconds + seldom.total_seconds))}%`;
    await openTab(page, "Schedule");
    await shows(page.locator("#panel .share"), [share(often), share(seldom)]);
    const wait = page.locator("#panel td p").first();
    await shows(wait, "after often: an exclusive system runs alone");
    assert.ok(await wait.isVisible());
});
