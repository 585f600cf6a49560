// What may finish the word before the caret, in a query.
import { world } from "./world.js";

/** @import { Type } from "./api.js" */
/** @typedef {{word: string, hint: string}} Choice */

const KEYWORDS = ["Entity", "mut", "res", "has", "any", "except", "allow", "sources"];
const MOST_CHOICES = 12;
const FIELD = String.raw`[A-Za-z_]\w*(?:\.\w+|\[\d+\])*`;

/** @param {string} path Such as "Route.stops[0]" */
function typeAt(path) {
    const [name, ...steps] = path.split(/\.|(?=\[)/);
    return steps.reduce(
        (/** @type {Type | undefined} */ type, step) =>
            step.startsWith("[") ? type?.element : type?.fields?.find((field) => field.name === step)?.type,
        world.components.get(name)?.type);
}

/**
 * @param {string} lead The text before the word
 * @param {string} word
 * @returns {Choice[]}
 */
function candidates(lead, word) {
    const owner = new RegExp(`(${FIELD})\\.$`).exec(lead);
    if (owner) {
        return (typeAt(owner[1])?.fields ?? []).map(({ name, type }) => ({ word: name, hint: type.kind }));
    }
    const compared = new RegExp(`(${FIELD})\\s*[=!]=\\s*$`).exec(lead);
    if (compared) {
        const type = typeAt(compared[1]);
        const words = type?.kind === "bool" ? ["true", "false"] : (type?.names ?? []);
        return words.map((each) => ({ word: each, hint: "" }));
    }
    if (word === "") {
        return [];
    }
    const components = [...world.components.values()].map(({ name, relation, type }) => ({
        word: name,
        hint: relation ? "relation" : (type.fields ?? []).map((field) => field.name).join(" "),
    }));
    return [...components, ...KEYWORDS.map((each) => ({ word: each, hint: "keyword" }))];
}

/**
 * The choices replace the text from `start` to the caret.
 * @param {string} before The text up to the caret
 */
export function complete(before) {
    const start = before.search(/\w*$/);
    const word = before.slice(start);
    const isInString = /["']/.test(before.replace(/"(\\.|[^"\\])*"|'(\\.|[^'\\])*'/g, ""));
    const all = isInString ? [] : candidates(before.slice(0, start), word);
    const choices = all.filter((choice) => choice.word.toLowerCase().startsWith(word.toLowerCase()));
    const isWhole = choices.length === 1 && choices[0].word === word;
    choices.sort((a, b) => Number(b.word === word) - Number(a.word === word));
    return { start, choices: isWhole ? [] : choices.slice(0, MOST_CHOICES) };
}
