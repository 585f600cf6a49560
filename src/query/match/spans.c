#include "query/match/spans.h"

#include "query/match/order/lazy_plan.h"
#include "query/match/shortlist/listed.h"

#include <assert.h>

void qn_spans_begin(qn_cursor_ *c, qn_matcher *m, bool planned) {
    c->matcher = m;
    c->since = m->seen;
    c->next = 0;
    c->first_row = 0;
    c->end_row = QN_NO_INDEX;
    c->span_row = 0;
    c->span_end = 0;
    c->group = 0;
    c->blocks = 0;
    c->rows = 0;
    c->ahead_next = 0;
    c->ahead_end = 0;
    if (m->idle || m->program.resources_only) {
        c->state = m->idle ? QN_CURSOR_TABLES : QN_CURSOR_RESOURCES;
        c->end = !m->idle;
    } else if (planned) {
        c->state = QN_CURSOR_PLAN;
        c->end = m->lazy.in_use ? 0 : m->plan.spans.count;
        c->extends_plan = m->lazy.in_use;
    } else if (QN_UNLIKELY(m->shortlist.in_use)) {
        c->state = QN_CURSOR_SHORTLIST;
        c->end = m->shortlist.edition;
        c->listed_rank = 0;
        c->listed_work = 0;
        c->tests_in_bulk = false;
    } else if (m->driver == NULL) {
        c->state = QN_CURSOR_TABLES;
        c->end = m->tables.count;
    } else {
        const qn_node *driver = m->driver;
        c->state = QN_CURSOR_DRIVER;
        if (driver->kind == QN_NODE_LINKS_TO && driver->reach == NULL &&
            driver->value.as.entity != 0) {
            c->next = qn_links_first(driver->info->links, driver->value.as.entity, QN_SOURCES);
        }
    }
}

// The driver's entity at `*position` or after it, which is moved past that; null after the last.
static qn_entity next_candidate(const qn_cursor_ *c, uint32_t *position) {
    const qn_node *driver = c->matcher->driver;
    const qn_info *info = driver->info;
    qn_track_kind kind = qn_node_track(driver);
    if (driver->reach != NULL) {
        return *position < driver->reach->entities.count
                   ? driver->reach->entities.items[(*position)++]
                   : 0;
    }
    if (driver->kind == QN_NODE_LINKS_TO) {
        if (*position == 0) {
            return 0;
        }
        const qn_link *link = qn_link_at(info->links, *position);
        *position = link->next[QN_SOURCES];
        return link->source;
    }
    if (info->sparse != NULL) {
        const qn_sparse *sparse = info->sparse;
        if (kind != QN_TRACK_KINDS) {
            *position =
                qn_track_next(sparse->column.tracks[kind], *position, sparse->set.count, c->since);
        }
        return *position < sparse->set.count ? sparse->set.entities[(*position)++] : 0;
    }
    // A change term on a relation, whose stamps are kept by slot.
    const qn_index_ *index = &c->matcher->core->store.index;
    uint32_t end = QN_MIN(info->links->ends.capacity, index->record_count);
    uint32_t slot = qn_track_next(info->links->tracks[kind], *position, end, c->since);
    *position = slot + (slot < end);
    return slot < end ? qn_entity_make(slot, index->records[slot].generation) : 0;
}

// Whether every candidate of the driver passes the driver's own term.
static bool vouches(const qn_node *driver) {
    return driver->kind == QN_NODE_WITH || driver->kind == QN_NODE_LINKS_TO;
}

// Candidates that stand in one row after another make one span.
static bool next_driven_span(qn_cursor_ *c) {
    const qn_matcher *m = c->matcher;
    const qn_store *store = &m->core->store;
    const qn_record_ *record;
    do {
        qn_entity entity = next_candidate(c, &c->next);
        if (entity == 0) {
            return false;
        }
        record = qn_record_of(store, entity);
    } while (m->verdicts.items[record->table] == QN_NO_ROW);
    c->table = store->tables.items[record->table];
    c->span_row = record->row;
    c->sure = vouches(m->driver) && qn_filter_settled(m->program.filter, c->table, m->driver);
    for (c->span_end = record->row + 1; c->span_end < c->table->count; c->span_end++) {
        uint32_t position = c->next;
        qn_entity next = next_candidate(c, &position);
        if (next == 0) {
            break;
        }
        // Its record is wanted for the next span anyway, which the table's list of entities is not.
        const qn_record_ *next_record = qn_record_of(store, next);
        if (next_record->table != record->table || next_record->row != c->span_end) {
            break;
        }
        c->next = position;
    }
    return true;
}

static bool is_of_tables(const qn_node *node) {
    if (!qn_node_is_group(node)) {
        return node->kind == QN_NODE_WITH && !qn_info_is_outside_tables(node->info);
    }
    for (const qn_node *child = node->first; child != NULL; child = child->next) {
        if (!is_of_tables(child)) {
            return false;
        }
    }
    return true;
}

bool qn_spans_can_pack(const qn_matcher *m) {
    const qn_program *program = &m->program;
    const qn_node *driver = m->driver;
    if (driver == NULL || driver->kind != QN_NODE_WITH || program->all != NULL || m->shared) {
        return false;
    }
    for (uint32_t i = 0; i < program->binding_count; i++) {
        if (program->bindings[i].info != driver->info && !m->syntax.fetches[i].resource) {
            return false;
        }
    }
    for (const qn_node *node = qn_first_conjunct(program->filter); node != NULL;
         node = node->next) {
        if (node != driver && !is_of_tables(node)) {
            return false;
        }
    }
    return true;
}

QN_INLINE bool is_in_matching_table(const qn_matcher *m, qn_entity entity) {
    return m->verdicts.items[qn_record_of(&m->core->store, entity)->table] != QN_NO_ROW;
}

uint32_t qn_spans_next_packed(qn_cursor_ *c, const qn_entity **entities) {
    const qn_matcher *m = c->matcher;
    const qn_store *store = &m->core->store;
    const qn_sparse_ *set = &m->driver->info->sparse->set;
    uint32_t first = c->next;
    while (first < set->count && !is_in_matching_table(m, set->entities[first])) {
        first++;
    }
    if (first == set->count) {
        return 0;
    }
    // Where every table that has rows matches, no entity need be looked up.
    uint32_t end = m->tables.count == store->tables.listed.count ? set->count : first + 1;
    while (end < set->count && is_in_matching_table(m, set->entities[end])) {
        end++;
    }
    const qn_record_ *record = qn_record_of(store, set->entities[first]);
    c->table = store->tables.items[record->table];
    c->row = record->row;
    c->next = end;
    *entities = set->entities + first;
    return end - first;
}

bool qn_spans_next_whole(qn_cursor_ *c) {
    if (QN_UNLIKELY(c->state == QN_CURSOR_SHORTLIST)) {
        bool found = qn_listed_next_span(c);
        if (c->state == QN_CURSOR_SHORTLIST) {
            return found;
        }
    }
    if (c->state == QN_CURSOR_DRIVER) {
        return next_driven_span(c);
    }
    if (c->state == QN_CURSOR_RESOURCES) {
        c->table = c->matcher->core->store.tables.items[QN_TABLE_DEAD];
        c->span_row = 0;
        c->span_end = c->end;
        c->sure = true;
        c->end = 0;
        return c->span_end > 0;
    }
    if (QN_UNLIKELY(c->state == QN_CURSOR_PLAN && c->next == c->end && c->extends_plan)) {
        c->end = qn_lazy_plan_extend(c->matcher, c->next);
    }
    while (c->next < c->end) {
        const qn_span *span = &qn_spans_of(c)[c->next++];
        c->table = span->table;
        // A share may begin within its first span, and end within its last.
        c->span_row = QN_MAX(span->row, c->first_row);
        c->span_end = c->next == c->end ? QN_MIN(qn_span_end(span), c->end_row) : qn_span_end(span);
        c->target_base = span->target_base;
        c->sure = span->sure;
        c->first_row = 0;
        if (c->span_row < c->span_end) {
            return true;
        }
    }
    return false;
}

// Which of 64 units of `unit` rows each, from the row `first` on, have rows of the span.
QN_INLINE uint64_t within_span(const qn_cursor_ *c, uint32_t first, uint32_t unit) {
    if (QN_LIKELY(first >= c->span_row && first + 64 * unit <= c->span_end)) {
        return UINT64_MAX;
    }
    uint32_t from = (QN_MAX(c->span_row, first) - first) / unit;
    uint32_t end = (c->span_end - first + unit - 1) / unit;
    return qn_bit_range(from, QN_MIN(end, 64));
}

// With a lead, its stamps pick the rows, and often nothing else is left to test.
static void choose_lead(qn_cursor_ *c) {
    const qn_program *program = &c->matcher->program;
    const qn_node *lead = c->sure ? NULL : program->lead;
    c->lead = NULL;
    if (lead == NULL) {
        return;
    }
    // Every match passes the lead, so a table that is a candidate has its column.
    assert(qn_column_in(lead->info, c->table->number) != NULL);
    c->lead = qn_column_in(lead->info, c->table->number)->tracks[qn_node_track(lead)];
    c->sure = qn_filter_settled(program->filter, c->table, lead);
}

// Moves on, from the group that begins at `first`, to one that may have matches.
QN_INLINE void enter_group(qn_cursor_ *c, uint32_t first) {
    const qn_program *program = &c->matcher->program;
    uint64_t blocks = 0;
    if (c->lead != NULL) {
        first = qn_track_skip_groups(c->lead, first, c->span_end, c->since);
    }
    for (; blocks == 0 && first < c->span_end; first += QN_GROUP) {
        blocks = within_span(c, first, QN_BLOCK);
        if (c->lead != NULL) {
            blocks = qn_track_newer_blocks(c->lead, first, blocks, c->since);
        } else if (!c->sure && program->watchers.count > 0 && (blocks & (blocks - 1)) != 0) {
            // With change terms, stamps may rule out blocks. A lone block is as quick to test
            // itself.
            qn_rows group = {&c->matcher->core->store, c->table, first, c->since};
            blocks = qn_filter_blocks(program->filter, &group, blocks);
        }
    }
    c->group = first - QN_GROUP;
    c->blocks = blocks;
}

QN_INLINE void enter_block(qn_cursor_ *c, bool cut) {
    assert(c->blocks != 0);
    c->block = c->group + qn_lowest_bit(c->blocks) * QN_BLOCK;
    c->blocks &= c->blocks - 1;
    c->rows = within_span(c, c->block, 1);
    c->cuts = 0;
    if (c->lead != NULL) {
        c->rows = qn_track_newer_rows(c->lead, c->block, c->rows, c->since);
    }
    if (!c->sure || cut) {
        const qn_program *program = &c->matcher->program;
        qn_rows block = {&c->matcher->core->store, c->table, c->block, c->since};
        if (!c->sure) {
            c->rows = qn_filter_rows(program->filter, &block, c->rows);
        }
        if (cut) {
            c->cuts = qn_filter_cuts(program, &block, c->rows);
        }
    }
}

// Scattered changes would each cost a batch's search and a cache miss of their own. So where the
// lead decides alone, lone rows are found and fetched many at a time, up to a block with a longer
// run.
static void look_ahead(qn_cursor_ *c) {
    const qn_track *lead = c->lead;
    const qn_column column = *qn_column_in(c->matcher->program.lead->info, c->table->number);
    const uint32_t since = c->since;
    uint32_t group = c->group;
    uint64_t blocks = c->blocks;
    uint64_t rows = 0;
    uint32_t block = 0;
    uint32_t count = 0;
    while (rows == 0) {
        if (blocks == 0) {
            uint32_t next = qn_track_skip_groups(lead, group + QN_GROUP, c->span_end, since);
            if (next >= c->span_end) {
                group = next - QN_GROUP;
                break;
            }
            group = next;
            blocks = qn_track_newer_blocks(lead, group, within_span(c, group, QN_BLOCK), since);
            continue;
        }
        block = group + qn_lowest_bit(blocks) * QN_BLOCK;
        blocks &= blocks - 1;
        rows = qn_track_newer_rows(lead, block, within_span(c, block, 1), since);
        // Rows are lone if no two are neighbours. Any that are left in `rows` end the search.
        for (bool lone = (rows & rows << 1) == 0;
             lone && rows != 0 && count < QN_COUNT_OF(c->ahead); rows &= rows - 1) {
            uint32_t row = block + qn_lowest_bit(rows);
            QN_PREFETCH(qn_column_at(&column, row));
            c->ahead[count++] = row;
        }
    }
    c->ahead_next = 0;
    c->ahead_end = count;
    c->group = group;
    c->blocks = blocks;
    c->block = block;
    c->rows = rows;
    c->cuts = 0;
}

uint32_t qn_spans_next(qn_cursor_ *c, bool cut) {
    cut &= c->matcher->program.splitters.count > 0;
    while (c->rows == 0 && c->ahead_next == c->ahead_end) {
        if (c->blocks != 0 && c->lead != NULL && c->sure && !cut) {
            look_ahead(c);
            continue;
        }
        if (c->blocks != 0) {
            enter_block(c, cut);
            continue;
        }
        uint32_t group = c->group + QN_GROUP;
        if (group >= c->span_end) {
            // The span is used up. If the next has nothing to test or cut, it is one batch.
            bool found = qn_spans_next_whole(c);
            if (!found || (c->sure && (!cut || c->span_end - c->span_row == 1))) {
                uint32_t count = found ? c->span_end - c->span_row : 0;
                c->row = c->span_row;
                c->span_end = 0;
                return count;
            }
            choose_lead(c);
            group = c->span_row / QN_GROUP * QN_GROUP;
        }
        enter_group(c, group);
    }
    if (c->ahead_next < c->ahead_end) {
        c->row = c->ahead[c->ahead_next++];
        return 1;
    }
    // The batch runs from the first match to the next row that is no match, or is a cut. It shifts
    // twice since `first + 1` may be 64.
    uint32_t first = qn_lowest_bit(c->rows);
    uint64_t stops = (~c->rows | c->cuts) & (UINT64_MAX << first << 1);
    uint32_t end = stops == 0 ? QN_BLOCK : qn_lowest_bit(stops);
    c->rows &= ~qn_bit_range(first, end);
    c->row = c->block + first;
    return end - first;
}

// Whether the batch lies within a span that is known to inherit the same in every row.
static bool is_in_sharing_span(const qn_cursor_ *c, size_t count) {
    if (c->state != QN_CURSOR_PLAN || c->serial != c->matcher->serial || c->next == 0) {
        return false;
    }
    const qn_span *span = &qn_spans_of(c)[c->next - 1];
    return span->shares && span->table == c->table && span->row <= c->row &&
           c->row + count <= span->end;
}

const void *qn_shared_target_of(const qn_cursor_ *c, const qn_binding *binding, size_t count) {
    const void *const *targets = qn_targets_of(c, binding);
    if (binding->inherited && is_in_sharing_span(c, count)) {
        return targets[0];
    }
    for (size_t row = 1; row < count; row++) {
        if (targets[row] != targets[0]) {
            return NULL;
        }
    }
    return targets[0];
}
