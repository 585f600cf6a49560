#include "inspect/calls/routes.h"

#include "inspect/calls/calls.h"
#include "inspect/calls/history.h"

typedef struct call_route {
    const char *name;
    qn_call_body *body;
    const char *keys[10]; // of its arguments, and then null
} call_route;

// What qn_edit_place_find reads.
#define PLACE "entity", "component", "target", "exists", "expect"

static const call_route routes[] = {
    {"state", qn_call_state, {NULL}},
    {"pause", qn_call_pause, {NULL}},
    {"resume", qn_call_resume, {NULL}},
    {"step", qn_call_step, {NULL}},
    {"dismiss", qn_call_dismiss, {"id"}},
    {"types", qn_call_types, {NULL}},
    {"tree", qn_call_tree, {"open", "find", "prefix", "from", "offset", "limit"}},
    {"get", qn_call_get, {"entity"}},
    {"resources", qn_call_resources, {"offset", "limit"}},
    {"query", qn_call_query, {"query", "offset", "limit"}},
    {"summary",
     qn_call_summary,
     {"query", "summary", "by", "sort", "descending", "offset", "limit"}},
    {"plot", qn_call_plot, {"x", "y", "query", "limit"}},
    {"set", qn_call_set, {"history", PLACE, "path", "value"}},
    {"append", qn_call_append, {"history", PLACE, "path", "value"}},
    {"erase", qn_call_erase, {"history", PLACE, "path", "index"}},
    {"retarget", qn_call_retarget, {"history", PLACE, "to"}},
    {"remove", qn_call_remove, {"history", PLACE}},
    {"spawn", qn_call_spawn, {"history", "parent"}},
    {"clone", qn_call_clone, {"history", "entity"}},
    {"despawn", qn_call_despawn, {"history", "entity"}},
    {"add_resource", qn_call_add_resource, {"history", "component"}},
    {"undo", qn_call_undo, {"name", "partly", "follow"}},
    {"redo", qn_call_redo, {"name", "partly", "follow"}},
    {"schedules", qn_call_schedules, {NULL}},
    {"memory", qn_call_memory, {"offset", "limit"}},
    {"network", qn_call_network, {"offset", "limit"}},
    {"reload", qn_call_reload, {NULL}},
};

static const call_route *find_route(const qn_world *world, const char *name) {
    for (size_t i = 0; i < sizeof routes / sizeof *routes; i++) {
        if (strcmp(routes[i].name, name) == 0) {
            return &routes[i];
        }
    }
    qn_fail(world, QN_ERROR_NOT_FOUND, "there is no call '%.64s'", name);
    return NULL;
}

static void read_arguments(qn_call *call, const call_route *chosen, const char *body,
                           size_t length) {
    json_error_t error;
    call->arguments = json_loadb(body, length, JSON_REJECT_DUPLICATES | JSON_DECODE_ANY, &error);
    if (!json_is_object(call->arguments)) {
        qn_fail(call->world, QN_ERROR_INVALID, "the body must be a JSON object%s%s",
                call->arguments == NULL ? ": " : "", call->arguments == NULL ? error.text : "");
    }
    for (void *member = json_object_iter(call->arguments); member != NULL;
         member = json_object_iter_next(call->arguments, member)) {
        const char *key = json_object_iter_key(member);
        const char *const *known = chosen->keys;
        while (*known != NULL && strcmp(*known, key) != 0) {
            known++;
        }
        if (*known == NULL) {
            qn_fail(call->world, QN_ERROR_INVALID, "%s takes no '%.64s'", chosen->name, key);
            return;
        }
    }
}

qn_status qn_call_answer(qn_inspector *inspector, const char *name, const char *body, size_t length,
                         qn_reply *reply) {
    qn_call call = {.inspector = inspector, .world = inspector->world, .reply = reply};
    qn_error_handler own = qn_call_catch_errors(inspector);
    const call_route *chosen = find_route(call.world, name);
    if (chosen != NULL && length > 0) {
        read_arguments(&call, chosen, body, length);
    }
    qn_reply_begin(reply);
    if (chosen != NULL && !qn_call_failed(&call)) {
        qn_call_run_recorded(&call, chosen->body);
    }
    if (!qn_call_failed(&call)) {
        qn_reply_finish(reply);
    }
    json_decref(call.arguments);
    qn_arena_free(qn_world_heap(call.world), &call.arena);
    qn_world_set_error_handler(call.world, own);
    return inspector->error.status;
}
