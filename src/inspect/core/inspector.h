// What an inspector keeps between requests.
#ifndef QUOIN_INSPECT_CORE_INSPECTOR_H
#define QUOIN_INSPECT_CORE_INSPECTOR_H

#include "inspect/core/failures.h"
#include "inspect/core/kept_query.h"

#include <quoin/inspect.h>
#include <quoin/quoin.h>

#include <time.h>

enum {
    QN_TOKEN_DIGITS = 32,
    QN_KEPT_CHANGES = 200,
    QN_KEPT_PROBLEMS = 20,
    QN_KEPT_TEXT = 256,
};

typedef struct qn_kept_change {
    qn_scene_change_kind kind;
    qn_entity entity;
    qn_entity target;
    char key[QN_KEPT_TEXT];
    char component[QN_MAX_NAME + 1];
    char fields[QN_KEPT_TEXT]; // as "hp: 30, max: 50"
} qn_kept_change;

// Of a fixed size, as a scene's callbacks may not allocate from the world.
typedef struct qn_reload_report {
    uint64_t number; // of reloads that have ended
    bool is_open;
    bool failed;
    time_t time;
    char path[QN_MAX_ERROR_TEXT];
    size_t counts[QN_SCENE_REORDER + 1];
    size_t change_count; // like `problem_count`, it includes those that were not kept
    size_t problem_count;
    qn_kept_change changes[QN_KEPT_CHANGES];
    char problems[QN_KEPT_PROBLEMS][QN_MAX_ERROR_TEXT];
} qn_reload_report;

struct qn_inspector {
    qn_world *world;
    const qn_server *server;
    const qn_client *client;
    struct MHD_Daemon *daemon;
    char title[QN_KEPT_TEXT];
    char token[QN_TOKEN_DIGITS + 1];
    char address[sizeof "http://127.0.0.1:65535/#" + QN_TOKEN_DIGITS];
    bool is_polling;
    bool was_active; // the web server's last round took a connection or some of a request
    bool can_pause;  // the host has asked whether to step
    bool is_paused;
    bool is_halted; // by the host
    char halt_reason[QN_KEPT_TEXT];
    uint64_t steps;
    uint64_t steps_granted; // while paused
    qn_error error;         // the first of the request that is being answered
    qn_kept_query table;
    qn_kept_query plot;
    qn_reload_report reload;
    qn_failure_list failures;
};

#endif
