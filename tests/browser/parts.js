// The parts of the page, and what a person does with them.
import { eventually, shows } from "./harness.js";

export const field = (page, name) => page.getByLabel(name, { exact: true });
export const button = (page, name) => page.getByRole("button", { name, exact: true });
export const cells = (page) => page.locator("#query-rows [role=cell]");
export const title = (page) => page.locator("#entity h2");
export const queryBox = (page) => page.getByRole("combobox", { name: "Query" });
export const notices = (page) => page.locator("#notices .notice p").filter({ hasNotText: "No answer" });
export const openTab = (page, name) => page.getByRole("tab", { name }).click();

export async function enter(box, text) {
    await box.fill(text);
    await box.press("Enter");
}

export async function choose(list, option) {
    await list.selectOption(option);
    await list.press("Enter");
}

export async function goTo(page, path) {
    await enter(field(page, "Go to an entity"), path);
    await shows(title(page), path);
}

/** Waits until the page has asked for everything twice, and so has shown all that was true before. */
export async function settled(page) {
    for (let round = 0; round < 2; round++) {
        await page.waitForRequest("**/api/state");
    }
}

/** Keeps the page from showing anything new, as a slow link would, until the result is called. */
export async function fallBehind(page) {
    let catchUp;
    let waiting = 0;
    const caughtUp = new Promise((resolve) => (catchUp = resolve));
    await page.route("**/api/state", async (route) => {
        waiting++;
        await caughtUp;
        await route.continue();
    });
    await eventually(() => waiting > 0 || Promise.reject(new Error("the page has stopped asking")));
    return catchUp;
}

/** Whether all of an element lies within the window, with nothing over its middle. */
export function isInSight(locator) {
    return locator.evaluate((element) => {
        const { left, right, top, bottom } = element.getBoundingClientRect();
        const isWithin = left >= 0 && top >= 0 && right <= innerWidth && bottom <= innerHeight;
        return isWithin && element.contains(document.elementFromPoint((left + right) / 2, (top + bottom) / 2));
    });
}
