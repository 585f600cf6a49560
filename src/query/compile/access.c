// Whether one entity could pass two filters is a question of satisfiability over which components
// it has. A term about values or changes may go either way for an entity that has the component.
#include "query/compile/access.h"

#include "query/compile/truth.h"
#include "world/shard/rules.h"

#include <assert.h>

// How many nodes one search may look at before it gives up and answers "possible".
enum {
    MOST_WORK = 2000000
};

typedef struct match_search {
    const qn_node *filters[2];
    bool tables_only; // terms about anything kept outside the tables may go either way
    long work;
    const qn_node *choice; // a leaf that is still open
    bool forced;           // and has to be true
} match_search;

static qn_truth judge_leaf(const match_search *s, const qn_node *node) {
    // Negation is only on leaves, so taking such a term as true can only make a match possible.
    if (!qn_node_needs_presence(node) || (node->negated && node->kind != QN_NODE_WITH) ||
        (s->tables_only && qn_info_is_outside_tables(node->info))) {
        return QN_IS_TRUE;
    }
    if (node->info->assumed == QN_UNKNOWN) {
        return QN_IS_OPEN;
    }
    return (node->info->assumed == QN_PRESENT) != node->negated ? QN_IS_TRUE : QN_IS_FALSE;
}

// If the node is open, also chooses a leaf in it, and a forced one if there is any.
static qn_truth judge(match_search *s, const qn_node *node) {
    s->work++;
    if (!qn_node_is_group(node)) {
        s->choice = node;
        s->forced = true;
        return judge_leaf(s, node);
    }
    bool all = node->kind == QN_NODE_ALL;
    const qn_node *choice = NULL;
    bool forced = false;
    for (const qn_node *child = node->first; child != NULL; child = child->next) {
        qn_truth result = judge(s, child);
        if (result == (all ? QN_IS_FALSE : QN_IS_TRUE)) {
            return result;
        }
        if (result != QN_IS_OPEN) {
            continue;
        }
        if (choice == NULL || (all && s->forced && !forced)) {
            choice = s->choice;
            forced = s->forced;
        } else if (!all) {
            // With a second open alternative, the first need not hold.
            forced = false;
        }
    }
    s->choice = choice;
    s->forced = forced;
    if (choice != NULL) {
        return QN_IS_OPEN;
    }
    return all ? QN_IS_TRUE : QN_IS_FALSE;
}

// Backtracking: it assumes that an open leaf holds, and then that it does not. A forced leaf has
// only the first case, so a filter that is all "and" takes no search at all.
static bool solve(match_search *s) {
    const qn_node *choice = NULL;
    bool forced = false;
    for (int i = 0; i < 2; i++) {
        qn_truth result = s->filters[i] == NULL ? QN_IS_TRUE : judge(s, s->filters[i]);
        if (result == QN_IS_FALSE) {
            return false;
        }
        if (result == QN_IS_OPEN && !forced) {
            choice = s->choice;
            forced = s->forced;
        }
    }
    // Giving up reports a conflict that may not be one, which is the safe way to be wrong.
    if (choice == NULL || s->work > MOST_WORK) {
        return true;
    }
    assert(choice->info != NULL && choice->info->assumed == QN_UNKNOWN);
    choice->info->assumed = choice->negated ? QN_ABSENT : QN_PRESENT;
    bool possible = solve(s);
    if (!possible && !forced) {
        choice->info->assumed = choice->negated ? QN_PRESENT : QN_ABSENT;
        possible = solve(s);
    }
    choice->info->assumed = QN_UNKNOWN;
    return possible;
}

bool qn_program_can_match(const qn_program *program) {
    return solve(&(match_search){.filters = {program->filter}});
}

// One query's access to one component.
typedef struct query_access {
    const qn_program *program;
    const qn_access *access;
} query_access;

// What an entity passes if the access can reach it; null if any can be reached, as through a link.
// For a resource the filter is made in `nodes`.
static const qn_node *filter_of_holder(qn_core *core, query_access of, qn_node nodes[3]) {
    switch (of.access->where) {
    case QN_OF_MATCH:
        return of.program->filter;
    case QN_OF_RESOURCE:
        nodes[0] = (qn_node){.kind = QN_NODE_ALL, .first = &nodes[1]};
        nodes[1] =
            (qn_node){.kind = QN_NODE_WITH, .info = core->built_in.is_resource, .next = &nodes[2]};
        nodes[2] = (qn_node){.kind = QN_NODE_WITH, .info = of.access->info};
        return nodes;
    default:
        return NULL;
    }
}

static bool could_meet(qn_core *core, query_access a, query_access b, bool tables_only) {
    qn_node nodes[2][3];
    match_search s = {
        .filters = {filter_of_holder(core, a, nodes[0]), filter_of_holder(core, b, nodes[1])},
        .tables_only = tables_only};
    return solve(&s);
}

static bool takes_in(query_access s, const qn_info *info) {
    return s.access->info != NULL ? s.access->info == info : qn_program_all_covers(s.program, info);
}

// The component that both reach and one writes, by name, or null.
static const char *contested(query_access a, query_access b) {
    const qn_info *info = a.access->info != NULL ? a.access->info : b.access->info;
    if (!a.access->writes && !b.access->writes) {
        return NULL;
    }
    if (info == NULL) {
        return "*";
    }
    return takes_in(a, info) && takes_in(b, info) ? info->name : NULL;
}

typedef bool conflict_test(qn_core *core, query_access a, query_access b);

static const char *find_conflict(qn_core *core, const qn_program *a, const qn_program *b,
                                 conflict_test *conflicts) {
    for (uint32_t i = 0; i < a->accesses.count; i++) {
        for (uint32_t j = 0; j < b->accesses.count; j++) {
            query_access x = {a, &a->accesses.items[i]};
            query_access y = {b, &b->accesses.items[j]};
            const char *name = contested(x, y);
            if (name != NULL && conflicts(core, x, y)) {
                return name;
            }
        }
    }
    return NULL;
}

static bool share_entity(qn_core *core, query_access a, query_access b) {
    return could_meet(core, a, b, false);
}

const char *qn_programs_conflict(qn_core *core, const qn_program *a, const qn_program *b) {
    return find_conflict(core, a, b, share_entity);
}

static bool compares(const qn_node *node, const qn_info *info) {
    for (const qn_node *child = node->first; child != NULL; child = child->next) {
        if (compares(child, info)) {
            return true;
        }
    }
    return node->kind == QN_NODE_COMPARE && node->info == info;
}

// A filter reads the values and stamps of rows that a term outside the tables then rules out.
static bool share_storage(qn_core *core, query_access a, query_access b) {
    const qn_info *info = a.access->info != NULL ? a.access->info : b.access->info;
    if (info == NULL) {
        return true;
    }
    bool stamped = info->watchers[QN_TRACK_CHANGED] > 0;
    bool compared = compares(a.program->filter, info) || compares(b.program->filter, info);
    // Outside the tables, any two entities may have their stamps in one block.
    return (stamped && qn_info_is_outside_tables(info)) ||
           ((stamped || compared) && could_meet(core, a, b, true));
}

const char *qn_programs_interfere(qn_core *core, const qn_program *a, const qn_program *b) {
    return find_conflict(core, a, b, share_storage);
}

static bool share_resource(qn_core *core, query_access a, query_access b) {
    return a.access->where == QN_OF_RESOURCE && b.access->where != QN_OF_RESOURCE &&
           share_entity(core, a, b);
}

const char *qn_program_aliases_resource(qn_core *core, const qn_program *program) {
    return find_conflict(core, program, program, share_resource);
}

bool qn_program_writes_own(const qn_program *program, const qn_info *info) {
    for (uint32_t i = 0; i < program->accesses.count; i++) {
        query_access s = {program, &program->accesses.items[i]};
        if (s.access->writes && s.access->where == QN_OF_MATCH && takes_in(s, info)) {
            return true;
        }
    }
    return false;
}

// Goes by the entity's components alone, since its values may have changed since it matched.
static bool could_match(const qn_node *node, qn_entity entity, const qn_record_ *record) {
    if (!qn_node_is_group(node)) {
        // A query that could match an entity lets its system read that entity's ghost too.
        return !qn_node_needs_presence(node) || (node->negated && node->kind != QN_NODE_WITH) ||
               qn_is_ghost_tag(node->info) ||
               qn_entity_has(node->info, entity, record) != node->negated;
    }
    bool all = node->kind == QN_NODE_ALL;
    for (const qn_node *child = node->first; child != NULL; child = child->next) {
        if (could_match(child, entity, record) != all) {
            return !all;
        }
    }
    return all;
}

bool qn_program_permits(const qn_core *core, const qn_program *program, qn_entity entity,
                        const qn_info *info, bool writes) {
    for (uint32_t i = 0; i < program->accesses.count; i++) {
        const qn_access *access = &program->accesses.items[i];
        if ((writes && !access->writes) || !takes_in((query_access){program, access}, info)) {
            continue;
        }
        if (access->where == QN_OF_ANYONE) {
            return true;
        }
        if (access->where == QN_OF_RESOURCE && info->resource == entity) {
            return true;
        }
        if (access->where == QN_OF_MATCH &&
            could_match(program->filter, entity, qn_record_of(&core->store, entity))) {
            return true;
        }
    }
    return false;
}
