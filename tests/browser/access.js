// Anyone can use it: with keys alone, with a finger, and in a narrow window.
import assert from "node:assert/strict";
import { eventually, shows } from "./harness.js";
import { hostTest } from "./hosts.js";
import { enter, field, isInSight, queryBox, title } from "./parts.js";

/** Presses each key, and waits for the entity that it should select. */
async function walk(page, steps) {
    for (const [key, path] of steps) {
        await page.keyboard.press(key);
        await shows(title(page), path);
    }
}

hostTest("keys walk the table and the tree, and Tab passes through", async (page) => {
    await queryBox(page).fill("Position ");
    await shows(page.locator("#query-count"), "3 matches");
    const [first, second, last] = await page.locator("#query-rows").getByRole("link").allTextContents();
    await queryBox(page).press("Tab");
    await walk(page, [["ArrowDown", first], ["End", last], ["ArrowUp", second], ["PageUp", first]]);
    await page.keyboard.press("Tab");
    await page.keyboard.press("Tab");
    await page.keyboard.press("ArrowRight");
    await shows(page.locator("#tabs [aria-selected=true]:focus"), "Schedule");

    await enter(field(page, "Go to an entity"), "  / camp // chief/ ");
    await shows(page.getByRole("treeitem", { selected: true }), /^chief/);
    await page.getByRole("tree").focus();
    await walk(page, [["ArrowLeft", "camp"], ["t", "tower"], ["Home", "camp"], ["ArrowRight", "camp/chief"]]);
    await walk(page, [["PageUp", "camp"], ["Enter", "camp"], ["ArrowDown", "scout"]]);
    await page.keyboard.press("End");
    await shows(page.locator("#tree .row:last-child[aria-selected=true]"), /./);
});

hostTest("a finger can do it all at 500 px", async (page, host) => {
    await page.getByRole("treeitem", { name: "scout" }).tap();
    await field(page, "Health.hp").tap();
    await field(page, "Health.hp").fill("33");
    await field(page, "Confirm Health.hp").tap();
    await eventually(async () => assert.equal((await host.read()).Health.hp, 33));
    await field(page, "Erase Mind.dice[0]").tap();
    await eventually(async () => assert.deepEqual((await host.read()).Mind.dice, [2, 3]));
    assert.ok(await isInSight(page.getByRole("button", { name: "Step" })));

    await page.getByRole("tab", { name: "Query" }).tap();
    assert.ok((await queryBox(page).boundingBox()).width > 300);
    await page.getByRole("tab", { name: "World" }).tap();
    assert.ok(await isInSight(page.getByRole("tab", { name: "Reload" })));
    // The chief is at (10, 10), and a finger lands a little beside that.
    await eventually(async () => {
        const [x, y] = await Promise.all(["x", "y"].map((axis) =>
            page.locator(`.chart .${axis} text`).last().boundingBox()));
        await page.touchscreen.tap(x.x + x.width / 2 - 12, y.y + y.height / 2 + 12);
        assert.equal(await title(page).textContent(), "camp/chief");
    });
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 500);
}, { device: "phone" });
