// An edit goes only where the user meant, and only when confirmed.
import assert from "node:assert/strict";
import { eventually, shows } from "./harness.js";
import { hostTest } from "./hosts.js";
import { enter, fallBehind, field, goTo, notices, openTab, queryBox, settled } from "./parts.js";

function becomes(host, pick, expected) {
    return eventually(async () => assert.deepEqual(pick(await host.read()), expected));
}

hostTest("a draft is not written when its field is left, removed or retargeted", async (page, host) => {
    await goTo(page, "scout");
    await field(page, "Position.x").fill("7");
    await field(page, "Health.hp").fill("55");
    await host.api("remove", { entity: "scout", component: "Health" });
    await field(page, "Health.hp").waitFor({ state: "detached" });
    await field(page, "Follows.distance").fill("9");
    await host.set({ component: "Follows", target: "tower" });
    await shows(page.getByRole("group", { name: "Follows" }).getByRole("link"), "tower");
    await settled(page);
    const { Health, Position, Follows } = await host.read();
    assert.deepEqual([Health, Position.x], [undefined, -10]);
    assert.deepEqual(Follows, { to: await host.handleOf("tower"), distance: 0 });
    assert.equal(await field(page, "Position.x").inputValue(), "7");
    await field(page, "Discard Position.x").click();
    assert.equal(await field(page, "Position.x").inputValue(), "-10");
});

hostTest("an edit of what has gone is refused, though the page still shows it", async (page, host) => {
    await goTo(page, "scout");
    const catchUp = await fallBehind(page);
    await host.api("remove", { entity: "scout", component: "Health" });
    await host.set({ component: "Follows", target: "tower" });
    await host.set({ component: "Mind", value: { dice: [2, 3] } });
    await enter(field(page, "Health.hp"), "55");
    await enter(field(page, "Follows.distance"), "9");
    await field(page, "Erase Mind.dice[0]").click();
    await shows(notices(page), /has changed or moved.*\n.*no longer has that Follows link\n.*no longer has that Health$/);
    catchUp();
    const { Health, Follows, Mind } = await host.read();
    assert.deepEqual([Health, Follows.to, Mind.dice], [undefined, await host.handleOf("tower"), [2, 3]]);
});

hostTest("a list's item is known by its value, and a double click erases one", async (page, host) => {
    await goTo(page, "scout");
    await field(page, "Mind.dice[1]").focus();
    await host.set({ component: "Mind", value: { dice: [2, 7, 7, 7] } });
    await field(page, "Mind.dice[3]").waitFor();
    await enter(field(page, "Mind.dice[1]"), "9");
    await shows(notices(page), /^Set Mind.dice\[1\] of scout: .*has changed or moved/);
    await field(page, "Mind.dice[1]").press("Escape");
    await field(page, "Erase Mind.dice[1]").dblclick();
    await settled(page);
    await becomes(host, ({ Mind }) => Mind.dice, [2, 7, 7]);
    await enter(field(page, "Mind.dice[1]"), "9");
    await becomes(host, ({ Mind }) => Mind.dice, [2, 9, 7]);
    await shows(notices(page), []);
});

hostTest("keys in a native list choose, and only Enter or a pick confirms", async (page, host) => {
    await goTo(page, "scout");
    await field(page, "Add a component").pressSequentially("Ho");
    await field(page, "Mind.mood").pressSequentially("angry");
    await settled(page);
    assert.equal((await host.read()).Mind.mood, "calm");
    await field(page, "Mind.mood").press("Enter");
    await becomes(host, ({ Mind, Hidden, Hostile }) => [Mind.mood, Hidden, Hostile], ["angry", undefined, undefined]);
    await field(page, "Confirm Mind.mood").waitFor({ state: "hidden" });

    const mood = field(page, "Mind.mood");
    async function pickAbove(key) {
        await mood.click();
        await page.locator("select:open").waitFor();
        await page.keyboard.press("ArrowUp");
        await page.keyboard.press(key);
        await page.locator("select:open").waitFor({ state: "detached" });
    }
    await pickAbove("Escape");
    await settled(page);
    assert.equal((await host.read()).Mind.mood, "angry");
    await mood.press("Escape");
    await pickAbove("Enter");
    await becomes(host, ({ Mind }) => Mind.mood, "alert");
});

hostTest("a reference, a link's data and line ends survive an edit", async (page, host) => {
    const { rows } = await host.api("tree", { open: ["camp"] });
    const foe = rows.findLast(({ name }) => name === "guard").entity;
    assert.notEqual(foe, await host.handleOf("camp/guard"));
    await host.set({ component: "Mind", value: { foe, motto: "one\r\ntwo\nthree\r\nfour" } });
    await goTo(page, "scout");
    await field(page, "Change Mind.foe").click();
    await enter(field(page, "Mind.foe"), "camp/guard");
    await field(page, "Change Mind.foe").waitFor();
    await enter(field(page, "Mind.motto"), "one\nnew\ntwo\nthree\nfour!");
    await enter(field(page, "Link Follows"), "tower");
    await becomes(host, ({ Mind, Follows }) => [Mind.foe, Mind.motto, Follows],
        [foe, "one\r\nnew\r\ntwo\nthree\r\nfour!", { to: await host.handleOf("tower"), distance: 4 }]);
});

hostTest("removing a resource asks first, and a completion keeps the next word", async (page, host) => {
    await queryBox(page).fill("Position");
    await shows(page.locator("#query-count"), "3 matches");
    await queryBox(page).press("Home");
    await queryBox(page).pressSequentially("Hea");
    await queryBox(page).press("Tab");
    assert.equal(await queryBox(page).inputValue(), "Health Position");

    const countResources = async () => (await host.api("resources")).total;
    await openTab(page, "Resources");
    page.once("dialog", (dialog) => dialog.dismiss());
    await field(page, "Remove Clock").click();
    await settled(page);
    assert.equal(await countResources(), 1);
    page.once("dialog", (dialog) => dialog.accept());
    await field(page, "Remove Clock").click();
    await eventually(async () => assert.equal(await countResources(), 0));
});
