#include "update/check.h"

#include "type/scalar.h"
#include "update/find_sums.h"
#include "world/component/component.h"

typedef struct update_checker {
    qn_update *update;
    const qn_matcher *matcher;
    qn_scanner s;
} update_checker;

#define refuse(c, at, ...) qn_scan_fail_at(&(c)->s, at, QN_ERROR_INVALID, __VA_ARGS__)

static bool is_same_name(const char *a, const char *b) {
    return a == NULL || b == NULL ? a == b : strcmp(a, b) == 0;
}

// How well a fetch answers a reference; zero if it does not. A plain name is the match's own
// component first, then a resource, then one that `*` takes in.
static int suitability(const qn_fetch *fetch, const qn_reference *reference) {
    if (fetch->kind == QN_FETCH_ALL) {
        for (size_t i = 0; i < fetch->count; i++) {
            if (is_same_name(fetch->items[i].name, reference->name.text)) {
                return 0;
            }
        }
        return reference->relation == NULL && !reference->resource ? 1 : 0;
    }
    if (fetch->kind != QN_FETCH_VALUE || !is_same_name(fetch->name, reference->name.text) ||
        !is_same_name(fetch->relation_name, reference->relation) ||
        fetch->ancestor != reference->ancestor || fetch->resource < reference->resource) {
        return 0;
    }
    return fetch->resource ? 2 : 3;
}

static const qn_fetch *find_fetch(const qn_syntax *syntax, const qn_reference *reference) {
    const qn_fetch *found = NULL;
    int best = 0;
    for (uint32_t i = 0; i < syntax->fetch_count; i++) {
        int score = suitability(&syntax->fetches[i], reference);
        if (score > best) {
            found = &syntax->fetches[i];
            best = score;
        }
    }
    return found;
}

static const qn_fetch *only_writable(const qn_syntax *syntax) {
    const qn_fetch *found = NULL;
    size_t count = 0;
    for (uint32_t i = 0; i < syntax->fetch_count; i++) {
        if (syntax->fetches[i].mut) {
            found = &syntax->fetches[i];
            count++;
        }
    }
    return count == 1 && found->kind == QN_FETCH_VALUE ? found : NULL;
}

static bool refuse_unknown(update_checker *c, qn_word name) {
    qn_error_unknown_component(&c->matcher->core->store, c->s.error, name.text, strlen(name.text));
    return qn_error_point(c->s.error, c->s.text, name.at);
}

static bool refuse_unfetched(update_checker *c, const qn_update_step *step) {
    const qn_reference *reference = &step->reference;
    if (reference->name.text == NULL) {
        return refuse(c, step->at,
                      "name the component; it may be left out only if the query has exactly one "
                      "`mut` fetch");
    }
    if (reference->info == NULL && !c->matcher->source.late) {
        return refuse_unknown(c, reference->name);
    }
    const char *relation = "";
    const char *colon = "";
    if (reference->relation != NULL) {
        relation = reference->relation;
        colon = reference->ancestor ? "+:" : ":";
    }
    return refuse(c, step->at, "the query does not fetch %s%s%s%s",
                  reference->resource ? "res " : "", relation, colon, reference->name.text);
}

static bool check_entity(update_checker *c, qn_update_step *step, bool writes) {
    qn_reference *reference = &step->reference;
    reference->holder = QN_HOLDER_ENTITY;
    reference->field.type = qn_type_primitive(QN_KIND_ENTITY);
    return (!writes && reference->path.text[0] == '\0') ||
           refuse(c, step->at, "Entity is the match itself: it has no fields, and cannot be set");
}

static qn_holder holder_of(const qn_fetch *fetch) {
    if (fetch->resource) {
        return QN_HOLDER_RESOURCE;
    }
    return fetch->relation_name != NULL ? QN_HOLDER_TARGET : QN_HOLDER_MATCH;
}

static bool check_reference(update_checker *c, qn_update_step *step, bool writes) {
    const qn_syntax *syntax = &c->matcher->syntax;
    qn_reference *reference = &step->reference;
    const char *name = reference->name.text;
    reference->field = (qn_field_path){0};
    if (is_same_name(name, "Entity") && reference->relation == NULL && !reference->resource) {
        return check_entity(c, step, writes);
    }
    const qn_fetch *fetch = name == NULL ? only_writable(syntax) : find_fetch(syntax, reference);
    if (name == NULL && fetch != NULL) {
        name = fetch->name;
    }
    reference->fetch = fetch;
    reference->info = NULL;
    if (name != NULL) {
        reference->info =
            qn_store_info(&c->matcher->core->store, qn_component_id(name, strlen(name)));
    }
    if (fetch == NULL) {
        return refuse_unfetched(c, step);
    }
    if (writes && fetch->relation_name != NULL) {
        return refuse(c, step->at, "cannot write %s: what a link leads to can only be read", name);
    }
    if (writes && !fetch->mut) {
        return refuse(c, step->at, "cannot write %s unless the query fetches `mut %s%s`", name,
                      fetch->resource ? "res " : "", name);
    }
    reference->holder = holder_of(fetch);
    if (reference->info == NULL) {
        return c->matcher->source.late || refuse_unknown(c, (qn_word){name, reference->name.at});
    }
    if (reference->info->links != NULL) {
        return refuse(c, step->at, "%s is a relation, whose links an update cannot reach", name);
    }
    return qn_field_resolve(&c->s, reference->info->about.type, reference->path, &reference->field);
}

// An entity may also be given as its path, or by a parameter as an integer, as scripts hold it.
static bool stands_for_entity(const qn_update_step *step, qn_scalar value) {
    bool whole = value.kind == QN_SCALAR_INT || value.kind == QN_SCALAR_UINT;
    return value.kind == QN_SCALAR_STRING || (whole && qn_step_is_parameter(step));
}

bool qn_update_accepts(const qn_update *update, const qn_assignment *assignment,
                       const qn_update_step *step, qn_scalar value, qn_error *error) {
    const qn_type *type = update->steps.items[assignment->target].reference.field.type;
    if (type->kind == QN_KIND_ENTITY && stands_for_entity(step, value)) {
        return true;
    }
    uint64_t unused;
    qn_status status = type->kind == QN_KIND_ENUM
                           ? qn_scalar_store(NULL, type, &unused, value, error)
                           : qn_scalar_suit(type, &value, error);
    return status == QN_OK || qn_error_point(error, update->text, step->at);
}

static bool check_field_operand(update_checker *c, const qn_type *wanted,
                                const qn_update_step *step) {
    const qn_type *type = step->reference.field.type;
    bool is_number = qn_kind_is_number(wanted->kind);
    if (is_number ? qn_kind_is_number(type->kind) : qn_type_same_layout(wanted, type)) {
        return true;
    }
    if (wanted->kind == type->kind) {
        return refuse(c, step->at, "this enum has other enumerators than the one that is set");
    }
    return refuse(c, step->at, "expected %s, but this is of the type %s",
                  is_number ? "a number" : qn_type_label(wanted), qn_type_label(type));
}

// A parameter that is spelt as a fetched component is far more often a field that was forgotten.
static bool check_bare_name(update_checker *c, const qn_update_step *step) {
    const char *name = step->literal.value.as.string;
    const qn_fetch *fetch = find_fetch(&c->matcher->syntax, &(qn_reference){.name = {name, 0}});
    return fetch == NULL || fetch->kind == QN_FETCH_ALL ||
           refuse(c, step->at,
                  "this is a whole %s; name one field of it, or write $%s for a "
                  "parameter",
                  name, name);
}

static bool check_value(update_checker *c, const qn_assignment *assignment,
                        const qn_update_step *step) {
    qn_scalar value = step->literal.value;
    if (qn_step_is_parameter(step)) {
        return !step->literal.bare || check_bare_name(c, step);
    }
    return qn_update_accepts(c->update, assignment, step, value, c->s.error);
}

static bool check_types(update_checker *c, const qn_assignment *assignment) {
    const qn_update_step *steps = c->update->steps.items;
    const qn_type *wanted = steps[assignment->target].reference.field.type;
    const qn_update_step *last = &steps[assignment->end - 1];
    if (!qn_kind_is_number(wanted->kind) && !qn_operation_is_operand(last->operation)) {
        return refuse(c, last->at, "a field of the type %s can be set with '=', but not computed",
                      qn_type_label(wanted));
    }
    for (const qn_update_step *step = &steps[assignment->target + 1]; step <= last; step++) {
        if ((step->operation == QN_OPERATION_FIELD && !check_field_operand(c, wanted, step)) ||
            (step->operation == QN_OPERATION_VALUE && !check_value(c, assignment, step))) {
            return false;
        }
    }
    return true;
}

static bool check_assignment(update_checker *c, qn_assignment *assignment) {
    qn_update_step *steps = c->update->steps.items;
    assignment->idle = false;
    assignment->scattered = false;
    for (uint32_t i = assignment->target; i < assignment->end; i++) {
        qn_update_step *step = &steps[i];
        if (step->operation == QN_OPERATION_FIELD) {
            if (!check_reference(c, step, i == assignment->target)) {
                return false;
            }
            assignment->idle |= step->reference.field.type == NULL;
            assignment->scattered |= qn_reference_is_scattered(&step->reference);
        } else if (step->parameter != QN_NO_INDEX) {
            const qn_type *wanted = steps[assignment->target].reference.field.type;
            step->is_enumerator =
                step->literal.bare && wanted != NULL && wanted->kind == QN_KIND_ENUM;
            c->update->names.items[step->parameter].used |= !step->is_enumerator;
        }
    }
    return assignment->idle || check_types(c, assignment);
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
    update->revision = store->infos.revision;
    return true;
}
