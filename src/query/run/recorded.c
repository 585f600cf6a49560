#include "query/run/recorded.h"

#include "query/match/matcher.h"
#include "world/core/history_hooks.h"

bool qn_recorded_keep_resources(const qn_iter *it) {
    const qn_matcher *m = it->cursor_.matcher;
    for (uint32_t i = 0; i < m->program.accesses.count; i++) {
        const qn_access *access = &m->program.accesses.items[i];
        if (!access->writes || access->where != QN_OF_RESOURCE || access->info->resource == 0) {
            continue;
        }
        if (!qn_history_keep_value(m->core, access->info, access->info->resource)) {
            return false;
        }
    }
    return true;
}

// For `mut *`.
static bool keep_every_component(const qn_matcher *m, qn_entity entity) {
    uint32_t position = 0;
    for (const qn_info *info;
         (info = qn_next_component(&m->core->store, entity, &position)) != NULL;) {
        if (qn_program_all_covers(&m->program, info) &&
            !qn_history_keep_value(m->core, info, entity)) {
            return false;
        }
    }
    return true;
}

static bool keep_match(const qn_matcher *m, qn_entity entity) {
    for (uint32_t i = 0; i < m->program.accesses.count; i++) {
        const qn_access *access = &m->program.accesses.items[i];
        if (!access->writes || access->where != QN_OF_MATCH) {
            continue;
        }
        bool kept = access->info != NULL ? qn_history_keep_value(m->core, access->info, entity)
                                         : keep_every_component(m, entity);
        if (!kept) {
            return false;
        }
    }
    return true;
}

bool qn_recorded_keep_batch(const qn_iter *it) {
    const qn_cursor_ *c = &it->cursor_;
    for (size_t row = 0; row < it->count; row++) {
        bool selected = !c->has_gaps || qn_has_bit(c->selected[row / QN_BLOCK], row % QN_BLOCK);
        if (selected && it->entities[row] != 0 && !keep_match(c->matcher, it->entities[row])) {
            return false;
        }
    }
    return true;
}
