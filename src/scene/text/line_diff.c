// Lines that each text has once are paired, as many as keep their order, and each pair then grows
// in both directions. That takes O(n log n) however much has changed, and in a scene it finds the
// entities' keys.
#include "scene/text/line_diff.h"
#include "scene/save/emitter.h"

#include <stdio.h>

enum {
    CONTEXT_LINES = 3,
    OLD = 0,
    NEW = 1
};

#define REPEATED (QN_NO_INDEX - 1)

typedef struct text_lines {
    const char *text;
    qn_index_list starts; // with the end of the last
    uint32_t count;
    bool *kept;
    qn_map by_hash; // to the line, or REPEATED
} text_lines;

typedef struct differ {
    qn_load *load;
    text_lines sides[2];
    qn_emitter out;
} differ;

// A line of each text.
typedef struct line_pair {
    uint32_t at[2];
} line_pair;

static size_t length_of(const text_lines *lines, uint32_t line) {
    return lines->starts.items[line + 1] - lines->starts.items[line];
}

static const char *text_of(const text_lines *lines, uint32_t line) {
    return lines->text + lines->starts.items[line];
}

static uint64_t hash_of(const text_lines *lines, uint32_t line) {
    return qn_hash_text(text_of(lines, line), length_of(lines, line));
}

static bool split(qn_load *load, const qn_source *source, text_lines *lines) {
    lines->text = source->text;
    size_t at = 0;
    while (at < source->length) {
        if (!qn_load_push(load, &lines->starts, (uint32_t)at)) {
            return false;
        }
        at = qn_source_line_end(source, at);
        at += at + 1 < source->length && memcmp(source->text + at, "\r\n", 2) == 0;
        at += at < source->length;
    }
    if (!qn_load_push(load, &lines->starts, (uint32_t)at)) {
        return false;
    }
    lines->count = lines->starts.count - 1;
    lines->kept = QN_SCRATCH(load, bool, lines->count);
    if (lines->kept == NULL ||
        !qn_load_allocated(load, qn_map_reserve(load->heap, &lines->by_hash, lines->count))) {
        return false;
    }
    for (uint32_t i = 0; i < lines->count; i++) {
        const uint64_t hash = hash_of(lines, i);
        lines->kept[i] = false;
        qn_map_put(&lines->by_hash, hash,
                   qn_map_get(&lines->by_hash, hash) == QN_NO_INDEX ? i : REPEATED);
    }
    return true;
}

// Pairs two lines if both exist, are equal and have no partner yet.
static bool pair_up(differ *d, uint32_t old_line, uint32_t new_line) {
    text_lines *old = &d->sides[OLD];
    text_lines *now = &d->sides[NEW];
    if (old_line >= old->count || new_line >= now->count || old->kept[old_line] ||
        now->kept[new_line] || length_of(old, old_line) != length_of(now, new_line) ||
        memcmp(text_of(old, old_line), text_of(now, new_line), length_of(old, old_line)) != 0) {
        return false;
    }
    old->kept[old_line] = true;
    now->kept[new_line] = true;
    return true;
}

// Pairs the equal lines at both ends of a stretch in which none is paired yet.
static void pair_ends(differ *d, line_pair from, line_pair to) {
    while (from.at[OLD] < to.at[OLD] && from.at[NEW] < to.at[NEW] &&
           pair_up(d, from.at[OLD], from.at[NEW])) {
        from.at[OLD]++;
        from.at[NEW]++;
    }
    while (from.at[OLD] < to.at[OLD] && from.at[NEW] < to.at[NEW] &&
           pair_up(d, to.at[OLD] - 1, to.at[NEW] - 1)) {
        to.at[OLD]--;
        to.at[NEW]--;
    }
}

static bool pair_lines(differ *d) {
    const text_lines *now = &d->sides[NEW];
    uint32_t *partners = QN_SCRATCH(d->load, uint32_t, now->count);
    uint32_t *previous = QN_SCRATCH(d->load, uint32_t, now->count);
    uint32_t *ends = QN_SCRATCH(d->load, uint32_t, now->count); // of the best chain of each length
    if (d->load->stopped) {
        return false;
    }
    uint32_t longest = 0;
    for (uint32_t i = 0; i < now->count; i++) {
        const uint64_t hash = hash_of(now, i);
        partners[i] = qn_map_get(&d->sides[OLD].by_hash, hash);
        if (partners[i] >= REPEATED || qn_map_get(&now->by_hash, hash) != i) {
            continue;
        }
        uint32_t low = 0;
        for (uint32_t high = longest; low < high;) {
            const uint32_t middle = low + (high - low) / 2;
            if (partners[ends[middle]] < partners[i]) {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        previous[i] = low > 0 ? ends[low - 1] : QN_NO_INDEX;
        ends[low] = i;
        longest = QN_MAX(longest, low + 1);
    }
    line_pair to = {{d->sides[OLD].count, now->count}};
    for (uint32_t i = longest > 0 ? ends[longest - 1] : QN_NO_INDEX; i != QN_NO_INDEX;
         i = previous[i]) {
        pair_ends(d, (line_pair){{partners[i], i}}, to);
        to = (line_pair){{partners[i], i}};
    }
    pair_ends(d, (line_pair){{0, 0}}, to);
    return true;
}

static bool is_changed(const differ *d, line_pair line, int side) {
    return line.at[side] < d->sides[side].count && !d->sides[side].kept[line.at[side]];
}

// Passes over at most `most` lines that both texts have, and returns how many.
static uint32_t skip_kept(const differ *d, line_pair *line, uint32_t most) {
    uint32_t count = 0;
    while (count < most && line->at[OLD] < d->sides[OLD].count && !is_changed(d, *line, OLD) &&
           !is_changed(d, *line, NEW)) {
        line->at[OLD]++;
        line->at[NEW]++;
        count++;
    }
    return count;
}

static void put(differ *d, const char *text) {
    qn_emit_bytes(&d->out, text, strlen(text));
}

static void put_line(differ *d, const char *sign, int side, uint32_t line) {
    const char *text = text_of(&d->sides[side], line);
    const size_t length = length_of(&d->sides[side], line);
    put(d, sign);
    qn_emit_bytes(&d->out, text, length);
    if (text[length - 1] != '\n') {
        put(d, text[length - 1] == '\r' ? "\n" : "\n\\ No newline at end of file\n");
    }
}

static void put_hunk(differ *d, line_pair from, line_pair to) {
    const unsigned old_count = to.at[OLD] - from.at[OLD];
    const unsigned new_count = to.at[NEW] - from.at[NEW];
    char heading[64];
    (void)snprintf(heading, sizeof heading, "@@ -%u,%u +%u,%u @@\n",
                   (unsigned)from.at[OLD] + (old_count > 0), old_count,
                   (unsigned)from.at[NEW] + (new_count > 0), new_count);
    put(d, heading);
    while (from.at[OLD] < to.at[OLD] || from.at[NEW] < to.at[NEW]) {
        if (is_changed(d, from, OLD)) {
            put_line(d, "-", OLD, from.at[OLD]++);
        } else if (is_changed(d, from, NEW)) {
            put_line(d, "+", NEW, from.at[NEW]++);
        } else {
            put_line(d, " ", OLD, from.at[OLD]++);
            from.at[NEW]++;
        }
    }
}

// Passes over changes, and over stretches between them that are too short to part two hunks.
static void skip_changes(const differ *d, line_pair *line) {
    line_pair next = *line;
    while (is_changed(d, next, OLD) || is_changed(d, next, NEW)) {
        next.at[is_changed(d, next, OLD) ? OLD : NEW]++;
        *line = next;
        skip_kept(d, &next, 2 * CONTEXT_LINES);
    }
}

static void put_hunks(differ *d) {
    for (line_pair line = {{0, 0}};;) {
        const uint32_t skipped = skip_kept(d, &line, UINT32_MAX);
        if (!is_changed(d, line, OLD) && !is_changed(d, line, NEW)) {
            return;
        }
        const uint32_t context = QN_MIN(skipped, (uint32_t)CONTEXT_LINES);
        const line_pair from = {{line.at[OLD] - context, line.at[NEW] - context}};
        skip_changes(d, &line);
        line_pair to = line;
        skip_kept(d, &to, CONTEXT_LINES);
        put_hunk(d, from, to);
    }
}

bool qn_line_diff(qn_load *load, const char *name, const qn_source *before, const qn_source *after,
                  qn_char_list *diff) {
    differ d = {.load = load, .out.load = load};
    if (split(load, before, &d.sides[OLD]) && split(load, after, &d.sides[NEW]) && pair_lines(&d)) {
        const char *const heading[] = {"--- ", name, "\n+++ ", name, "\n"};
        for (size_t i = 0; i < QN_COUNT_OF(heading); i++) {
            put(&d, heading[i]);
        }
        put_hunks(&d);
    }
    for (int side = OLD; side <= NEW; side++) {
        qn_heap_free(load->heap, d.sides[side].starts.items);
        qn_map_free(load->heap, &d.sides[side].by_hash);
    }
    *diff = d.out.out;
    if (load->stopped || !qn_load_push(load, diff, '\0')) {
        return false;
    }
    diff->count--;
    return true;
}
