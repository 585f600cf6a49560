// A browser, and programs for it to look at.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { chromium } from "playwright-core";

const PATIENCE = Number(process.env.PATIENCE ?? 20000); // milliseconds
const DEVICES = {
    desk: { viewport: { width: 1300, height: 800 } },
    phone: { viewport: { width: 500, height: 800 }, hasTouch: true, isMobile: true },
};

let browser;
/** The rigs that last until the end. */
const shared = [];
/** Tests with a mouse share a page for each kind of program, as a new one costs the browser a process. */
const deskPages = new Map();
/** What the pages have done wrong during the present test. */
const faults = [];

before(async () => {
    browser = await chromium.launch({
        executablePath: process.env.CHROMIUM,
        args: ["--disable-gpu", "--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
    });
});
after(async () => {
    await browser?.close();
    for (const rig of shared) {
        await rig.close();
    }
});

/** Tries until `check` no longer throws, and gives its result. */
export async function eventually(check) {
    for (const end = Date.now() + PATIENCE; ; await sleep(20)) {
        try {
            return await check();
        } catch (error) {
            if (Date.now() > end) {
                throw error;
            }
        }
    }
}

/** Waits until the texts of all that a locator finds are these, or together match a pattern. */
export function shows(locator, expected) {
    return eventually(async () => {
        const texts = await locator.allTextContents();
        if (expected instanceof RegExp) {
            assert.match(texts.join("\n"), expected);
        } else {
            assert.deepEqual(texts, [expected].flat());
        }
    });
}

function start(program, words, folder) {
    const child = spawn(program, words, { cwd: folder, timeout: 600000 });
    const ended = once(child, "exit");
    let printed = "";
    child.stdout.on("data", (text) => (printed += text));
    child.stderr.on("data", (text) => (printed += text));
    return {
        prints: (pattern) => eventually(() => pattern.exec(printed) ?? assert.fail(`no ${pattern} in: ${printed}`)),
        signal: (name) => child.kill(name),
        async stop() {
            child.kill();
            return (await ended)[0];
        },
    };
}

/** A folder, and the programs that run in it. */
export class Rig {
    #folder = mkdtempSync(join(tmpdir(), "quoin-"));
    #runs = [];

    write = (file, text) => writeFileSync(join(this.#folder, file), text);

    /** Its `api` calls the program past the page, to play the game's part and to see what is true. */
    async start(program, words) {
        const run = start(program, words, this.#folder);
        this.#runs.push(run);
        const [, address, origin, token] = await run.prints(/inspect at ((\S+)#(\S+))\n/);
        async function api(name, body = {}) {
            const headers = { Authorization: `Bearer ${token}` };
            const response = await fetch(`${origin}api/${name}`, { method: "POST", headers, body: JSON.stringify(body) });
            const reply = await response.json();
            assert.ok(response.ok, reply.error);
            return reply;
        }
        return { ...run, address, api };
    }

    /** Fails if a program ends badly. */
    async close() {
        const statuses = await Promise.all(this.#runs.map((run) => run.stop()));
        rmSync(this.#folder, { recursive: true });
        assert.deepEqual(statuses, this.#runs.map(() => 0));
    }

    static shared() {
        shared.push(new Rig());
        return shared.at(-1);
    }
}

async function openPage(device) {
    const page = await browser.newPage(DEVICES[device]);
    page.setDefaultTimeout(PATIENCE);
    page.on("pageerror", (error) => faults.push(error.stack));
    page.on("console", (message) => /Content Security|Trusted/.test(message.text()) && faults.push(message.text()));
    page.on("request", (request) => new URL(request.url()).hostname === "127.0.0.1" || faults.push(request.url()));
    await page.addInitScript(() => {
        if (location.protocol === "http:") {
            sessionStorage.clear();
            history.replaceState(null, "");
        }
    });
    return page;
}

/**
 * Lends `body` a page. It fails if that throws, breaks its content policy or asks another host for
 * anything.
 */
export async function withPage(device, kind, body) {
    const isShared = device === "desk";
    if (isShared && !deskPages.has(kind)) {
        deskPages.set(kind, await openPage(device));
    }
    const page = isShared ? deskPages.get(kind) : await openPage(device);
    try {
        await body(page);
    } finally {
        await (isShared ? page.unrouteAll({ behavior: "ignoreErrors" }) : page.close());
    }
    assert.deepEqual(faults.splice(0), []);
}

/** A test with a folder and runs of the command of its own. */
export function pageTest(name, body) {
    test(name, () => withPage("desk", "command", async (page) => {
        const rig = new Rig();
        async function inspect(...words) {
            const run = await rig.start(process.env.QUOIN_COMMAND, [...words, "--inspect", "0"]);
            await page.goto(run.address);
            return run;
        }
        try {
            await body({ page, write: rig.write, inspect });
        } finally {
            await rig.close();
        }
    }));
}
