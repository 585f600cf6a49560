#include "query/match/filter.h"

#include "query/match/compare.h"

#include <assert.h>

// `present` says whether the table has the leaf's component.
QN_INLINE qn_verdict judge_leaf(const qn_node *node, bool present) {
    // Verdicts are kept, and whether a resource passes differs from run to run.
    if (node->kind == QN_NODE_RESOURCE) {
        return QN_SOME_ROWS;
    }
    if (node->granted) {
        return node->negated ? QN_NO_ROW : QN_EVERY_ROW;
    }
    if (qn_info_is_outside_tables(node->info) || (present && node->kind != QN_NODE_WITH)) {
        return QN_SOME_ROWS;
    }
    return present != node->negated ? QN_EVERY_ROW : QN_NO_ROW;
}

qn_verdict qn_filter_table(const qn_node *node, const qn_table *table) {
    if (qn_node_is_group(node)) {
        qn_verdict deciding = node->kind == QN_NODE_ALL ? QN_NO_ROW : QN_EVERY_ROW;
        qn_verdict result = node->kind == QN_NODE_ALL ? QN_EVERY_ROW : QN_NO_ROW;
        for (const qn_node *child = node->first; child != NULL; child = child->next) {
            qn_verdict verdict = qn_filter_table(child, table);
            if (verdict == deciding) {
                return deciding;
            }
            if (verdict == QN_SOME_ROWS) {
                result = QN_SOME_ROWS;
            }
        }
        return result;
    }
    return judge_leaf(node, qn_table_search(table, node->info) != NULL);
}

// Verdicts on 64 tables with consecutive numbers, a bit each.
typedef struct table_masks {
    uint64_t some;  // some row may pass
    uint64_t every; // and every row does
} table_masks;

static void give_verdict(table_masks *masks, uint64_t tables, qn_verdict verdict) {
    masks->some |= verdict != QN_NO_ROW ? tables : 0;
    masks->every |= verdict == QN_EVERY_ROW ? tables : 0;
}

// A component's directory says which tables have it, without a look at any of them.
static table_masks judge_leaf_tables(const qn_node *node, uint32_t first, uint64_t care) {
    uint64_t present = 0;
    if (node->info->first_column != NULL) {
        QN_FOR_BITS(bit, care) {
            present |= (uint64_t)(qn_column_in(node->info, first + (uint32_t)bit) != NULL) << bit;
        }
    }
    table_masks masks = {0};
    give_verdict(&masks, present, judge_leaf(node, true));
    give_verdict(&masks, care & ~present, judge_leaf(node, false));
    return masks;
}

static table_masks judge_tables(const qn_node *node, uint32_t first, uint64_t care) {
    if (!qn_node_is_group(node)) {
        return judge_leaf_tables(node, first, care);
    }
    bool all = node->kind == QN_NODE_ALL;
    table_masks masks = {0};
    give_verdict(&masks, care, all ? QN_EVERY_ROW : QN_NO_ROW);
    for (const qn_node *child = node->first; child != NULL; child = child->next) {
        if (all) {
            table_masks passed = judge_tables(child, first, masks.some);
            masks = (table_masks){passed.some, masks.every & passed.every};
        } else {
            table_masks passed = judge_tables(child, first, care & ~masks.every);
            masks = (table_masks){masks.some | passed.some, masks.every | passed.every};
        }
    }
    return masks;
}

uint32_t qn_filter_all_tables(const qn_node *filter, const qn_store *store, uint8_t *verdicts) {
    uint32_t matching = 0;
    memset(verdicts, QN_NO_ROW, store->tables.count);
    for (uint32_t first = 0; first < store->tables.count; first += 64) {
        uint64_t care = qn_bit_range(0, QN_MIN(store->tables.count - first, 64));
        table_masks masks = judge_tables(filter, first, care);
        QN_FOR_BITS(bit, masks.some) {
            verdicts[first + bit] = qn_has_bit(masks.every, bit) ? QN_EVERY_ROW : QN_SOME_ROWS;
            matching++;
        }
    }
    return matching;
}

bool qn_filter_settled(const qn_node *filter, const qn_table *table, const qn_node *given) {
    for (const qn_node *node = qn_first_conjunct(filter); node != NULL; node = node->next) {
        if (node != given && !node->by_plan && qn_filter_table(node, table) != QN_EVERY_ROW) {
            return false;
        }
    }
    return true;
}

static uint64_t test_area(const qn_area *area, const qn_rows *block, uint64_t care) {
    uint64_t passed = 0;
    QN_FOR_BITS(bit, care) {
        passed |= (uint64_t)qn_area_holds(area, block->table->entities[block->first + bit]) << bit;
    }
    return passed;
}

static uint64_t test_column(const qn_node *node, const qn_rows *block, uint64_t care) {
    assert(block->first % QN_BLOCK == 0);
    const qn_column *column = qn_column_in(node->info, block->table->number);
    if (column == NULL || node->kind == QN_NODE_WITH) {
        return column == NULL ? 0 : care;
    }
    if (node->kind == QN_NODE_IN_AREA) {
        return test_area(node->area, block, care);
    }
    if (node->kind != QN_NODE_COMPARE) {
        return qn_track_newer_rows(column->tracks[qn_node_track(node)], block->first, care,
                                   block->since);
    }
    qn_compare_rows(node, column, block->first, &care, 1);
    return care;
}

static bool test_sparse(const qn_node *node, qn_entity entity, uint32_t since) {
    const qn_sparse *sparse = node->info->sparse;
    uint32_t row = qn_sparse_row(sparse, entity);
    if (row == QN_NO_INDEX || node->kind == QN_NODE_WITH) {
        return row != QN_NO_INDEX;
    }
    if (node->kind == QN_NODE_IN_AREA) {
        return qn_area_holds(node->area, entity);
    }
    return node->kind == QN_NODE_COMPARE
               ? qn_compare_value(node, qn_column_at(&sparse->column, row))
               : qn_track_get(sparse->column.tracks[qn_node_track(node)], row) > since;
}

static bool test_links(const qn_node *node, const qn_rows *block, qn_entity entity) {
    const qn_links *links = node->info->links;
    uint32_t slot = qn_entity_slot(entity);
    if (node->kind == QN_NODE_SOURCES) {
        // A first run sees every list that there is, whatever stamps other readers have left.
        if (block->since == 0) {
            return qn_links_source_count(links, entity) > 0;
        }
        return slot < links->ends.capacity &&
               qn_track_get(links->tracks[QN_TRACK_SOURCES], slot) > block->since;
    }
    if (qn_links_first(links, entity, QN_TARGETS) == 0 || node->kind == QN_NODE_WITH) {
        return qn_links_first(links, entity, QN_TARGETS) != 0;
    }
    if (node->reach != NULL) {
        return node->reach->rounds.items[slot] == node->reach->round;
    }
    if (node->kind == QN_NODE_LINKS_TO) {
        return node->value.as.entity != 0 &&
               qn_links_find(node->info, entity, node->value.as.entity) != 0;
    }
    if (node->kind == QN_NODE_ADDED || node->kind == QN_NODE_CHANGED) {
        return qn_track_get(links->tracks[qn_node_track(node)], slot) > block->since;
    }
    // What is left holds if any one of its links passes.
    QN_FOR_LINKS(link, links, entity, QN_TARGETS) {
        bool passes;
        if (node->kind == QN_NODE_COMPARE) {
            passes = qn_compare_value(node, qn_column_at(&links->data, link));
        } else {
            passes = qn_filter_entity(node->first, block->store, qn_link_at(links, link)->target,
                                      block->since);
        }
        if (passes) {
            return true;
        }
    }
    return false;
}

// With one target an entity, the target's table often decides, and is mostly the one before's.
static uint64_t test_targets(const qn_node *node, const qn_rows *block, uint64_t care) {
    const qn_entity *entities = block->table->entities + block->first;
    const qn_store *store = block->store;
    uint32_t table = QN_TABLE_DEAD;
    qn_verdict verdict = QN_NO_ROW;
    uint64_t passed = 0;
    QN_FOR_BITS(bit, care) {
        qn_entity target = qn_links_target(node->info->links, entities[bit]);
        if (target == 0) {
            continue;
        }
        if (qn_record_of(store, target)->table != table) {
            table = qn_record_of(store, target)->table;
            verdict = qn_filter_table(node->first, store->tables.items[table]);
        }
        bool passes = verdict == QN_SOME_ROWS
                          ? qn_filter_entity(node->first, store, target, block->since)
                          : verdict == QN_EVERY_ROW;
        passed |= (uint64_t)passes << bit;
    }
    return passed;
}

static uint64_t test_inherited(const qn_node *node, const qn_rows *block, uint64_t care) {
    const qn_entity *entities = block->table->entities + block->first;
    uint64_t passed = 0;
    if (node->kind == QN_NODE_INHERITS && node->first != NULL) {
        passed = qn_filter_rows(node->first, block, care);
    }
    qn_entity target = qn_node_has_target(node) ? node->value.as.entity : 0;
    QN_FOR_BITS(bit, care & ~passed) {
        bool passes = entities[bit] == target || qn_reach_has(node->reach, entities[bit]);
        passed |= (uint64_t)passes << bit;
    }
    return passed;
}

static uint64_t test_leaf(const qn_node *node, const qn_rows *block, uint64_t care) {
    const qn_info *info = node->info;
    if (node->granted) {
        return care;
    }
    if (node->kind == QN_NODE_RESOURCE) {
        bool present = node->first == NULL && qn_resource_cell(block->store, info).column != NULL;
        return present ? care : 0;
    }
    if (!qn_info_is_outside_tables(info)) {
        return test_column(node, block, care);
    }
    if (node->kind == QN_NODE_INHERITS || node->kind == QN_NODE_HEIRS) {
        return test_inherited(node, block, care);
    }
    if (node->kind == QN_NODE_LINKS_IF && node->reach == NULL && !info->about.is.many) {
        return test_targets(node, block, care);
    }
    // Mostly nothing is switched off, and a query of the component should not pay for each row.
    if (info->sparse != NULL && info->sparse->set.count == 0) {
        return 0;
    }
    const qn_entity *entities = block->table->entities + block->first;
    uint64_t passed = 0;
    QN_FOR_BITS(bit, care) {
        bool passes = info->sparse != NULL ? test_sparse(node, entities[bit], block->since)
                                           : test_links(node, block, entities[bit]);
        passed |= (uint64_t)passes << bit;
    }
    return passed;
}

// Only the stamps of a column can rule out a whole block. Any other term lets every block through.
static uint64_t test_leaf_blocks(const qn_node *node, const qn_rows *group, uint64_t care) {
    qn_verdict verdict = qn_filter_table(node, group->table);
    if (verdict != QN_SOME_ROWS || node->negated || qn_info_is_outside_tables(node->info) ||
        qn_node_track(node) == QN_TRACK_KINDS) {
        return verdict == QN_NO_ROW ? 0 : care;
    }
    const qn_column *column = qn_column_in(node->info, group->table->number);
    return qn_track_newer_blocks(column->tracks[qn_node_track(node)], group->first, care,
                                 group->since);
}

// Each child is asked only about what the ones before it have left open.
QN_INLINE uint64_t test_group(const qn_node *node, const qn_rows *rows, uint64_t care,
                              uint64_t (*test)(const qn_node *, const qn_rows *, uint64_t)) {
    uint64_t open = care;
    for (const qn_node *child = node->first; child != NULL && open != 0; child = child->next) {
        uint64_t passed = test(child, rows, open);
        assert((passed & ~open) == 0);
        // "And" goes on with the rows that passed, and "or" with those that did not.
        open = node->kind == QN_NODE_ALL ? passed : open & ~passed;
    }
    return node->kind == QN_NODE_ALL ? open : care & ~open;
}

uint64_t qn_filter_rows(const qn_node *node, const qn_rows *block, uint64_t care) {
    if (qn_node_is_group(node)) {
        return test_group(node, block, care, qn_filter_rows);
    }
    uint64_t passed = test_leaf(node, block, care);
    return node->negated ? care & ~passed : passed;
}

// A comparison on a column takes all the blocks in one call.
static void narrow_by(const qn_node *node, const qn_rows *first, uint64_t *masks, uint32_t count) {
    if (node->kind == QN_NODE_COMPARE && !node->negated && !node->granted &&
        !qn_info_is_outside_tables(node->info)) {
        const qn_column *column = qn_column_in(node->info, first->table->number);
        // Every match passes the term, so a table that is a candidate has its column.
        assert(column != NULL);
        qn_compare_rows(node, column, first->first, masks, count);
        return;
    }
    qn_rows block = *first;
    for (uint32_t i = 0; i < count; i++, block.first += QN_BLOCK) {
        if (masks[i] != 0) {
            masks[i] = qn_filter_rows(node, &block, masks[i]);
        }
    }
}

void qn_filter_narrow(const qn_node *filter, const qn_rows *first, uint64_t *masks,
                      uint32_t count) {
    for (const qn_node *node = qn_first_conjunct(filter); node != NULL; node = node->next) {
        // A candidate has passed the terms that a table decides.
        bool decided = node->kind == QN_NODE_WITH && !qn_info_is_outside_tables(node->info);
        if (!decided && qn_filter_table(node, first->table) != QN_EVERY_ROW) {
            narrow_by(node, first, masks, count);
        }
    }
}

uint64_t qn_filter_blocks(const qn_node *node, const qn_rows *group, uint64_t care) {
    return qn_node_is_group(node) ? test_group(node, group, care, qn_filter_blocks)
                                  : test_leaf_blocks(node, group, care);
}

bool qn_filter_entity(const qn_node *node, const qn_store *store, qn_entity entity,
                      uint32_t since) {
    const qn_record_ *record = qn_record_of(store, entity);
    qn_rows block = {store, store->tables.items[record->table], record->row / QN_BLOCK * QN_BLOCK,
                     since};
    return qn_filter_rows(node, &block, UINT64_C(1) << record->row % QN_BLOCK) != 0;
}

// QN_NO_INDEX if the entity lacks the component. Otherwise its row among the values, or zero if
// only presence matters.
QN_INLINE uint32_t position_of(qn_splitter splitter, qn_entity entity) {
    const qn_info *info = splitter.info;
    if (info->sparse == NULL) {
        return qn_links_first(info->links, entity, QN_TARGETS) != 0 ? 0 : QN_NO_INDEX;
    }
    uint32_t row = qn_sparse_row(info->sparse, entity);
    return row == QN_NO_INDEX || splitter.contiguous ? row : 0;
}

uint64_t qn_filter_cuts(const qn_program *program, const qn_rows *block, uint64_t rows) {
    const qn_entity *entities = block->table->entities + block->first;
    uint64_t cuts = 0;
    for (uint32_t i = 0; i < program->splitters.count; i++) {
        qn_splitter splitter = program->splitters.items[i];

        // A row continues the batch if its value is where the row before it leads one to expect.
        uint32_t expected = QN_NO_INDEX;
        QN_FOR_BITS(bit, rows) {
            uint32_t position = position_of(splitter, entities[bit]);
            cuts |= (uint64_t)(position != expected) << bit;
            expected = position + (position != QN_NO_INDEX && splitter.contiguous);
        }
    }
    return cuts;
}
