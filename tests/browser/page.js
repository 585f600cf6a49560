// The inspector's page, used as a person would use it.
import assert from "node:assert/strict";
import { eventually, pageTest, shows } from "./harness.js";
import { cells, choose, enter, field, goTo, notices, openTab, queryBox, title } from "./parts.js";

const CAMP = `
types:
  Health: {hp: i32}
  Position: {x: f32, y: f32}
  Mind: {awake: bool, mood: {enum: [calm, angry]}, seed: u64, foe: entity, motto: string, dice: [u8]}
  Clock: {ticks: u32, rate: f32}
  Hostile: {}
resources:
  Clock: {rate: 1}
entities:
  camp:
    children:
      chief: {Health: 80, Position: [10, 10], Hostile: }
  scout: {Health: 20, Position: [-10, -10], Mind: {foe: camp/chief, dice: [1, 2]}}
`;

// It prints what the world holds, so that a test need not believe the page.
const RULES = `
world:relation("Likes", {many = true, fields = "weight: f32"})
world:system("tick", "mut res Clock", function(q) q:update("Clock.ticks += 1") end)
world:system("rest", "Health", function() end)
world:observe("set", "Health", function(e) print("hp " .. world:get(e, "Health").hp) end)
world:observe("set", "Clock", function() print("rate " .. world:resource("Clock").rate) end)
world:observe("set", "Mind", function(e)
  local m = world:get(e, "Mind")
  print("mind", m.awake, m.mood, m.seed, m.foe and world:path(m.foe), m.motto, table.concat(m.dice, "+"))
end)
`;

function runCamp({ write, inspect }, ...options) {
    write("camp.yaml", CAMP);
    write("rules.lua", RULES);
    return inspect("run", "camp.yaml", "rules.lua", ...options);
}

pageTest("a join shows a row for each result", async (rig) => {
    const { page } = rig;
    await runCamp(rig);
    await queryBox(page).fill("@other @other:Health, Name.value == 'camp' @other{Health}");
    await shows(page.getByRole("columnheader"), ["entity", "@other", "@other:Health.hp"]);
    await shows(cells(page).filter({ hasText: /^camp$/ }), ["camp", "camp"]);
    await cells(page).getByRole("link", { name: "scout" }).click();
    await shows(title(page), "scout");
});

pageTest("editing a field changes the world, and a bad value does not", async (rig) => {
    const { page } = rig;
    const run = await runCamp(rig);
    await queryBox(page).fill("Health, Health.hp > 50");
    await page.getByRole("treeitem", { name: "scout" }).click();
    await enter(field(page, "Health.hp"), "99");
    await run.prints(/hp 99\n/);
    await shows(cells(page).filter({ hasText: /^(scout|99)$/ }), ["scout", "99"]);
    await enter(field(page, "Health.hp"), "lots");
    await shows(notices(page), /^Set Health.hp of scout: .*lots/);
    await field(page, "Health.hp").press("Escape");
    assert.equal(await field(page, "Health.hp").inputValue(), "99");
});

pageTest("every kind of field has an editor", async (rig) => {
    const { page } = rig;
    const run = await runCamp(rig);
    await goTo(page, "scout");
    await field(page, "Mind.awake").click();
    await choose(field(page, "Mind.mood"), "angry");
    await enter(field(page, "Mind.seed"), "9007199254740993");
    await enter(field(page, "Mind.motto"), " two\nlines");
    await field(page, "Change Mind.foe").click();
    await enter(field(page, "Mind.foe"), "camp");
    await field(page, "Append to Mind.dice").click();
    await enter(field(page, "Mind.dice[2]"), "6");
    await field(page, "Erase Mind.dice[0]").click();
    await run.prints(/mind\ttrue\tangry\t9007199254740993\tcamp\t two\nlines\t2\+6\n/);
});

pageTest("components, links and entities come and go, and references are links", async (rig) => {
    const { page } = rig;
    await runCamp(rig);
    await queryBox(page).fill("Entity, Hostile Likes.weight == 2");
    await goTo(page, "scout");
    await choose(field(page, "Add a component"), "Hostile");
    await field(page, "Remove Hostile").waitFor();
    await field(page, "Confirm Add a component").waitFor({ state: "hidden" });
    await choose(field(page, "Add a component"), "Likes");
    await enter(field(page, "Link Likes"), "camp");
    await enter(field(page, "Likes.weight"), "2");
    await shows(cells(page), "scout");
    await field(page, "Remove Hostile").click();
    await shows(cells(page), []);

    await page.getByRole("group", { name: "Mind" }).getByRole("link").click();
    await shows(title(page), "camp/chief");
    await shows(page.getByRole("treeitem", { selected: true }), /^chief/);
    page.once("dialog", (dialog) => dialog.accept());
    await page.getByRole("button", { name: "Despawn" }).click();
    await shows(page.locator("#entity"), /is dead/);
    await page.goBack();
    await shows(title(page), "scout");
    await shows(page.getByRole("group", { name: "Mind" }).locator("s"), /^#\d+\.\d+$/);
});

pageTest("markup from the world stays text", async ({ page, write, inspect }) => {
    const markup = "<img src=x onerror=document.title='broken'>";
    const scene = (motto) => `
        types: {Note: {text: string, about: entity}}
        resources: {Note: {text: "${markup}"}}
        entities: {"${markup}": {Note: {text: "${motto}", about: "${markup}"}}}`;
    const images = [];
    page.on("request", (request) => request.url().endsWith("/x") && images.push(request.url()));
    write(`${markup}.yaml`, scene(markup));
    write("rules.lua", `world:system("<img/src=x>", "Note", function() end)`);
    await inspect("run", `${markup}.yaml`, "rules.lua", "--watch");
    await queryBox(page).fill("Note, Name");
    await page.getByRole("treeitem").click();
    await shows(page.locator("#tree .name"), markup);
    await shows(title(page), markup);
    await shows(cells(page), [markup, markup, markup]);
    await shows(page.locator("header .title"), `${markup}.yaml`);
    await openTab(page, "Schedule");
    await shows(page.locator("#panel td").first(), /^<img\/src=x>/);
    await openTab(page, "Reload");
    write(`${markup}.yaml`, scene("edited"));
    await shows(page.locator("#panel").getByRole("link"), markup);
    assert.equal(await page.locator("main img").count(), 0);
    assert.deepEqual(images, []);
    assert.equal(await page.title(), `${markup}.yaml · Quoin`);
});

pageTest("the query box completes words and points at errors", async (rig) => {
    const { page } = rig;
    await runCamp(rig);
    await shows(page.locator("#query-count"), "3 matches");
    const choices = page.locator("#completions").getByRole("option");
    await queryBox(page).pressSequentially("h");
    await shows(choices, ["Healthhp", "Hostile", "haskeyword"]);
    await queryBox(page).press("Tab");
    await queryBox(page).pressSequentially(", Mind.m");
    await shows(choices, ["moodenum", "mottostring"]);
    await queryBox(page).press("Enter");
    await queryBox(page).pressSequentially(" != ");
    await shows(choices, ["calm", "angry"]);
    await queryBox(page).press("ArrowDown");
    await queryBox(page).press("Enter");
    assert.equal(await queryBox(page).inputValue(), "Health, Mind.mood != angry");
    await shows(cells(page), ["scout", "20"]);
    await queryBox(page).fill('Health, Name.value != "🐉" Hostil !Mind');
    await shows(page.locator("#query-error"), /^unknown component 'Hostil'; did you mean 'Hostile'/);
    await shows(page.locator("#query-marks mark"), "Hostil");
});

pageTest("pausing stops the world, and a step is one step", async (rig) => {
    const { page } = rig;
    const run = await runCamp(rig);
    await openTab(page, "Resources");
    await page.getByRole("button", { name: "Pause" }).click();
    await shows(page.locator("#steps"), /paused/);
    const steps = Number((await page.locator("#steps").textContent()).replace(/\D/g, ""));
    const ticksAre = (check) =>
        eventually(async () => assert.ok(check(+(await field(page, "Clock.ticks").inputValue()))));
    await ticksAre((ticks) => ticks === steps);
    await enter(field(page, "Clock.rate"), "2.5");
    await run.prints(/rate 2.5\n/);
    await page.getByRole("button", { name: "Step" }).click();
    await ticksAre((ticks) => ticks === steps + 1);
    await page.getByRole("button", { name: "Resume" }).click();
    await ticksAre((ticks) => ticks > steps + 5);
});

pageTest("the schedule, the memory and the plot show the world", async (rig) => {
    const { page } = rig;
    await runCamp(rig);
    await shows(page.locator("#panel output"), "2 entities");
    await field(page, "The y axis").selectOption("Health.hp");
    await queryBox(page).fill("Entity, !Mind ");
    await page.getByLabel("Only the query's matches").click();
    await shows(page.locator("#panel output"), "1 entity");
    const canvas = page.getByRole("img", { name: "Health.hp against Position.x" });
    const { width, height } = await canvas.boundingBox();
    // A lone point is in the middle of what the axes' labels leave.
    await canvas.click({ position: { x: width / 2 + 32, y: height / 2 - 12 } });
    await shows(title(page), "camp/chief");

    await openTab(page, "Schedule");
    await shows(page.locator(".graph text"), /^tick\n[1-9][\d.]* .?s\nrest\n[1-9][\d.]* .?s$/);
    await shows(page.locator(".graph .edge"), /^rest after tick: /);
    await openTab(page, "Memory");
    await shows(page.locator("#panel tr", { hasText: "Hostile" }).locator("td"), /\ntable\n1\n\d+\n[\d.]+ (Ki)?B/);
});

pageTest("the tree and the table draw only what is in sight of 100,000", async ({ page, write, inspect }) => {
    write("crowd.lua", `
        world:component("Rank", "n: i32")
        local crowd = world:spawn{Name = {"crowd"}}
        for n = 1, 100000 do
          world:link(world:spawn{Name = {"p" .. n}, Rank = {n}}, "ChildOf", crowd)
        end`);
    await inspect("run", "crowd.lua");
    await queryBox(page).fill("Rank ");
    await shows(page.locator("#query-count"), "100,000 matches");
    await page.getByRole("treeitem").click();
    await page.keyboard.press("ArrowRight");
    await shows(page.locator("#tree .name").nth(1), "p1");
    for (const list of await page.locator("#tree-rows, #query-rows").all()) {
        await list.evaluate((element) => (element.scrollTop = element.scrollHeight));
        await shows(list.locator(".row").last(), /p100000/);
        assert.ok((await list.locator(".row").count()) < 150);
    }
    await goTo(page, "crowd/p54321");
    const selected = page.getByRole("treeitem", { selected: true });
    await shows(selected, /^p54321/);
    const { y } = await selected.boundingBox();
    assert.ok(y > 80 && y < 780, `the row is out of sight, at ${y}`);
    await page.getByRole("tree").press("ArrowDown");
    await shows(title(page), "crowd/p54322");
});

pageTest("the last reload is reported, and new types are picked up", async (rig) => {
    const { page, write } = rig;
    await runCamp(rig, "--watch");
    await goTo(page, "scout");
    await openTab(page, "Reload");
    const wider = CAMP.replace("{hp: i32}", "{hp: i32, max: {type: i32, default: 7}}");
    write("camp.yaml", wider.replace(/Health: (\d)0/g, "Health: [$1]"));
    await shows(page.locator("#panel"), /Reloaded camp.yaml.*1 migrate.*hp: i32, max: i32/);
    assert.equal(await field(page, "Health.max").inputValue(), "7");
    write("camp.yaml", CAMP.replace("Health: 20", "Helth: 20"));
    await shows(page.locator("#panel .error"), /^camp.yaml:14:11: unknown component 'Helth'/);
    write("rules.lua", "error('out of ideas')");
    await shows(page.locator("#panel"), /Could not reload rules.lua.*out of ideas/);
});

pageTest("a server and its mirror both show their traffic by component", async (rig) => {
    const { page, inspect } = rig;
    const server = await runCamp(rig, "--serve", "0");
    const [, port] = await server.prints(/serving on port (\d+)\n/);
    const first = await inspect("connect", port);
    await eventually(async () => assert.equal((await server.api("network")).total, 1));
    await inspect("connect", port);
    await shows(page.locator("#tree .name"), /scout/);
    assert.ok(await page.getByRole("button", { name: "Pause" }).isDisabled());
    await goTo(page, "scout");
    await enter(field(page, "Health.hp"), "5");
    await page.getByTitle("Undo: Set Health.hp of scout").waitFor();
    await openTab(page, "Network");
    await shows(page.locator("#panel td"), /^server\njoined\n(not measured|[1-9][\d.]* .?s)\n[^]*\nClock\n[^]*\nHealth\n/);
    await first.stop();
    await page.goto(server.address);
    await openTab(page, "Network");
    await shows(page.locator("#panel td"), /^client 2\njoined\n[1-9][\d.]* .?s\n[^]*\nClock\n[1-9]\d* B\/s\n/);
});

pageTest("the page says when its token is wrong, and when the program has ended", async (rig) => {
    const { page } = rig;
    const run = await runCamp(rig);
    await page.goto(run.address.replace(/#.*/, "#0"));
    await shows(notices(page), /token is missing or wrong/);
    await shows(page.getByRole("treeitem"), []);
    await page.goto(run.address);
    await shows(page.locator("#tree .name"), ["camp", "scout"]);
    await run.stop();
    await shows(notices(page), /program has ended/);
});
