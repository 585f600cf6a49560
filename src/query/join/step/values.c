#include "query/join/step/values.h"

#include "query/match/compare.h"
#include "query/match/order/targets.h"
#include "type/scalar.h"

bool qn_step_filter(qn_execution *run, const qn_operator *op, bool again) {
    return !again &&
           qn_operator_passes(run, qn_state_of(run, op), op->filter, run->entities[op->to]);
}

static const void *find_component(const qn_store *store, const qn_goal_value *side,
                                  qn_entity entity) {
    if (side->kind == QN_VALUE_RESOURCE) {
        return qn_cell_value(qn_resource_cell(store, side->info));
    }
    if (side->inherited_by == NULL) {
        return qn_value_of(store, side->info, entity);
    }
    const qn_binding binding = {.info = (qn_info *)side->info,
                                .relation = (qn_info *)side->inherited_by,
                                .off = side->off,
                                .inherited = true};
    return qn_target_value(store, &binding, true, entity);
}

static bool read_field(const qn_goal_value *side, const void *component, qn_scalar *result) {
    const void *field = component != NULL ? qn_field_in(&side->field, component) : NULL;
    if (field != NULL) {
        *result = qn_scalar_load(side->field.type, field);
    }
    return field != NULL;
}

bool qn_goal_read(const qn_execution *run, const qn_goal *goal, bool right, qn_scalar *result) {
    const qn_goal_value *side = right ? &goal->right : &goal->left;
    qn_entity entity = run->entities[right ? goal->object : goal->subject];
    if (side->info == NULL) {
        *result = qn_scalar_entity(side->kind == QN_VALUE_PARAMETER ? goal->parameter : entity);
        return true;
    }
    assert(side->info->links == NULL);
    return read_field(side, find_component(&run->core->store, side, entity), result);
}

static bool is_of_links(const qn_goal_value *side) {
    return side->info != NULL && side->info->links != NULL;
}

static bool accepts(const qn_goal *goal, qn_scalar left, qn_scalar right) {
    return qn_compare_accepts(goal->clause->compare, qn_scalar_order(left, right));
}

// On either side, a field of a relation holds if it does for any one link.
static bool holds_for_left(const qn_execution *run, const qn_goal *goal, qn_scalar left) {
    qn_scalar right;
    if (!is_of_links(&goal->right)) {
        return qn_goal_read(run, goal, true, &right) && accepts(goal, left, right);
    }
    const qn_links *links = goal->right.info->links;
    QN_FOR_LINKS(link, links, run->entities[goal->object], QN_TARGETS) {
        if (read_field(&goal->right, qn_column_at(&links->data, link), &right) &&
            accepts(goal, left, right)) {
            return true;
        }
    }
    return false;
}

bool qn_step_compare(qn_execution *run, const qn_operator *op, bool again) {
    const qn_goal *goal = op->goal;
    qn_scalar left;
    if (again) {
        return false;
    }
    if (!is_of_links(&goal->left)) {
        return qn_goal_read(run, goal, false, &left) && holds_for_left(run, goal, left);
    }
    const qn_links *links = goal->left.info->links;
    QN_FOR_LINKS(link, links, run->entities[goal->subject], QN_TARGETS) {
        if (read_field(&goal->left, qn_column_at(&links->data, link), &left) &&
            holds_for_left(run, goal, left)) {
            return true;
        }
    }
    return false;
}

// A field or a parameter may hold null, or an entity that has died. No variable stands for those.
bool qn_step_assign(qn_execution *run, const qn_operator *op, bool again) {
    qn_scalar value;
    if (again || !qn_goal_read(run, op->goal, op->backwards, &value) ||
        qn_store_record(&run->core->store, value.as.entity) == NULL) {
        return false;
    }
    run->entities[op->to] = value.as.entity;
    return true;
}
