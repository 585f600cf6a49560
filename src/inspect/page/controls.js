// Controls that act only on what the user saw, and only when told to.
//
// What is typed is a draft until Enter or ✓ confirms it. Leaving the field keeps the draft, and
// Escape or ↶ drops it. From the moment a field has the focus it is held, so its confirmation names
// what was shown then, and the program refuses it if that no longer holds.
import { h, hold, release } from "./dom.js";

/** @import { Content } from "./dom.js" */
/** @typedef {(text: string) => boolean | Promise<boolean>} Commit Says whether the text was taken */
/** @typedef {{currentTarget: HTMLElement}} OnBox */

/**
 * A button that a double click or a held key presses once, as the second press would reach whatever
 * has taken the place of the first one's object.
 * @param {string} tag @param {Record<string, unknown>} attributes @param {string} text
 * @param {() => unknown} act
 */
export function onceButton(tag, attributes, text, act) {
    return h(tag, {
        ...attributes,
        onclick: (/** @type {MouseEvent} */ event) => event.detail <= 1 && act(),
        onkeydown(/** @type {KeyboardEvent} */ event) {
            if (event.repeat && event.key === "Enter") {
                event.preventDefault();
            }
        },
    }, text);
}

/** @param {string} sign @param {string} label @param {() => unknown} act */
export function iconButton(sign, label, act) {
    return onceButton("button.icon", { title: label, "aria-label": label }, sign, act);
}

/** @param {HTMLElement} box */
function controlOf(box) {
    return /** @type {HTMLInputElement} */ (box.firstElementChild);
}

/** @param {HTMLElement} box */
function drop(box) {
    delete box.dataset.draft;
    delete box.dataset.changed;
    controlOf(box).ariaInvalid = null;
    if (box.contains(document.activeElement)) {
        /** @type {HTMLElement} */ (document.activeElement).blur();
    }
    release(box);
    box.dispatchEvent(new Event("close"));
}

/** @param {HTMLElement} box @param {Commit} commit */
async function confirmDraft(box, commit) {
    const control = controlOf(box);
    const text = control.value;
    if (!box.dataset.draft) {
        drop(box);
    } else if (box.dataset.sent !== text) {
        box.dataset.sent = text;
        const isTaken = await commit(text);
        delete box.dataset.sent;
        control.ariaInvalid = String(!isTaken);
        // The user may have typed on meanwhile.
        if (isTaken && control.value === text) {
            drop(box);
        }
    }
}

/**
 * @param {Content} control @param {string} label @param {Commit} commit
 * @param {Record<string, unknown>} attributes
 */
function draftBox(control, label, commit, attributes) {
    /** @param {string} sign @param {string} verb @param {(box: HTMLElement) => unknown} act */
    const button = (sign, verb, act) => h("button.icon", {
        title: verb,
        "aria-label": `${verb} ${label}`,
        onclick: (/** @type {OnBox} */ event) => act(/** @type {HTMLElement} */ (event.currentTarget.parentElement)),
    }, sign);
    return h("span.draft", {
        ...attributes,
        oninput(/** @type {OnBox} */ { currentTarget: box }) {
            hold(box);
            box.dataset.draft = "yes";
        },
        onkeydown(/** @type {KeyboardEvent & OnBox} */ event) {
            const box = event.currentTarget;
            const isEnter = event.key === "Enter" && !event.shiftKey && event.target === controlOf(box);
            if (event.isComposing) {
                return;
            }
            if (event.key === "Escape") {
                drop(box);
            } else if (isEnter && (box.dataset.draft || controlOf(box).tagName !== "SELECT")) {
                event.preventDefault();
                confirmDraft(box, commit);
            }
        },
    }, control, button("✓", "Confirm", (box) => confirmDraft(box, commit)), button("↶", "Discard", drop));
}

/** @param {Event} event On a control */
function boxOf(event) {
    return /** @type {HTMLElement} */ (/** @type {HTMLElement} */ (event.currentTarget).parentElement);
}

const holdsWhileFocused = {
    onfocus: (/** @type {Event} */ event) => hold(boxOf(event)),
    onblur(/** @type {Event} */ event) {
        // Going to another window is not leaving the field.
        if (document.activeElement !== event.target && !boxOf(event).dataset.draft) {
            drop(boxOf(event));
        }
    },
};

/**
 * @param {"input" | "textarea"} tag
 * @param {{"aria-label": string} & Record<string, unknown>} attributes
 * @param {Commit} commit
 * @param {() => void} [onclose] Called once the user is done with it
 */
export function textBox(tag, attributes, commit, onclose) {
    const plain = { spellcheck: "false", autocomplete: "off", autocapitalize: "off", enterkeyhint: "done" };
    const control = h(tag, { ...plain, ...holdsWhileFocused, ...attributes });
    return draftBox(control, attributes["aria-label"], commit, { onclose });
}

/**
 * A list changes at every key, and even when Escape closes it, so a change only makes a draft. A pick
 * from the open list confirms it: that alone is followed by a click for which no pointer went down.
 * @param {{"aria-label": string} & Record<string, unknown>} attributes
 * @param {Content} options
 * @param {Commit} commit
 */
export function listBox(attributes, options, commit) {
    const control = h("select", {
        ...holdsWhileFocused,
        ...attributes,
        onchange: (/** @type {Event} */ event) => (boxOf(event).dataset.changed = "yes"),
        onpointerdown: (/** @type {Event} */ event) => delete boxOf(event).dataset.changed,
        onclick: (/** @type {Event} */ event) => boxOf(event).dataset.changed && confirmDraft(boxOf(event), commit),
    }, options);
    return draftBox(control, attributes["aria-label"], commit, {});
}
