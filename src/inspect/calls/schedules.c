// The call that gives the systems of each schedule, and what each waits for.
#include "inspect/calls/calls.h"

static json_t *describe_words(qn_reply *reply, const char *const *words) {
    json_t *array = json_array();
    for (; *words != NULL; words++) {
        qn_reply_append(reply, array, qn_reply_text(reply, *words));
    }
    return array;
}

typedef struct schedule_listing {
    qn_reply *reply;
    json_t *systems;
} schedule_listing;

// Null if it is not skipped.
static const char *describe_skip(qn_skip skip) {
    static const char *const reasons[] = {
        [QN_SKIP_DISABLED] = "it is disabled",
        [QN_SKIP_MODULE] = "its module is off",
        [QN_SKIP_NO_SET] = "its set was removed",
        [QN_SKIP_BROKEN] = "its queries no longer bind",
        [QN_SKIP_SET] = "its set did not run",
        [QN_SKIP_TRANSITION] = "it waits for a change of state",
        [QN_SKIP_STATE] = "it is for another state",
        [QN_SKIP_TIMER] = "it waits for its timer",
        [QN_SKIP_WHEN] = "its condition has no match",
        [QN_SKIP_RESOURCE] = "a resource is absent or does not match",
    };
    return (size_t)skip < sizeof reasons / sizeof *reasons ? reasons[skip] : NULL;
}

static void add_system(const qn_schedule_node *node, void *context) {
    const schedule_listing *listing = context;
    qn_reply *reply = listing->reply;
    json_t *system = json_object();
    qn_reply_set(reply, system, "name", qn_reply_text(reply, node->system.name));
    qn_reply_set(reply, system, "segment", qn_reply_count(node->segment));
    qn_reply_set(reply, system, "wave", qn_reply_count(node->wave));
    qn_reply_set(reply, system, "runs", qn_reply_count(node->system.runs));
    qn_reply_set(reply, system, "last_seconds", qn_reply_real(reply, node->system.last_seconds));
    qn_reply_set(reply, system, "total_seconds", qn_reply_real(reply, node->system.total_seconds));
    qn_reply_set(reply, system, "traits", describe_words(reply, node->traits));
    qn_reply_set(reply, system, "queries", describe_words(reply, node->queries));
    qn_reply_set(reply, system, "when", qn_reply_text(reply, node->when));
    qn_reply_set(reply, system, "skipped",
                 qn_reply_text(reply, describe_skip(node->system.skipped)));
    qn_reply_set(reply, system, "waits", json_array());
    qn_reply_append(reply, listing->systems, system);
}

// A system's waits are visited straight after it.
static void add_wait(const char *earlier, const char *reason, void *context) {
    const schedule_listing *listing = context;
    qn_reply *reply = listing->reply;
    json_t *system = json_array_get(listing->systems, json_array_size(listing->systems) - 1);
    json_t *wait = json_object();
    qn_reply_set(reply, wait, "for", qn_reply_text(reply, earlier));
    qn_reply_set(reply, wait, "reason", qn_reply_text(reply, reason));
    qn_reply_append(reply, json_object_get(system, "waits"), wait);
}

// Null is the default schedule.
static bool is_same_schedule(const char *a, const char *b) {
    if (a == NULL || b == NULL) {
        return a == b;
    }
    return strcmp(a, b) == 0;
}

static bool is_first_of(const qn_world *world, const char *schedule, size_t index) {
    qn_system_info other;
    while (index > 0 && qn_system_at(world, --index, &other)) {
        if (is_same_schedule(schedule, other.schedule)) {
            return false;
        }
    }
    return true;
}

static json_t *describe_schedule(qn_call *call, const char *name) {
    schedule_listing listing = {call->reply, json_array()};
    qn_schedule_visit(call->world, name, &(qn_schedule_visitor){add_system, add_wait, &listing});
    return json_pack("{s:o, s:o}", "name", qn_reply_text(call->reply, name), "systems",
                     listing.systems);
}

void qn_call_schedules(qn_call *call) {
    json_t *schedules = json_array();
    qn_system_info system;
    for (size_t i = 0; qn_system_at(call->world, i, &system); i++) {
        if (is_first_of(call->world, system.schedule, i)) {
            qn_reply_append(call->reply, schedules, describe_schedule(call, system.schedule));
        }
    }
    qn_reply_add(call->reply, "schedules", schedules);
}
