// A failure is seen, and stays until it is dealt with.
import assert from "node:assert/strict";
import { eventually, shows } from "./harness.js";
import { hostTest, LEVEL, RULES } from "./hosts.js";
import { button, enter, field, goTo, isInSight, notices, openTab, settled, title } from "./parts.js";

const COMMAND = { hosts: ["command"] };

hostTest("a script that breaks a system is no success, and Step is not stored up", async (page, host) => {
    await openTab(page, "Reload");
    host.write("rules.lua", RULES.replace("function() end", "function() world:spwan{} end"));
    await shows(notices(page), /^A step failed: .*spwan/);
    await shows(page.locator("#steps"), /halted: waiting for a file to change/);
    await shows(page.locator("#panel"), /^Failures remain. Reloaded rules.lua/);
    assert.equal(await page.locator(".good").count(), 0);
    assert.ok(await button(page, "Step").isDisabled());
    await button(page, "Pause").click();
    await assert.rejects(host.api("step"), /takes no steps now/);

    const { steps } = await host.api("state");
    host.write("rules.lua", RULES);
    await shows(page.locator("#steps"), /paused/);
    await button(page, "Step").click();
    await shows(notices(page), []);
    await shows(page.locator("#panel .good"), "Reloaded ");
    assert.equal((await host.api("state")).steps, steps + 1);
}, COMMAND);

hostTest("a file's error stays until that file is mended", async (page, host) => {
    host.write("level.yaml", LEVEL.replace("Health: 20", "Helth: 20"));
    await shows(notices(page), /^Could not reload level.yaml: .*Helth/);
    host.write("rules.lua", `${RULES}-- saved again`);
    await openTab(page, "Reload");
    await shows(page.locator("#panel"), /Reloaded rules.lua/);
    await page.reload();
    await shows(notices(page), /^Could not reload level.yaml: .*Helth/);
    host.write("level.yaml", LEVEL);
    await shows(notices(page), []);
}, COMMAND);

hostTest("a step that failed once is shown until it is dismissed", async (page, host) => {
    const entity = await host.handleOf("tower");
    await host.set({ entity, component: "Name", value: { value: "gremlin" } });
    await shows(notices(page), /^A step failed: in system 'patrol': there is a gremlin$/);
    await host.set({ entity, component: "Name", value: { value: "tower" } });
    await settled(page);
    await shows(notices(page), /gremlin/);
    await button(page, "Dismiss").click();
    await shows(notices(page), []);
}, { hosts: ["C program"] });

hostTest("a refusal stays in sight until that edit works", async (page, host) => {
    await host.set({ component: "Mind", value: { dice: Array(20).fill(1) } });
    await goTo(page, "scout");
    await enter(field(page, "Mind.dice[0]"), "300");
    await shows(notices(page), /^Set Mind.dice\[0\] of scout: .*300/);
    await enter(field(page, "Health.hp"), "21");
    await eventually(async () => assert.equal((await host.read()).Health.hp, 21));
    await settled(page);
    assert.ok(await isInSight(notices(page)));
    assert.equal(await field(page, "Mind.dice[0]").inputValue(), "300");
    await enter(field(page, "Mind.dice[0]"), "30");
    await shows(notices(page), []);
});

hostTest("an observer's error stays", async (page, host) => {
    const { reloads } = await host.api("state");
    host.write("rules.lua", `${RULES}
        world:observe("remove", "Hostile", function() error("no farewells") end)
        if not world:lookup("wolf") then world:spawn{Name = {"wolf"}, Hostile = {}} end`);
    await eventually(async () => assert.ok((await host.api("state")).reloads > reloads));
    await goTo(page, "wolf");
    page.once("dialog", (dialog) => dialog.accept());
    await button(page, "Despawn").click();
    await shows(title(page), []);
    await settled(page);
    await shows(notices(page), /^Despawn wolf: .*no farewells/);
}, COMMAND);

hostTest("a program that hangs is said to", async (page, host) => {
    await shows(page.locator("#steps"), /^step/);
    host.signal("SIGSTOP");
    try {
        await shows(page.locator("#notices"), /No answer: the program hangs/);
        await shows(page.locator("#steps"), /no answer/);
        assert.ok(await button(page, "Step").isDisabled());
    } finally {
        host.signal("SIGCONT");
    }
    await shows(page.locator("#notices"), "");
}, { hosts: ["C program"] });
