#include "query/join/results.h"

#include "base/bits.h"
#include "query/join/shortcut.h"

enum {
    ENTITIES_A_LINE = 8, // of the cache
    FIRST_BATCH = 8      // batches grow from this, so a run that is left early has done little
};

static qn_status report_failure(const qn_matcher *m, const qn_world *world, qn_status failure) {
    if (failure == QN_ERROR_MEMORY) {
        return qn_fail_memory(world);
    }
    return qn_fail(world, failure, "during a run of \"%s\", its space was dropped or replaced",
                   m->text);
}

// Null on a failure, which it reports.
static qn_workspace *take_workspace(qn_matcher *m, const qn_world *world, const void *iterator) {
    qn_workspace *workspace = qn_workspace_take(m->workspaces, m->program.join, world, iterator);
    if (workspace == NULL) {
        qn_report_memory(world);
        return NULL;
    }
    workspace->run.since = m->seen;
    return workspace;
}

// The workspace goes through the candidates with a copy of the cursor, which leaves the iterator's
// own with no rows for inlined calls to hand out.
static qn_workspace *begin_run(const qn_cursor_ *c, const qn_world *world) {
    qn_workspace *workspace = take_workspace(c->matcher, world, c);
    if (workspace == NULL) {
        return NULL;
    }
    if (!qn_shortcuts_try(c->matcher, workspace)) {
        qn_workspace_give_back(c->matcher->workspaces, workspace, workspace->ticket);
        qn_report_memory(world);
        return NULL;
    }
    workspace->progress = (qn_join_progress){.candidates = *c, .most_rows = FIRST_BATCH};
    return workspace;
}

static bool next_stretch(qn_join_progress *progress) {
    uint32_t count = progress->is_over ? 0 : qn_spans_next(&progress->candidates, true);
    progress->is_over = count == 0;
    progress->row = progress->candidates.row;
    progress->end = progress->row + count;
    progress->block_end = progress->row;
    return count > 0;
}

QN_INLINE void prefetch_block(const qn_table *table, uint32_t first) {
    const uint32_t end = QN_MIN(first + QN_BLOCK, table->count);
    for (uint32_t row = first; row < end; row += ENTITIES_A_LINE) {
        QN_PREFETCH(&table->entities[row]);
    }
}

// Runs blocks of the stretch until one has results.
static bool next_block(qn_workspace *workspace) {
    qn_join_progress *progress = &workspace->progress;
    while (progress->passed == 0 && progress->block_end < progress->end) {
        uint32_t count = QN_MIN(progress->end - progress->block_end, (uint32_t)QN_BLOCK);
        progress->block_row = progress->block_end;
        progress->block_end += count;
        memcpy(workspace->block.entities[QN_THIS],
               progress->candidates.table->entities + progress->block_row,
               count * sizeof(qn_entity));
        workspace->run.blocks_run += count == QN_BLOCK;
        prefetch_block(progress->candidates.table, progress->block_end + QN_BLOCK);
        progress->passed = qn_block_run(&workspace->run, workspace->run.join->plan,
                                        &workspace->block, qn_bit_range(0, count));
    }
    return progress->passed != 0;
}

QN_INLINE bool next_in_blocks(qn_workspace *workspace) {
    qn_join_progress *progress = &workspace->progress;
    if (progress->passed == 0 && !next_block(workspace)) {
        return false;
    }
    uint32_t place = qn_lowest_bit(progress->passed);
    progress->passed &= progress->passed - 1;
    progress->row = progress->block_row + place;
    QN_FOR_BITS(variable, workspace->run.join->fetched | qn_variable_bit(QN_THIS)) {
        workspace->run.entities[variable] = workspace->block.entities[variable][place];
    }
    return true;
}

static bool runs_in_blocks(const qn_workspace *workspace) {
    return workspace->run.join->runs_in_blocks && workspace->shortcut == NULL;
}

// Sets the variables to the next result within the stretch, whose row is then `progress.row`.
QN_INLINE bool next_in_stretch(qn_workspace *workspace) {
    qn_execution *run = &workspace->run;
    qn_join_progress *progress = &workspace->progress;
    const qn_operator *plan = run->join->plan;
    if (runs_in_blocks(workspace)) {
        return next_in_blocks(workspace);
    }
    if (progress->resumes) {
        if (run->join->fetched != 0 && qn_operator_step(run, plan, true)) {
            return true;
        }
        progress->resumes = false;
        progress->row++;
    }
    const qn_table *table = progress->candidates.table;
    for (; progress->row < progress->end; progress->row++) {
        if (workspace->shortcut != NULL) {
            progress->row = qn_shortcut_next_row(workspace, table, progress->row, progress->end);
        }
        if (progress->row == progress->end || QN_UNLIKELY(run->failure != QN_OK)) {
            return false;
        }
        run->entities[QN_THIS] = table->entities[progress->row];
        if (qn_operator_step(run, plan, false)) {
            progress->resumes = true;
            return true;
        }
    }
    return false;
}

static bool next_result(qn_workspace *workspace) {
    while (!next_in_stretch(workspace)) {
        if (workspace->run.failure != QN_OK || !next_stretch(&workspace->progress)) {
            return false;
        }
    }
    return true;
}

static void keep_result(const qn_matcher *m, qn_workspace *workspace, uint32_t row) {
    const qn_entity *entities = workspace->run.entities;
    workspace->matches[row] = entities[QN_THIS];
    for (uint32_t i = 0; i < m->program.binding_count; i++) {
        const qn_binding *binding = &m->program.bindings[i];
        if (binding->variable != QN_THIS) {
            workspace->columns[binding->target].entities[row] = entities[binding->variable];
        }
    }
}

static void copy_picked(qn_entity *to, const qn_entity *from, uint64_t picked) {
    QN_FOR_BITS(bit, picked) {
        *to++ = from[bit];
    }
}

// Makes what is left of the block the batch's rows from `row` on, and returns their number.
static uint32_t keep_block(const qn_matcher *m, qn_workspace *workspace, uint32_t row) {
    const qn_join_block *block = &workspace->block;
    const uint64_t passed = workspace->progress.passed;
    workspace->progress.passed = 0;
    copy_picked(workspace->matches + row, block->entities[QN_THIS], passed);
    for (uint32_t i = 0; i < m->program.binding_count; i++) {
        const qn_binding *binding = &m->program.bindings[i];
        if (binding->variable != QN_THIS) {
            copy_picked(workspace->columns[binding->target].entities + row,
                        block->entities[binding->variable], passed);
        }
    }
    return qn_bit_count(passed);
}

// Gives the first `count` rows of each column the values of their entities.
static void find_values(const qn_matcher *m, qn_workspace *workspace, uint32_t count) {
    for (uint32_t i = 0; i < m->program.binding_count; i++) {
        const qn_binding *binding = &m->program.bindings[i];
        if (binding->variable == QN_THIS || m->syntax.fetches[i].kind == QN_FETCH_ENTITY) {
            continue;
        }
        qn_join_column *column = &workspace->columns[binding->target];
        for (uint32_t row = 0; row < count; row++) {
            column->values[row] = qn_joined_value(&m->core->store, binding, column->entities[row]);
        }
    }
}

// Whether there is a next result, and it can be the batch's next row.
static bool extends_batch(qn_workspace *workspace, uint32_t row) {
    qn_join_progress *progress = &workspace->progress;
    if (!workspace->run.join->batches_by_row) {
        return next_result(workspace);
    }
    if (!next_in_stretch(workspace)) {
        return false;
    }
    progress->holds_result = progress->row != row;
    return !progress->holds_result;
}

// Moves the cursor to the row of the next result, which the variables then hold.
static bool begin_batch(qn_cursor_ *c, qn_workspace *workspace) {
    qn_join_progress *progress = &workspace->progress;
    if (!progress->holds_result && !next_result(workspace)) {
        return false;
    }
    progress->holds_result = false;
    c->table = progress->candidates.table;
    c->place = c->table->number;
    c->row = progress->row;
    c->target_base = progress->candidates.target_base;
    return true;
}

// Takes in the results of as many matches of one stretch as there is room for.
static bool collect_rounds(qn_cursor_ *c, qn_workspace *workspace) {
    qn_join_progress *progress = &workspace->progress;
    if (!begin_batch(c, workspace)) {
        return false;
    }
    do {
        const uint32_t row = progress->row - c->row;
        if (!qn_rounds_have_room(workspace->rounds, row)) {
            progress->holds_result = true;
            break;
        }
        qn_rounds_add(workspace->rounds, &c->matcher->program, row, workspace->run.entities);
    } while (next_in_stretch(workspace));
    return true;
}

static void fill_round(qn_iter *it, qn_workspace *workspace) {
    qn_cursor_ *c = &it->cursor_;
    const qn_matcher *m = c->matcher;
    it->count = 0;
    if (workspace->rounds->match_count == 0 && !collect_rounds(c, workspace)) {
        return;
    }
    const uint32_t matches = workspace->rounds->match_count;
    it->count = qn_rounds_deal(workspace->rounds, &m->core->store, &m->program, workspace->columns,
                               c->selected);
    it->entities = c->table->entities + c->row;
    c->has_gaps = matches < it->count;
}

static uint32_t fill_batch(qn_cursor_ *c, qn_workspace *workspace) {
    qn_join_progress *progress = &workspace->progress;
    if (!begin_batch(c, workspace)) {
        return 0;
    }
    const bool takes_blocks = runs_in_blocks(workspace) && !workspace->run.join->batches_by_row;
    uint32_t count = 0;
    do {
        keep_result(c->matcher, workspace, count++);
        if (takes_blocks && count + qn_bit_count(progress->passed) <= progress->most_rows) {
            count += keep_block(c->matcher, workspace, count);
        }
    } while (count < progress->most_rows && extends_batch(workspace, c->row + count));
    find_values(c->matcher, workspace, count);
    progress->most_rows = QN_MIN(2 * progress->most_rows, (uint32_t)QN_JOIN_BATCH);
    return count;
}

static bool has_its_workspace(const qn_cursor_ *c) {
    if (QN_LIKELY(c->workspace->ticket == c->ticket)) {
        return true;
    }
    qn_fail(
        &c->world, QN_ERROR_STATE,
        "this run of \"%s\" is over: the world's structure was changed, or more than %d runs of "
        "the join were open at once",
        c->matcher->text, QN_MAX_OPEN_JOINS);
    return false;
}

bool qn_join_begin_rounds(qn_cursor_ *c) {
    assert(c->workspace == NULL);
    qn_workspace *workspace = begin_run(c, &c->world);
    if (workspace == NULL) {
        return false;
    }
    c->workspace = workspace;
    c->ticket = workspace->ticket;
    if (workspace->rounds == NULL) {
        workspace->rounds =
            qn_rounds_create(qn_heap_of(&c->world), c->matcher->workspaces->column_count);
    }
    if (workspace->rounds == NULL) {
        qn_report_memory(&c->world);
        return false;
    }
    workspace->rounds->result_count = 0;
    workspace->rounds->match_count = 0;
    workspace->progress.in_rounds = true;
    return true;
}

bool qn_join_next(qn_iter *it) {
    qn_cursor_ *c = &it->cursor_;
    if (c->workspace == NULL) {
        c->workspace = begin_run(c, &c->world);
        c->ticket = c->workspace != NULL ? c->workspace->ticket : 0;
    }
    if (c->workspace == NULL || !has_its_workspace(c)) {
        it->status = qn_failure(&c->world);
        return false;
    }
    qn_workspace *workspace = c->workspace;
    workspace->iterator = c;
    // Ticks may have been renumbered.
    workspace->run.since = c->since;
    workspace->progress.candidates.since = c->since;
    if (workspace->progress.in_rounds) {
        fill_round(it, workspace);
    } else {
        it->count = fill_batch(c, workspace);
        it->entities = workspace->matches;
    }
    if (workspace->run.failure != QN_OK) {
        it->status = report_failure(c->matcher, &c->world, workspace->run.failure);
        return false;
    }
    return it->count > 0;
}

size_t qn_join_count(const qn_cursor_ *c, const qn_world *world) {
    qn_workspace *workspace = begin_run(c, world);
    if (workspace == NULL) {
        return 0;
    }
    size_t count = 0;
    while (next_result(workspace)) {
        count++;
    }
    qn_status failure = workspace->run.failure;
    qn_workspace_give_back(c->matcher->workspaces, workspace, workspace->ticket);
    if (failure != QN_OK) {
        report_failure(c->matcher, world, failure);
        return 0;
    }
    return count;
}

qn_match qn_join_match(qn_matcher *m, const qn_world *world, qn_entity entity, qn_cursor_ *c) {
    qn_workspace *workspace = take_workspace(m, world, c);
    if (workspace == NULL) {
        return QN_MATCH_FAILED;
    }
    qn_execution *run = &workspace->run;
    run->entities[QN_THIS] = entity;
    bool holds = qn_operator_step(run, run->join->plan, false);
    qn_status failure = run->failure;
    if (holds && failure == QN_OK && c != NULL && run->join->fetched != 0) {
        keep_result(m, workspace, 0);
        find_values(m, workspace, 1);
        c->workspace = workspace;
        c->ticket = workspace->ticket;
        return QN_MATCH_YES;
    }
    qn_workspace_give_back(m->workspaces, workspace, workspace->ticket);
    if (failure != QN_OK) {
        report_failure(m, world, failure);
        return QN_MATCH_FAILED;
    }
    return holds ? QN_MATCH_YES : QN_MATCH_NO;
}

const qn_join_column *qn_join_column_of(const qn_cursor_ *c, const qn_binding *binding) {
    assert(binding->variable != QN_THIS && c->workspace != NULL);
    return has_its_workspace(c) ? &c->workspace->columns[binding->target] : NULL;
}

void qn_join_end(qn_cursor_ *c) {
    qn_workspace_give_back(c->matcher->workspaces, c->workspace, c->ticket);
    c->workspace = NULL;
}
