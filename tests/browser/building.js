// Making entities and resources, and undoing edits.
import assert from "node:assert/strict";
import { eventually, shows } from "./harness.js";
import { hostTest } from "./hosts.js";
import { button, choose, enter, field, goTo, notices, openTab, title } from "./parts.js";

const row = (page, name) => page.getByRole("treeitem", { name });

async function undo(page, name) {
    await page.getByTitle(`Undo: ${name}`).click();
    await page.getByTitle(`Redo: ${name}`).waitFor();
}

hostTest("entities are spawned, named, cloned and dragged, and all of it is undone", async (page, host) => {
    const { entities } = await host.api("state");
    await button(page, "Spawn").click();
    await enter(field(page, "New name"), "cart");
    await shows(title(page), "cart");
    await button(page, "Add child").click();
    await enter(field(page, "New name"), "wheel");
    await shows(title(page), "cart/wheel");
    await button(page, "Clone").click();
    await shows(row(page, "wheel"), ["wheel", "wheel"]);
    await row(page, "wheel").nth(1).and(page.getByRole("treeitem", { selected: true })).waitFor();
    await page.getByRole("tree").press("F2");
    await enter(field(page, "New name"), "spare");
    await row(page, "spare").dragTo(row(page, "tower"));
    await shows(title(page), "tower/spare");
    await row(page, "tower").dragTo(row(page, "spare"));
    await shows(notices(page), /^Move tower to spare: .*cycle/);

    await row(page, "spare").hover();
    await page.mouse.down();
    await row(page, "scout").hover();
    await page.locator("#top-level").hover();
    await page.locator("#top-level").hover();
    await page.mouse.up();
    await shows(title(page), "spare");

    await page.getByTitle("Undo: Move spare to the top level").waitFor();
    for (let edits = 8; edits > 0; edits--) {
        await page.keyboard.press("Control+z");
    }
    await page.getByTitle("Redo: Spawn an entity").waitFor();
    assert.equal((await host.api("state")).entities, entities);
});

hostTest("undo leaves play alone, and follows an entity that comes back", async (page, host) => {
    await goTo(page, "scout");
    await enter(field(page, "Health.hp"), "77");
    await host.set({ component: "Mind", value: { mood: "angry" } });
    await undo(page, "Set Health.hp of scout");
    const { Health, Mind } = await host.read();
    assert.deepEqual([Health.hp, Mind.mood], [20, "angry"]);
    await button(page, "Redo").click();
    await eventually(async () => assert.equal((await host.read()).Health.hp, 77));

    await host.api("remove", { entity: "scout", component: "Health" });
    page.once("dialog", (dialog) => dialog.accept());
    await undo(page, "Set Health.hp of scout");
    assert.equal((await host.read()).Health, undefined);

    page.once("dialog", (dialog) => dialog.accept());
    await button(page, "Despawn").click();
    await shows(page.locator("#entity"), /is dead/);
    await undo(page, "Despawn scout");
    await shows(title(page), "scout");

    await openTab(page, "Resources");
    await choose(field(page, "Add a resource"), "Position");
    await page.locator("#panel").getByRole("group", { name: "Position" }).waitFor();
    await undo(page, "Add the resource Position");
    assert.ok((await host.api("resources")).rows.every(({ name }) => name !== "Position"));
});
