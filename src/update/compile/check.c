#include "update/compile/check.h"

#include "update/compile/find_staged.h"
#include "update/compile/find_sums.h"
#include "update/compile/types.h"

typedef struct update_checker {
    qn_update *update;
    const qn_matcher *matcher;
    qn_scanner s;
} update_checker;

#define refuse(c, at, ...) qn_scan_fail_at(&(c)->s, at, QN_ERROR_INVALID, __VA_ARGS__)

static bool check_writable(update_checker *c, const qn_update_step *step) {
    const qn_reference *reference = &step->reference;
    if (reference->holder == QN_HOLDER_ENTITY) {
        return refuse(c, step->at,
                      "Entity is the match itself: it has no fields, and cannot be set");
    }
    if (reference->holder == QN_HOLDER_VARIABLE) {
        return refuse(c, step->at, "cannot write to @%s: what a variable leads to can only be read",
                      reference->variable);
    }
    const qn_fetch *fetch = reference->fetch;
    const char *name = reference->name.text != NULL ? reference->name.text : fetch->name;
    if (fetch->relation_name != NULL) {
        return refuse(c, step->at, "cannot write %s: what a link leads to can only be read", name);
    }
    if (!fetch->mut) {
        return refuse(c, step->at, "cannot write %s unless the query fetches `mut %s%s`", name,
                      fetch->resource ? "res " : "", name);
    }
    return true;
}

// The first variable that the query fetches, with which it has a row for each result; or null.
static const char *fetched_variable(const qn_syntax *syntax) {
    for (uint32_t i = 0; i < syntax->fetch_count; i++) {
        if (syntax->fetches[i].variable != NULL) {
            return syntax->fetches[i].variable;
        }
    }
    return NULL;
}

static bool check_link(update_checker *c, qn_assignment *assignment, qn_update_step *step) {
    const qn_reference *reference = &step->reference;
    const qn_info *info = reference->info;
    if (reference->holder != QN_HOLDER_MATCH || reference->fetch->kind == QN_FETCH_ALL) {
        return refuse(c, step->at,
                      "%s is a relation, which the query must fetch by that name alone",
                      info->name);
    }
    if (step->link_variable != NULL) {
        qn_reference target = {.variable = step->link_variable};
        bool bound = qn_reference_bind(&c->s, c->matcher, &target, step->at);
        step->link_fetch = target.fetch;
        return bound;
    }
    if (!info->about.is.many) {
        return true;
    }
    // Going through all links for each pair is hardly ever what is meant.
    const char *variable = fetched_variable(&c->matcher->syntax);
    if (variable != NULL) {
        return refuse(c, step->at, "in a join, say which link is meant, as in %s[@%s]%s",
                      info->name, variable, reference->path.text);
    }
    if (assignment->each_link != NULL && assignment->each_link != info) {
        return refuse(c, step->at,
                      "an assignment can go through the links of only one relation with many "
                      "targets, and this has %s already",
                      assignment->each_link->name);
    }
    assignment->each_link = info;
    return true;
}

static bool check_reference(update_checker *c, qn_assignment *assignment, qn_update_step *step,
                            bool writes) {
    qn_reference *reference = &step->reference;
    if (!qn_reference_bind(&c->s, c->matcher, reference, step->at)) {
        return false;
    }
    if (writes && !check_writable(c, step)) {
        return false;
    }
    bool is_late = reference->info == NULL && reference->field.type == NULL;
    if (step->link_variable != NULL && !is_late && !qn_step_is_of_link(step)) {
        return refuse(c, step->at, "%s is no relation, so it has no link to @%s",
                      reference->name.text, step->link_variable);
    }
    if (reference->info == NULL) {
        return true;
    }
    if (qn_step_is_of_link(step) && !check_link(c, assignment, step)) {
        return false;
    }
    return qn_field_resolve(&c->s, reference->info->about.type, reference->path, &reference->field);
}

static bool check_assignment(update_checker *c, qn_assignment *assignment) {
    qn_update_step *steps = c->update->steps.items;
    assignment->idle = false;
    assignment->each_link = NULL;
    for (uint32_t i = assignment->target; i < assignment->end; i++) {
        qn_update_step *step = &steps[i];
        if (step->operation != QN_OPERATION_FIELD) {
            continue;
        }
        if (!check_reference(c, assignment, step, i == assignment->target)) {
            return false;
        }
        assignment->idle |= step->reference.field.type == NULL;
    }
    return qn_update_check_types(c->update, assignment, &c->s);
}

static bool is_scattered(const qn_update *update, const qn_assignment *assignment) {
    for (uint32_t i = assignment->target; i < assignment->end; i++) {
        if (qn_step_is_scattered(&update->steps.items[i])) {
            return true;
        }
    }
    return false;
}

bool qn_update_check(qn_update *update, qn_error *error) {
    const qn_store *store = &update->matcher->core->store;
    update_checker c = {
        .update = update,
        .matcher = update->matcher,
        .s = {.text = update->text, .heap = &store->heap, .arena = &update->paths, .error = error}};
    qn_arena_reset(&update->paths);
    update->planned = false;
    for (uint32_t i = 0; i < update->names.count; i++) {
        update->names.items[i].used = false;
    }
    for (uint32_t i = 0; i < update->assignments.count; i++) {
        if (!check_assignment(&c, &update->assignments.items[i])) {
            return false;
        }
    }
    qn_update_find_sums(update);
    qn_update_find_staged(update);
    for (uint32_t i = 0; i < update->assignments.count; i++) {
        update->assignments.items[i].scattered =
            is_scattered(update, &update->assignments.items[i]);
    }
    update->revision = store->infos.revision;
    return true;
}
