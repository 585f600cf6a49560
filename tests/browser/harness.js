// A browser, and runs of the command for it to look at.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { chromium } from "playwright-core";

const PATIENCE = 20000; // milliseconds

let browser;

before(async () => {
    browser = await chromium.launch({
        executablePath: process.env.CHROMIUM,
        args: ["--disable-gpu", "--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
    });
});
after(() => browser?.close());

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

function startCommand(folder, words) {
    const child = spawn(process.env.QUOIN_COMMAND, words, { cwd: folder, timeout: 120000 });
    const ended = once(child, "exit");
    let printed = "";
    child.stdout.on("data", (text) => (printed += text));
    child.stderr.on("data", (text) => (printed += text));
    return {
        prints: (pattern) => eventually(() => pattern.exec(printed) ?? assert.fail(`no ${pattern} in: ${printed}`)),
        async stop() {
            child.kill();
            return (await ended)[0];
        },
    };
}

/**
 * A test with a folder and a page of its own. It fails if the page throws, breaks its content
 * policy or asks another host for anything, and if a command ends badly.
 */
export function pageTest(name, body) {
    test(name, async () => {
        const folder = mkdtempSync(join(tmpdir(), "quoin-"));
        const page = await browser.newPage({ viewport: { width: 1300, height: 800 } });
        const commands = [];
        const faults = [];
        page.setDefaultTimeout(PATIENCE);
        page.on("pageerror", (error) => faults.push(error.stack));
        page.on("console", (message) => /Content Security|Trusted/.test(message.text()) && faults.push(message.text()));
        page.on("request", (request) => new URL(request.url()).hostname === "127.0.0.1" || faults.push(request.url()));
        const write = (file, text) => writeFileSync(join(folder, file), text);
        async function inspect(...words) {
            const command = startCommand(folder, [...words, "--inspect", "0"]);
            commands.push(command);
            const [, address] = await command.prints(/inspect at (\S+)\n/);
            await page.goto(address);
            return { ...command, address };
        }
        let statuses;
        try {
            await body({ page, write, inspect });
        } finally {
            await page.close();
            statuses = await Promise.all(commands.map((command) => command.stop()));
            rmSync(folder, { recursive: true });
            assert.deepEqual(faults, []);
        }
        assert.deepEqual(statuses, commands.map(() => 0));
    });
}
