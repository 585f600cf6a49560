// Reading what a person has typed.

const LINE_END = /\r\n?|\n/g;

/**
 * A text area turns every line end into "\n". This gives back those of the original: each line that
 * is still there keeps its own, and a new one gets the first line's.
 * @param {string} original @param {string} typed
 */
export function withLineEndsOf(original, typed) {
    const ends = original.match(LINE_END) ?? [];
    const before = original.split(LINE_END);
    const after = typed.split("\n");
    const added = after.length - before.length;
    const firstEdited = after.findIndex((line, i) => line !== before[i]);
    return after.map((line, i) => {
        // Lines are taken to have come or gone in one place, and those below it to have moved.
        const former = firstEdited === -1 || i < firstEdited ? i : i - added;
        const end = former >= Math.min(i, firstEdited) ? ends[former] : undefined;
        return i === after.length - 1 ? line : line + (end ?? ends[0] ?? "\n");
    }).join("");
}

/**
 * A path without stray spaces and slashes. A slash after a backslash is part of a name.
 * @param {string} path
 */
export function tidyPath(path) {
    const names = path.match(/(\\.|[^/])+/g) ?? [];
    return names.map((name) => name.trim()).filter(Boolean).join("/");
}
