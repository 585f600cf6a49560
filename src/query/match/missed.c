#include "query/match/missed.h"

#include "base/sort.h"
#include "query/match/heirs.h"
#include "world/access/log.h"

#include <assert.h>

// In an entity's entry, beside a bit for each term: it is among the `revealed`.
#define LISTED (UINT32_C(1) << QN_MISSED_TERMS)

// Whether a term is the default filter of a hiding tag. No entity ever loses IsResource.
static bool hides(const qn_core *core, const qn_node *term) {
    return term->kind == QN_NODE_WITH && term->negated && term->clause == NULL &&
           term->info->about.is.hides && term->info != core->built_in.is_resource;
}

#define FOR_HIDING_TERMS(term, m)                                                      \
    for (const qn_node *term = qn_first_conjunct((m)->program.filter); (term) != NULL; \
         (term) = (term)->next)                                                        \
        if (hides((m)->core, term))

static bool is_hidden(const qn_matcher *m, qn_entity entity) {
    const qn_record_ *record = qn_record_of(&m->core->store, entity);
    FOR_HIDING_TERMS(term, m) {
        if (qn_entity_has(term->info, entity, record)) {
            return true;
        }
    }
    return false;
}

static bool is_change_term(const qn_node *term) {
    return qn_node_track(term) != QN_TRACK_KINDS || term->kind == QN_NODE_HEIRS;
}

// What tells one change term from another.
static qn_change_watch key_of(const qn_node *term) {
    const qn_info *info = term->kind == QN_NODE_HEIRS ? term->reach->overridden_by : term->info;
    return (qn_change_watch){(qn_info *)info, qn_node_track(term)};
}

// The bit of a change term, or zero if nothing of it was ever missed. Terms past the last bit share
// it.
static uint32_t bit_of(const qn_missed *missed, const qn_node *term) {
    const qn_change_watch key = key_of(term);
    for (uint32_t i = 0; i < missed->term_count; i++) {
        const qn_change_watch *known = &missed->terms[i];
        if ((known->info == key.info && known->kind == key.kind) || i + 1 == QN_MISSED_TERMS) {
            return UINT32_C(1) << i;
        }
    }
    return 0;
}

static bool note_entity(qn_matcher *m, const qn_node *term, qn_entity entity, uint32_t since) {
    qn_missed *missed = &m->missed;
    qn_map *entities = &missed->changes.entities;
    if (qn_store_record(&m->core->store, entity) == NULL || !is_hidden(m, entity)) {
        return true;
    }
    // A first run would have seen the lists that there are, whatever their stamps.
    if (since == 0 && term->kind == QN_NODE_SOURCES &&
        qn_links_source_count(term->info->links, entity) == 0) {
        return true;
    }
    if (!qn_map_reserve(&m->core->store.heap, entities, (size_t)entities->count + 1)) {
        return false;
    }
    if (bit_of(missed, term) == 0) {
        assert(missed->term_count < QN_MISSED_TERMS);
        missed->terms[missed->term_count++] = key_of(term);
    }
    uint32_t before = qn_map_get(entities, entity);
    qn_map_put(entities, entity, (before == QN_NO_INDEX ? 0 : before) | bit_of(missed, term));
    return true;
}

// Null `entities` stands for rows that are slots.
static bool note_rows(qn_matcher *m, const qn_node *term, const qn_track *track,
                      const qn_entity *entities, uint32_t count, uint32_t since) {
    const qn_record_ *records = m->core->store.index.records;
    for (uint32_t row = 0; count > 0 && (row = qn_track_next(track, row, count, since)) < count;
         row++) {
        qn_entity entity =
            entities != NULL ? entities[row] : qn_entity_make(row, records[row].generation);
        if (!note_entity(m, term, entity, since)) {
            return false;
        }
    }
    return true;
}

static bool note_heirs(qn_matcher *m, const qn_node *term, uint32_t since) {
    for (uint32_t i = 0; i < term->reach->entities.count; i++) {
        if (!note_entity(m, term, term->reach->entities.items[i], since)) {
            return false;
        }
    }
    return true;
}

static bool note_term(qn_matcher *m, const qn_node *term, uint32_t since) {
    if (term->kind == QN_NODE_HEIRS) {
        return note_heirs(m, term, since);
    }
    const qn_info *info = term->info;
    qn_track_kind kind = qn_node_track(term);
    if (info->links != NULL) {
        uint32_t slots = QN_MIN(info->links->ends.capacity, m->core->store.index.record_count);
        return note_rows(m, term, info->links->tracks[kind], NULL, slots, since);
    }
    if (info->sparse != NULL) {
        const qn_sparse *sparse = info->sparse;
        return note_rows(m, term, sparse->column.tracks[kind], sparse->set.entities,
                         sparse->set.count, since);
    }
    for (uint32_t i = 0; i < m->missed.tables.count; i++) {
        const qn_table *table = m->missed.tables.items[i];
        const qn_column *column = qn_column_in(info, table->number);
        if (column != NULL &&
            !note_rows(m, term, column->tracks[kind], table->entities, table->count, since)) {
            return false;
        }
    }
    return true;
}

// It does not enter terms on links' targets, which no tag hides.
static bool note_terms(qn_matcher *m, const qn_node *node, uint32_t since) {
    if (!qn_node_is_group(node)) {
        return !is_change_term(node) || note_term(m, node, since);
    }
    for (const qn_node *child = node->first; child != NULL; child = child->next) {
        if (!note_terms(m, child, since)) {
            return false;
        }
    }
    return true;
}

static bool has_sparse_hidden(const qn_matcher *m) {
    FOR_HIDING_TERMS(term, m) {
        if (term->info->sparse != NULL && term->info->sparse->set.count > 0) {
            return true;
        }
    }
    return false;
}

static bool has_hiding_column(const qn_matcher *m, const qn_table *table) {
    FOR_HIDING_TERMS(term, m) {
        if (!qn_info_is_outside_tables(term->info) &&
            qn_column_in(term->info, table->number) != NULL) {
            return true;
        }
    }
    return false;
}

// Lists the tables in which an entity may be hidden.
static bool list_tables(qn_matcher *m) {
    qn_missed *missed = &m->missed;
    const qn_store *store = &m->core->store;
    bool all = has_sparse_hidden(m);
    if (missed->listing == store->tables.listing + 1 && missed->lists_all == all) {
        return true;
    }
    missed->listing = 0;
    missed->tables.count = 0;
    for (uint32_t i = 0; i < store->tables.listed.count; i++) {
        const qn_table *table = store->tables.listed.items[i];
        if ((all || has_hiding_column(m, table)) &&
            !qn_push(&store->heap, &missed->tables, table)) {
            return false;
        }
    }
    missed->listing = store->tables.listing + 1;
    missed->lists_all = all;
    return true;
}

void qn_missed_consume(qn_matcher *m) {
    qn_missed *missed = &m->missed;
    qn_map *entities = &missed->changes.entities;
    for (uint32_t i = 0; i < missed->revealed.count; i++) {
        qn_entity entity = missed->revealed.items[i];
        uint32_t bits = qn_map_get(entities, entity);
        if (bits == QN_NO_INDEX) {
            continue;
        }
        // One that is hidden again keeps what was missed of it.
        if (qn_store_record(&m->core->store, entity) != NULL && is_hidden(m, entity)) {
            qn_map_put(entities, entity, bits & ~LISTED);
        } else {
            qn_map_remove(entities, entity);
        }
    }
    missed->revealed.count = 0;
    qn_heirs_consume(&m->program);
}

bool qn_missed_note(qn_matcher *m, uint32_t since) {
    return list_tables(m) &&
           (m->missed.tables.count == 0 || note_terms(m, m->program.filter, since));
}

static bool reveal(qn_matcher *m, qn_entity entity) {
    qn_missed *missed = &m->missed;
    uint32_t bits = qn_map_get(&missed->changes.entities, entity);
    if (bits == QN_NO_INDEX || (bits & LISTED) != 0) {
        return true;
    }
    if (!qn_push(&m->core->store.heap, &missed->revealed, entity)) {
        return false;
    }
    qn_map_put(&missed->changes.entities, entity, bits | LISTED);
    return true;
}

static bool reveal_all(qn_matcher *m) {
    const qn_map *entities = &m->missed.changes.entities;
    m->missed.revealed.count = 0;
    for (uint32_t i = 0; entities->count > 0 && i < entities->size; i++) {
        qn_map_entry *entry = &entities->entries[i];
        if (entry->value == QN_NO_INDEX) {
            continue;
        }
        entry->value &= ~LISTED;
        bool hidden =
            qn_store_record(&m->core->store, entry->key) != NULL && is_hidden(m, entry->key);
        if (!hidden && !reveal(m, entry->key)) {
            return false;
        }
    }
    return true;
}

static bool open_log(qn_matcher *m) {
    const qn_heap *heap = &m->core->store.heap;
    QN_VECTOR(qn_component) tags = {0};
    FOR_HIDING_TERMS(term, m) {
        if (!qn_push(heap, &tags, term->info->about.component)) {
            qn_heap_free(heap, tags.items);
            return false;
        }
    }
    m->missed.log =
        qn_log_open(m->core, &(qn_log_desc){.components = tags.items, .count = tags.count});
    qn_heap_free(heap, tags.items);
    return m->missed.log != NULL;
}

bool qn_missed_refresh(qn_matcher *m) {
    qn_missed *missed = &m->missed;
    bool *look_again = &missed->changes.look_again;
    if (missed->log != NULL && (missed->changes.entities.count == 0 || missed->rebound)) {
        qn_log_close(missed->log);
        missed->log = NULL;
    }
    missed->rebound = false;
    if (missed->changes.entities.count == 0) {
        missed->revealed.count = 0;
        return true;
    }
    if (missed->log == NULL) {
        *look_again = true;
        // An observer cannot start a log, so within one every run looks at them all.
        if (m->core->observers.deliveries == 0 && !open_log(m)) {
            return false;
        }
    }
    for (qn_log_entry entry; missed->log != NULL && qn_log_next(missed->log, &entry);) {
        // Whatever the log lost, or there was no memory to list, a search of them all will find.
        if (!*look_again && (entry.kind == QN_LOG_LOST || !reveal(m, entry.entity))) {
            *look_again = true;
        }
    }
    if (*look_again && !reveal_all(m)) {
        return false;
    }
    *look_again = false;
    return true;
}

static bool passes(const qn_matcher *m, const qn_node *node, qn_entity entity, uint32_t bits) {
    if (qn_node_is_group(node)) {
        bool deciding = node->kind == QN_NODE_ANY;
        for (const qn_node *child = node->first; child != NULL; child = child->next) {
            if (passes(m, child, entity, bits) == deciding) {
                return deciding;
            }
        }
        return !deciding;
    }
    bool was_missed = is_change_term(node) && (bit_of(&m->missed, node) & bits);
    if (was_missed && node->kind == QN_NODE_HEIRS) {
        return qn_filter_entity(node->first, &m->core->store, entity, 0) != node->negated;
    }
    if (was_missed && node->kind == QN_NODE_SOURCES) {
        return !node->negated;
    }
    return qn_filter_entity(node, &m->core->store, entity, was_missed ? 0 : m->seen);
}

bool qn_missed_matches(const qn_matcher *m, qn_entity entity) {
    uint32_t bits = qn_map_get(&m->missed.changes.entities, entity);
    return bits != QN_NO_INDEX && passes(m, m->program.filter, entity, bits);
}

static int compare_places(const void *a, const void *b, void *context) {
    (void)context;
    const qn_span *x = a;
    const qn_span *y = b;
    if (x->table != y->table) {
        return qn_tables_compare(x->table, y->table);
    }
    return (x->row > y->row) - (x->row < y->row);
}

bool qn_missed_list_due(qn_matcher *m) {
    qn_missed *missed = &m->missed;
    const qn_store *store = &m->core->store;
    if (!qn_reserve(&store->heap, &missed->due, 2 * (size_t)missed->revealed.count)) {
        return false;
    }
    qn_span *due = missed->due.items;
    uint32_t count = 0;
    for (uint32_t i = 0; i < missed->revealed.count; i++) {
        qn_entity entity = missed->revealed.items[i];
        const qn_record_ *record = qn_store_record(store, entity);
        // One that matches anyway comes with the ordinary spans, and must not come twice.
        if (record != NULL && m->verdicts.items[record->table] != QN_NO_ROW &&
            qn_missed_matches(m, entity) &&
            !qn_filter_entity(m->program.filter, store, entity, m->seen)) {
            due[count++] = (qn_span){.table = store->tables.items[record->table],
                                     .row = record->row,
                                     .end = record->row + 1,
                                     .sure = true};
        }
    }
    // The order must not depend on whether the log or a search found them.
    qn_sort(&(qn_sorter){sizeof *due, compare_places, NULL, due + count}, due, count);
    missed->due.count = 0;
    for (uint32_t i = 0; i < count; i++) {
        qn_span *last = missed->due.count > 0 ? &due[missed->due.count - 1] : NULL;
        if (last != NULL && last->table == due[i].table && last->end == due[i].row) {
            last->end++;
        } else {
            due[missed->due.count++] = due[i];
        }
    }
    return true;
}

void qn_missed_free(qn_matcher *m) {
    const qn_heap *heap = &m->core->store.heap;
    if (m->missed.log != NULL) {
        qn_log_close(m->missed.log);
    }
    qn_map_free(heap, &m->missed.changes.entities);
    qn_heap_free(heap, (void *)m->missed.tables.items);
    qn_heap_free(heap, m->missed.revealed.items);
    qn_heap_free(heap, m->missed.due.items);
}
