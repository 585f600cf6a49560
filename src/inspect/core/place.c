#include "inspect/core/place.h"
#include "inspect/core/path.h"
#include "sdk/core.h"

#include <string.h>

const void *qn_edit_place_read(const qn_world *world, qn_edit_place at) {
    size_t size = at.info->type->size;
    if (at.target != 0) {
        return qn_get_link_id(world, at.entity, at.info->component, at.target, size);
    }
    return qn_get_id(world, at.entity, at.info->component, size);
}

static bool is_there(const qn_world *world, qn_edit_place at) {
    if (at.target != 0) {
        return qn_edit_place_read(world, at) != NULL;
    }
    return qn_has_id(world, at.entity, at.info->component);
}

// A new link of a relation with one target would take the place of any other.
static bool is_taken(const qn_world *world, qn_edit_place at) {
    if (at.target == 0 || at.info->is.many) {
        return is_there(world, at);
    }
    qn_walk links = qn_targets_id(world, at.entity, at.info->component);
    return qn_walk_next(&links);
}

static void check_existence(qn_call *call, qn_edit_place at) {
    const json_t *exists = qn_call_argument(call, "exists");
    const char *name = at.info->name;
    const char *kind = at.target != 0 ? " link" : "";
    if (exists != NULL && !json_is_boolean(exists)) {
        qn_fail(call->world, QN_ERROR_INVALID, "exists must be true or false");
    } else if (json_is_true(exists) && !is_there(call->world, at)) {
        qn_fail(call->world, QN_ERROR_CONFLICT, "the entity no longer has that %s%s", name, kind);
    } else if (json_is_false(exists) && is_taken(call->world, at)) {
        qn_fail(call->world, QN_ERROR_CONFLICT, "the entity already has such a %s%s", name, kind);
    }
}

// A caller may spell a number in another way than the reply did, so all are read as doubles. That
// loses nothing, as a reply gives 64-bit integers in strings.
static json_t *parse(qn_call *call, const char *text) {
    json_error_t error;
    json_t *value =
        json_loads(text, JSON_DECODE_ANY | JSON_DECODE_INT_AS_REAL | JSON_ALLOW_NUL, &error);
    if (value == NULL) {
        qn_fail(call->world, QN_ERROR_INVALID, "cannot compare with expect.json: %s", error.text);
    }
    return value;
}

// The comparison is of what a reply shows. Some of that could not be written back, such as the
// handle of a dead entity.
static bool is_shown_as(qn_call *call, qn_value_at part, const char *expected) {
    const qn_world *world = call->world;
    size_t size = qn_print_value(world, part.type, part.value, QN_PRINT_EXACT, NULL, 0) + 1;
    char *printed = qn_call_take(call, size, 1);
    if (printed == NULL) {
        return false;
    }
    qn_print_value(world, part.type, part.value, QN_PRINT_EXACT, printed, size);
    json_t *now = parse(call, printed);
    json_t *before = parse(call, expected);
    bool is_same = json_equal(now, before);
    json_decref(now);
    json_decref(before);
    return is_same;
}

static void check_expectation(qn_call *call, qn_edit_place at) {
    const json_t *expect = qn_call_argument(call, "expect");
    if (expect == NULL) {
        return;
    }
    const char *expected = qn_call_text(call, json_object_get(expect, "json"), "expect.json");
    const qn_value_at whole = {at.info->type, (void *)qn_edit_place_read(call->world, at)};
    const qn_value_at part = qn_follow_path(call, whole, json_object_get(expect, "path"), 0);
    if (qn_call_failed(call)) {
        return;
    }
    const bool holds = part.value != NULL && is_shown_as(call, part, expected);
    if (!holds && !qn_call_failed(call)) {
        qn_fail(call->world, QN_ERROR_CONFLICT,
                "that part of %s has changed or moved since it was shown", at.info->name);
    }
}

bool qn_edit_place_find(qn_call *call, qn_edit_place *at) {
    const json_t *target = qn_call_argument(call, "target");
    at->entity = qn_call_entity(call, qn_call_argument(call, "entity"), "entity");
    at->info = qn_call_component(call, qn_call_argument(call, "component"), "component");
    at->target = 0;
    if (at->info == NULL) {
        return false;
    }
    if (at->info->is.relation) {
        at->target = qn_call_entity(call, target, "a relation's target");
    } else if (target != NULL) {
        qn_fail(call->world, QN_ERROR_INVALID, "%s is no relation, and takes no target",
                at->info->name);
    }
    if (!qn_call_failed(call)) {
        check_existence(call, *at);
    }
    if (!qn_call_failed(call)) {
        check_expectation(call, *at);
    }
    return !qn_call_failed(call);
}
