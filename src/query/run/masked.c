#include "query/run/masked.h"

#include "base/bits.h"

#include <assert.h>

_Static_assert(QN_MAX_MASKED_ROWS == QN_MASK_WORDS_ * QN_BLOCK, "a word has a bit for each row");

static uint32_t blocks_for(size_t rows) {
    return (uint32_t)((rows + QN_BLOCK - 1) / QN_BLOCK);
}

static bool looks_outside_tables(const qn_node *node) {
    if (!qn_node_is_group(node)) {
        return node->kind != QN_NODE_RESOURCE && qn_info_is_outside_tables(node->info);
    }
    for (const qn_node *child = node->first; child != NULL; child = child->next) {
        if (looks_outside_tables(child)) {
            return true;
        }
    }
    return false;
}

// What a batch has from outside the tables is found from its first row, which must then match.
static bool fetches_outside_tables(const qn_program *program) {
    for (uint32_t i = 0; i < program->binding_count; i++) {
        const qn_info *info = program->bindings[i].info;
        if (info != NULL && qn_info_is_outside_tables(info)) {
            return true;
        }
    }
    return program->splitters.count > 0;
}

static bool can_test_in_bulk(const qn_cursor_ *c) {
    bool by_tables = c->state == QN_CURSOR_TABLES ||
                     (c->state == QN_CURSOR_SHORTLIST && c->matcher->driver == NULL);
    if (!by_tables || c->matcher->program.join != NULL ||
        fetches_outside_tables(&c->matcher->program)) {
        return false;
    }
    // Two systems may write one column side by side if a sparse component or a link keeps their
    // rows apart. Then the rows between the matches are not even to be read.
    return c->world.mode_ != QN_MODE_SYSTEM || !looks_outside_tables(c->matcher->program.filter);
}

void qn_masked_begin(qn_cursor_ *c) {
    c->masked = true;
    c->tests_in_bulk = can_test_in_bulk(c);
    c->rows_left = 0;
}

bool qn_masked_would_help(const qn_cursor_ *c) {
    if (!can_test_in_bulk(c)) {
        return false;
    }
    const qn_program *program = &c->matcher->program;
    return !program->structural || looks_outside_tables(program->filter);
}

// Moves the start of the span on to a block that may have matches, or to its end or past.
static void skip_unchanged(qn_cursor_ *c) {
    const qn_node *lead = c->matcher->program.lead;
    const qn_track *track = qn_column_in(lead->info, c->table->number)->tracks[qn_node_track(lead)];
    while (c->span_row < c->span_end) {
        uint32_t group = c->span_row / QN_GROUP * QN_GROUP;
        uint32_t newer = qn_track_skip_groups(track, group, c->span_end, c->since);
        if (newer != group) {
            c->span_row = newer;
            continue;
        }
        // The blocks outside the span may be another part's.
        uint64_t blocks = qn_bit_range((c->span_row - group) / QN_BLOCK,
                                       QN_MIN(blocks_for(c->span_end - group), 64));
        blocks = qn_track_newer_blocks(track, group, blocks, c->since);
        if (blocks != 0) {
            c->span_row = group + qn_lowest_bit(blocks) * QN_BLOCK;
            return;
        }
        c->span_row = group + QN_GROUP;
    }
}

// Makes a batch of the tested rows from `c->row` on, without the blocks at either end that have no
// match. Returns its length.
static uint32_t trim(qn_cursor_ *c, uint32_t count) {
    uint32_t end = blocks_for(count);
    while (end > 0 && c->selected[end - 1] == 0) {
        end--;
    }
    if (end == 0) {
        return 0;
    }
    uint32_t first = 0;
    while (c->selected[first] == 0) {
        first++;
    }
    if (first > 0) {
        memmove(c->selected, c->selected + first, (end - first) * sizeof *c->selected);
    }
    c->row += first * QN_BLOCK;
    return QN_MIN(count, end * QN_BLOCK) - first * QN_BLOCK;
}

// The rows that a batch of `count` has in its last block.
static uint64_t last_block_of(uint32_t count) {
    return qn_bit_range(0, (count - 1) % QN_BLOCK + 1);
}

static bool selects_all(const qn_cursor_ *c, uint32_t count) {
    uint32_t last = blocks_for(count) - 1;
    for (uint32_t block = 0; block < last; block++) {
        if (c->selected[block] != UINT64_MAX) {
            return false;
        }
    }
    return c->selected[last] == last_block_of(count);
}

// Tests `count` rows from `c->row` on, and returns the length of the batch that they make.
static uint32_t test_rows(qn_cursor_ *c, uint32_t count) {
    // Tables and shares both begin with a block.
    assert(c->row % QN_BLOCK == 0);
    uint32_t blocks = blocks_for(count);
    memset(c->selected, 0xff, sizeof c->selected);
    c->selected[blocks - 1] = last_block_of(count);
    qn_rows first = {&c->matcher->core->store, c->table, c->row, c->since};
    qn_filter_narrow(c->matcher->program.filter, &first, c->selected, blocks);
    count = trim(c, count);
    c->has_gaps = count > 0 && !selects_all(c, count);
    return count;
}

static uint32_t next_in_bulk(qn_cursor_ *c) {
    c->has_gaps = false;
    for (;;) {
        if (c->span_row >= c->span_end && !qn_spans_next_whole(c)) {
            return 0;
        }
        if (c->matcher->program.lead != NULL) {
            skip_unchanged(c);
        }
        if (c->span_row >= c->span_end) {
            continue;
        }
        uint32_t count = QN_MIN(c->span_end - c->span_row, QN_MAX_MASKED_ROWS);
        c->row = c->span_row;
        c->span_row += count;
        if (!c->sure) {
            count = test_rows(c, count);
        }
        if (count > 0) {
            return count;
        }
    }
}

uint32_t qn_masked_next(qn_cursor_ *c) {
    if (c->tests_in_bulk) {
        return next_in_bulk(c);
    }
    if (c->rows_left > 0) {
        c->row += QN_MAX_MASKED_ROWS;
    } else {
        c->rows_left = qn_spans_next(c, true);
    }
    uint32_t count = QN_MIN(c->rows_left, QN_MAX_MASKED_ROWS);
    c->rows_left -= count;
    return count;
}

static size_t count_selected(const qn_cursor_ *c, uint32_t count) {
    if (!c->has_gaps) {
        return count;
    }
    size_t selected = 0;
    for (uint32_t block = 0; block < blocks_for(count); block++) {
        selected += qn_bit_count(c->selected[block]);
    }
    return selected;
}

size_t qn_masked_count(qn_cursor_ *c) {
    size_t count = 0;
    if (c->state != QN_CURSOR_TABLES) {
        for (uint32_t rows; (rows = qn_spans_next(c, false)) != 0;) {
            count += rows;
        }
        return count;
    }
    // Each table is a run of its own, so that one which matches as a whole costs only a look.
    const uint32_t tables = c->end;
    for (uint32_t i = 0; i < tables; i++) {
        const qn_span *span = &c->matcher->tables.items[i];
        if (span->sure) {
            count += span->table->count;
            continue;
        }
        c->next = i;
        c->end = i + 1;
        for (uint32_t rows; (rows = next_in_bulk(c)) != 0;) {
            count += count_selected(c, rows);
        }
    }
    return count;
}

// For each four bits, the places of those that are set, and how many they are.
static const uint16_t places_of_bits[16][4] = {
    {0}, {0},    {1},    {0, 1},    {2},    {0, 2},    {1, 2},    {0, 1, 2},
    {3}, {0, 3}, {1, 3}, {0, 1, 3}, {2, 3}, {0, 2, 3}, {1, 2, 3}, {0, 1, 2, 3}};
static const uint8_t counts_of_bits[16] = {0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4};

// It writes four rows at a time and keeps only the selected, which takes no branch. No more have
// been listed than passed, so all that it writes lies within the list.
static size_t list_crowded_block(uint64_t bits, size_t first, uint16_t *rows) {
    size_t listed = 0;
    for (size_t row = 0; row < QN_BLOCK; row += 4) {
        const size_t four = bits >> row & 0xf;
        uint64_t places;
        memcpy(&places, places_of_bits[four], sizeof places);
        places += (first + row) * UINT64_C(0x0001000100010001);
        memcpy(rows + listed, &places, sizeof places);
        listed += counts_of_bits[four];
    }
    return listed;
}

void qn_masked_list(const qn_cursor_ *c, size_t count, qn_row_list *list) {
    assert(count <= QN_MAX_MASKED_ROWS);
    if (!c->has_gaps) {
        for (size_t row = 0; row < count; row++) {
            list->rows[row] = (uint16_t)row;
        }
        list->count = count;
        return;
    }
    size_t listed = 0;
    for (size_t first = 0; first < count; first += QN_BLOCK) {
        const uint64_t bits = c->selected[first / QN_BLOCK];
        if (qn_bit_count(bits) > QN_BLOCK / 8) {
            listed += list_crowded_block(bits, first, list->rows + listed);
            continue;
        }
        QN_FOR_BITS(bit, bits) {
            list->rows[listed++] = (uint16_t)(first + bit);
        }
    }
    list->count = listed;
}

#define SPREAD_1(n)                                                                    \
    {                                                                                  \
        (n) & 1, (n) >> 1 & 1, (n) >> 2 & 1, (n) >> 3 & 1, (n) >> 4 & 1, (n) >> 5 & 1, \
            (n) >> 6 & 1, (n) >> 7                                                     \
    }
#define SPREAD_4(n) SPREAD_1(n), SPREAD_1((n) + 1), SPREAD_1((n) + 2), SPREAD_1((n) + 3)
#define SPREAD_16(n) SPREAD_4(n), SPREAD_4((n) + 4), SPREAD_4((n) + 8), SPREAD_4((n) + 12)
#define SPREAD_64(n) SPREAD_16(n), SPREAD_16((n) + 16), SPREAD_16((n) + 32), SPREAD_16((n) + 48)

// For each byte, its bits as bytes.
static const uint8_t spread_bits[256][8] = {SPREAD_64(0), SPREAD_64(64), SPREAD_64(128),
                                            SPREAD_64(192)};

void qn_masked_spread(const qn_cursor_ *c, size_t count, qn_mask *mask) {
    assert(count <= QN_MAX_MASKED_ROWS);
    if (!c->has_gaps) {
        memset(mask->selected, 1, count);
        return;
    }
    for (size_t first = 0; first < count; first += QN_BLOCK) {
        uint64_t bits = c->selected[first / QN_BLOCK];
        for (size_t row = 0; row < QN_BLOCK; row += 8) {
            memcpy(&mask->selected[first + row], spread_bits[bits >> row & 0xff], 8);
        }
    }
}

void qn_masked_mark(const qn_cursor_ *c, size_t count, qn_track *track, uint32_t first,
                    uint32_t tick) {
    assert(c->has_gaps);
    // A round of a join may begin within a block of stamps, and then each word lies across two.
    const uint32_t shift = first % QN_BLOCK;
    for (uint32_t block = 0; block < blocks_for(count); block++) {
        const uint32_t start = first - shift + block * QN_BLOCK;
        const uint64_t low = c->selected[block] << shift;
        const uint64_t high = c->selected[block] >> 1 >> (QN_BLOCK - 1 - shift);
        if (low != 0) {
            qn_track_mark_rows(track, start, low, tick);
        }
        if (high != 0) {
            qn_track_mark_rows(track, start + QN_BLOCK, high, tick);
        }
    }
}
