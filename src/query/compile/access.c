// Whether one entity could pass two filters is a question of satisfiability over which components
// it has. A term about values or changes may go either way for an entity that has the component.
#include "query/compile/access.h"

// How many nodes one search may look at before it gives up and answers "possible".
enum {
    MOST_WORK = 2000000
};

typedef enum truth {
    IS_FALSE,
    IS_TRUE,
    IS_OPEN
} truth;

typedef struct search {
    const qn_node *filters[2];
    bool tables_only; // terms about anything kept outside the tables may go either way
    long work;
    const qn_node *choice; // a leaf that is still open
    bool forced;           // and has to be true
} search;

static truth judge_leaf(const search *s, const qn_node *node) {
    if (!qn_node_needs_presence(node) || (node->negated && node->kind != QN_NODE_WITH) ||
        (s->tables_only && qn_info_is_outsider(node->info))) {
        return IS_TRUE;
    }
    if (node->info->assumed == QN_UNKNOWN) {
        return IS_OPEN;
    }
    return (node->info->assumed == QN_PRESENT) != node->negated ? IS_TRUE : IS_FALSE;
}

// If the node is open, also chooses a leaf in it, and a forced one if there is any.
static truth judge(search *s, const qn_node *node) {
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
        truth result = judge(s, child);
        if (result == (all ? IS_FALSE : IS_TRUE)) {
            return result;
        }
        if (result == IS_OPEN && (choice == NULL || (all && s->forced && !forced))) {
            choice = s->choice;
            forced = s->forced;
        } else if (result == IS_OPEN && !all) {
            forced = false;
        }
    }
    s->choice = choice;
    s->forced = forced;
    return choice != NULL ? IS_OPEN : all ? IS_TRUE : IS_FALSE;
}

static bool solve(search *s) {
    const qn_node *choice = NULL;
    bool forced = false;
    for (int i = 0; i < 2; i++) {
        truth result = s->filters[i] == NULL ? IS_TRUE : judge(s, s->filters[i]);
        if (result == IS_FALSE) {
            return false;
        }
        if (result == IS_OPEN && !forced) {
            choice = s->choice;
            forced = s->forced;
        }
    }
    if (choice == NULL || s->work > MOST_WORK) {
        return true;
    }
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
    return solve(&(search){.filters = {program->filter}});
}

// One query's access to one component.
typedef struct side {
    const qn_program *program;
    const qn_access *access;
} side;

static bool could_meet(qn_core *core, side a, side b, bool tables_only) {
    search s = {.tables_only = tables_only};
    qn_node nodes[2][3];
    const side sides[2] = {a, b};
    for (int i = 0; i < 2; i++) {
        const qn_access *access = sides[i].access;
        nodes[i][0] = (qn_node){.kind = QN_NODE_ALL, .first = &nodes[i][1]};
        nodes[i][1] = (qn_node){
            .kind = QN_NODE_WITH, .info = core->built_in.is_resource, .next = &nodes[i][2]};
        nodes[i][2] = (qn_node){.kind = QN_NODE_WITH, .info = access->info};
        s.filters[i] = access->where == QN_OF_MATCH      ? sides[i].program->filter
                       : access->where == QN_OF_RESOURCE ? nodes[i]
                                                         : NULL;
    }
    return solve(&s);
}

static bool takes_in(side s, const qn_info *info) {
    return s.access->info != NULL ? s.access->info == info : qn_program_all_covers(s.program, info);
}

// The component that both reach and one writes, by name, or null.
static const char *contested(side a, side b) {
    const qn_info *info = a.access->info != NULL ? a.access->info : b.access->info;
    if (!a.access->writes && !b.access->writes) {
        return NULL;
    }
    if (info == NULL) {
        return "*";
    }
    return takes_in(a, info) && takes_in(b, info) ? info->name : NULL;
}

typedef bool clash_test(qn_core *core, side a, side b);

static const char *find_clash(qn_core *core, const qn_program *a, const qn_program *b,
                              clash_test *clashes) {
    for (uint32_t i = 0; i < a->accesses.count; i++) {
        for (uint32_t j = 0; j < b->accesses.count; j++) {
            side x = {a, &a->accesses.items[i]};
            side y = {b, &b->accesses.items[j]};
            const char *name = contested(x, y);
            if (name != NULL && clashes(core, x, y)) {
                return name;
            }
        }
    }
    return NULL;
}

static bool share_entity(qn_core *core, side a, side b) {
    return could_meet(core, a, b, false);
}

const char *qn_programs_conflict(qn_core *core, const qn_program *a, const qn_program *b) {
    return find_clash(core, a, b, share_entity);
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
static bool share_storage(qn_core *core, side a, side b) {
    const qn_info *info = a.access->info != NULL ? a.access->info : b.access->info;
    if (info == NULL) {
        return true;
    }
    bool stamped = info->watchers[QN_TRACK_CHANGED] > 0;
    bool compared = compares(a.program->filter, info) || compares(b.program->filter, info);
    return (stamped && qn_info_is_outsider(info)) ||
           ((stamped || compared) && could_meet(core, a, b, true));
}

const char *qn_programs_interfere(qn_core *core, const qn_program *a, const qn_program *b) {
    return find_clash(core, a, b, share_storage);
}

static bool share_resource(qn_core *core, side a, side b) {
    return a.access->where == QN_OF_RESOURCE && b.access->where != QN_OF_RESOURCE &&
           share_entity(core, a, b);
}

const char *qn_program_aliases_resource(qn_core *core, const qn_program *program) {
    return find_clash(core, program, program, share_resource);
}

bool qn_program_writes_own(const qn_program *program, const qn_info *info) {
    for (uint32_t i = 0; i < program->accesses.count; i++) {
        side s = {program, &program->accesses.items[i]};
        if (s.access->writes && s.access->where == QN_OF_MATCH && takes_in(s, info)) {
            return true;
        }
    }
    return false;
}

static bool could_match(const qn_node *node, qn_entity entity, const qn_record_ *record) {
    if (!qn_node_is_group(node)) {
        return !qn_node_needs_presence(node) || (node->negated && node->kind != QN_NODE_WITH) ||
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
        if (access->writes < writes || !takes_in((side){program, access}, info)) {
            continue;
        }
        if (access->where == QN_OF_ANYONE ||
            (access->where == QN_OF_RESOURCE
                 ? info->resource == entity
                 : could_match(program->filter, entity, qn_record_of(&core->store, entity)))) {
            return true;
        }
    }
    return false;
}
