// An inspector's life, and pausing.
#include "inspect/core/inspector.h"
#include "inspect/core/call.h"
#include "inspect/http.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/random.h>

static bool make_token(qn_inspector *inspector) {
    unsigned char bytes[QN_TOKEN_DIGITS / 2];
    if (getentropy(bytes, sizeof bytes) != 0) {
        qn_fail(inspector->world, QN_ERROR_IO, "cannot make the inspector's token: %s",
                strerror(errno));
        return false;
    }
    for (size_t i = 0; i < sizeof bytes; i++) {
        (void)snprintf(&inspector->token[2 * i], 3, "%02x", bytes[i]);
    }
    return true;
}

qn_inspector *qn_inspector_create(qn_world *world, const qn_inspector_desc *desc) {
    qn_inspector_desc given = desc != NULL ? *desc : (qn_inspector_desc){0};
    qn_inspector *inspector = qn_memory_resize(world, NULL, sizeof *inspector);
    if (inspector == NULL) {
        return NULL;
    }
    memset(inspector, 0, sizeof *inspector);
    qn_world_retain(world);
    inspector->world = world;
    inspector->server = given.server;
    inspector->client = given.client;
    (void)snprintf(inspector->title, sizeof inspector->title, "%s",
                   given.title != NULL ? given.title : "");
    if (!make_token(inspector) || !qn_http_start(inspector, &given.port) ||
        qn_world_set_timing(world, true) != QN_OK) {
        qn_inspector_destroy(inspector);
        return NULL;
    }
    // A browser sends a fragment to no server, and puts it in no Referer.
    char address[sizeof inspector->address];
    (void)snprintf(address, sizeof address, "http://127.0.0.1:%u/#%s", (unsigned)given.port,
                   inspector->token);
    memcpy(inspector->address, address, sizeof address);
    return inspector;
}

void qn_inspector_destroy(qn_inspector *inspector) {
    if (inspector != NULL) {
        const qn_world *world = inspector->world;
        qn_http_stop(inspector);
        qn_kept_query_drop(world, &inspector->table);
        qn_kept_query_drop(world, &inspector->plot);
        qn_memory_resize(world, inspector, 0);
        qn_world_release(world);
    }
}

const char *qn_inspector_url(const qn_inspector *inspector) {
    return inspector != NULL ? inspector->address : "";
}

qn_status qn_inspector_poll(qn_inspector *inspector, double wait) {
    if (inspector == NULL) {
        return QN_OK;
    }
    qn_world *world = inspector->world;
    if (inspector->is_polling || qn_is_deferred(world)) {
        return qn_fail(world, QN_ERROR_STATE,
                       "poll the inspector between steps, and not while changes are queued or "
                       "once the world is destroyed");
    }
    qn_world_flush(world);
    inspector->is_polling = true;
    qn_error_handler own = qn_call_catch_errors(inspector);
    qn_http_run(inspector, wait);
    qn_world_set_error_handler(world, own);
    inspector->is_polling = false;
    qn_kept_query_drop_if_idle(world, &inspector->table);
    qn_kept_query_drop_if_idle(world, &inspector->plot);
    return QN_OK;
}

bool qn_inspector_take_step(qn_inspector *inspector) {
    if (inspector == NULL) {
        return true;
    }
    inspector->can_pause = true;
    inspector->is_halted = false;
    if (inspector->is_paused && inspector->steps_granted == 0) {
        return false;
    }
    if (inspector->is_paused) {
        inspector->steps_granted--;
    }
    inspector->steps++;
    return true;
}

void qn_inspector_note_step(qn_inspector *inspector, qn_status status) {
    if (inspector != NULL) {
        const char *error = status != QN_OK ? qn_last_error(inspector->world)->message : NULL;
        qn_failures_note_step(&inspector->failures, error);
    }
}

void qn_inspector_halt(qn_inspector *inspector, const char *reason) {
    if (inspector != NULL) {
        inspector->is_halted = true;
        inspector->steps_granted = 0;
        (void)snprintf(inspector->halt_reason, sizeof inspector->halt_reason, "%s",
                       reason != NULL ? reason : "");
    }
}
