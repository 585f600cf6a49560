#include "schedule/run/searches.h"

#include "index/space/space.h"
#include "index/value/index.h"

// What lacks its field is left as it is, and a search of it says so.
static bool update_searched(qn_core *core, const qn_info *info) {
    qn_space *space = qn_space_of(core, info);
    qn_error ignored;
    if (space != NULL && qn_space_has_fields(space, &ignored) && !qn_space_update(space)) {
        return false;
    }
    for (uint32_t i = 0; i < core->indexing.indexes.count; i++) {
        qn_index *index = core->indexing.indexes.items[i];
        if (index->follower.info == info && qn_index_has_field(index) &&
            !qn_index_update(index, false)) {
            return false;
        }
    }
    return true;
}

bool qn_system_update_searches(qn_core *core, const qn_system *system) {
    for (uint32_t i = 0; i < system->searched.count; i++) {
        if (!update_searched(core, system->searched.items[i])) {
            return false;
        }
    }
    return true;
}

// Whether any query of the system reads or writes the component, or with `writes` writes it.
static bool touches(const qn_system *system, const qn_info *info, bool writes) {
    QN_FOR_BITS(i, system->used_matchers) {
        const qn_program *program = &system->matchers[i]->program;
        for (uint32_t j = 0; j < program->accesses.count; j++) {
            const qn_access *access = &program->accesses.items[j];
            bool covers =
                access->info == NULL ? qn_program_all_covers(program, info) : access->info == info;
            if (covers && (access->writes || !writes)) {
                return true;
            }
        }
    }
    return false;
}

// A search reads the component of every entity. And if the searcher writes it too, a reader that
// began meanwhile could bring those writes into what is searched.
static bool disturbs_search(const qn_system *searcher, const qn_info *info,
                            const qn_system *other) {
    return touches(other, info, !touches(searcher, info, true));
}

const char *qn_search_conflict(const qn_system *a, const qn_system *b) {
    for (uint32_t i = 0; i < a->searched.count; i++) {
        if (disturbs_search(a, a->searched.items[i], b)) {
            return a->searched.items[i]->name;
        }
    }
    QN_FOR_BITS(i, a->used_matchers) {
        const qn_node *node = a->matchers[i]->program.dynamic;
        for (; node != NULL; node = node->next_dynamic) {
            if (node->area != NULL && disturbs_search(a, node->info, b)) {
                return node->info->name;
            }
        }
    }
    return NULL;
}
