#include "query/join/prepare.h"

#include "index/value/index.h"
#include "query/join/operator.h"
#include "query/join/workspace.h"
#include "query/match/shortlist/areas.h"
#include "type/scalar.h"

enum {
    LEAST_COPIED_SLOTS = 8192 // the links of fewer stay in the cache anyway
};

static bool refresh_space(const qn_matcher *m, qn_goal *goal, const qn_world *world) {
    goal->space =
        qn_area_find_space(m->core, goal->info, goal->clause, m->source.text, qn_error_of(world));
    if (goal->space == NULL) {
        qn_report(world);
        return false;
    }
    if (!qn_space_update(goal->space)) {
        qn_report_memory(world);
        return false;
    }
    return true;
}

static bool is_integer(const qn_type *type) {
    return type->kind >= QN_KIND_I8 && type->kind <= QN_KIND_U64;
}

// An index takes values that suit its field, and a number of another type may not.
static bool suits_index(const qn_goal_value *sought, const qn_goal_value *known) {
    if (sought->inherited_by != NULL || sought->field.hops != NULL) {
        return false;
    }
    const qn_type *type = sought->field.type;
    return known->info == NULL || type->kind == known->field.type->kind ||
           (is_integer(type) && is_integer(known->field.type));
}

static bool refresh_index(const qn_matcher *m, const qn_info *info, const qn_field_path *field,
                          bool ordered, qn_index **result) {
    qn_index *index = qn_index_at(m->core, info, field->offset);
    bool updated = index == NULL || qn_index_update(index, ordered);
    *result = updated ? index : NULL;
    return updated;
}

static bool refresh_lookup(const qn_matcher *m, const qn_operator *op) {
    qn_goal *goal = (qn_goal *)op->goal;
    const qn_goal_value *sought = op->backwards ? &goal->left : &goal->right;
    const qn_goal_value *known = op->backwards ? &goal->right : &goal->left;
    return !suits_index(sought, known) ||
           refresh_index(m, sought->info, &sought->field, goal->clause->compare != QN_COMPARE_EQUAL,
                         &goal->indexes[!op->backwards]);
}

static bool refresh_scanned(const qn_matcher *m, const qn_operator *filter) {
    qn_goal *goal = (qn_goal *)filter->goal;
    const qn_node *term = goal != NULL ? qn_goal_equality(goal) : NULL;
    return term == NULL || refresh_index(m, term->info, &term->field, false, &goal->indexes[0]);
}

static bool refresh_indexes(const qn_matcher *m, const qn_operator *op) {
    if (op->kind == QN_OPERATOR_LOOKUP) {
        return refresh_lookup(m, op);
    }
    for (const qn_operator *child = op->first; child != NULL; child = child->next) {
        bool refreshed =
            op->kind == QN_OPERATOR_SCAN ? refresh_scanned(m, child) : refresh_indexes(m, child);
        if (!refreshed) {
            return false;
        }
    }
    return true;
}

// Returns the number of copies in use, which was `used` before this operator.
static uint32_t refresh_copies(const qn_matcher *m, const qn_operator *op, uint32_t used,
                               bool may_start) {
    if (op->kind == QN_OPERATOR_FOLLOW && op->from == QN_THIS && used < QN_TARGET_COPIES) {
        qn_target_copy_update(&m->workspaces->copies[used++], &m->core->store, op->goal->info,
                              may_start);
    }
    for (const qn_operator *child = op->first; child != NULL; child = child->next) {
        used = refresh_copies(m, child, used, may_start);
    }
    return used;
}

// Making a copy costs a look at every slot, so runs must have done about as much work first.
static void refresh_all_copies(const qn_matcher *m) {
    const uint32_t slots = m->core->store.index.record_count;
    const bool earned =
        slots >= LEAST_COPIED_SLOTS && m->workspaces->blocks_run >= slots / 2 / QN_BLOCK;
    if (earned) {
        m->workspaces->blocks_run = 0;
    }
    refresh_copies(m, m->program.join->plan, 0, earned);
}

bool qn_join_refresh(const qn_matcher *m, const qn_world *world) {
    const qn_join *join = m->program.join;
    for (qn_goal *goal = join->dynamic; goal != NULL; goal = goal->next_dynamic) {
        if (goal->kind == QN_GOAL_NEAR && !refresh_space(m, goal, world)) {
            return false;
        }
    }
    if (join->runs_in_blocks) {
        refresh_all_copies(m);
    }
    bool refreshed = refresh_indexes(m, join->plan);
    for (uint32_t i = 0; i < join->shortcut_count; i++) {
        refreshed &= refresh_indexes(m, join->shortcuts[i]);
    }
    if (!refreshed) {
        qn_report_memory(world);
    }
    return refreshed;
}

static bool resolve_entity(const qn_matcher *m, qn_goal *goal, qn_error *error) {
    const qn_parameter *parameter = &m->parameters[goal->clause->parameter];
    const char *name = m->syntax.parameters.items[goal->clause->parameter];
    qn_scalar value = parameter->value;
    if (value.kind == QN_SCALAR_INT) {
        value = qn_scalar_entity(value.as.natural);
    }
    if (!parameter->bound) {
        qn_error_set(error, QN_ERROR_STATE, "the parameter $%s has not been given a value", name);
    } else if (qn_scalar_suit(qn_type_primitive(QN_KIND_ENTITY), &value, error) != QN_OK) {
        qn_error_set(error, error->status, "the parameter $%s: %s", name, error->message);
    } else {
        goal->parameter = value.as.entity;
        return true;
    }
    return qn_error_point(error, m->source.text, goal->clause->literal.at);
}

static bool resolve_goal(const qn_matcher *m, qn_goal *goal, qn_error *error) {
    if (goal->kind == QN_GOAL_NEAR) {
        return qn_area_read_numbers(m, goal->clause, &goal->extent, error);
    }
    return goal->right.kind != QN_VALUE_PARAMETER || resolve_entity(m, goal, error);
}

bool qn_join_resolve(qn_matcher *m, const qn_world *world) {
    for (qn_goal *goal = m->program.join->dynamic; goal != NULL; goal = goal->next_dynamic) {
        if (!resolve_goal(m, goal, qn_error_of(world))) {
            qn_report(world);
            return false;
        }
    }
    m->workspaces->round++;
    return true;
}
