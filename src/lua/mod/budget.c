#define _POSIX_C_SOURCE 200809L

#include "lua/mod/budget.h"
#include "lua/runtime/call.h"
#include "lua/runtime/memory.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <time.h>

enum {
    // Instructions between two looks at the clock. One instruction can copy the whole of the mod's
    // memory, so they must be few.
    PERIOD = 100,
    HOOK_MASK = LUA_MASKCOUNT | LUA_MASKCALL,
};

#define SECONDS_BETWEEN_READINGS 0.001

static double read_clock(clockid_t clock) {
    struct timespec now = {0};
    (void)clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

void qn_mod_renew_budget(qn_mod *mod) {
    mod->budget = (qn_mod_budget){
        .next_look = read_clock(CLOCK_MONOTONIC) + SECONDS_BETWEEN_READINGS, .first_reading = -1};
}

// It is the processor's time that counts, so that a busy machine or a debugger fails no mod.
// Reading that takes a system call, which a short turn is spared.
static bool is_out_of_time(qn_mod *mod) {
    qn_mod_budget *budget = &mod->budget;
    double now = read_clock(CLOCK_MONOTONIC);
    if (now < budget->next_look) {
        return false;
    }
    budget->next_look = now + SECONDS_BETWEEN_READINGS;
    double used = read_clock(CLOCK_THREAD_CPUTIME_ID);
    if (budget->first_reading < 0) {
        budget->first_reading = used;
    }
    return used - budget->first_reading > mod->desc.limits.seconds;
}

void qn_mod_excuse_time(qn_mod *mod, const qn_mod *other) {
    // Before its first reading, a turn has counted no time.
    if (mod->budget.first_reading >= 0 && other->budget.first_reading >= 0) {
        mod->budget.first_reading +=
            read_clock(CLOCK_THREAD_CPUTIME_ID) - other->budget.first_reading;
    }
}

static void count_work(lua_State *L, lua_Debug *event);

void qn_mod_fail(qn_mod *mod, qn_status status, const char *format, ...) {
    if (mod->has_failed) {
        return;
    }
    mod->has_failed = true;
    mod->failure.status = status;
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(mod->failure.message, sizeof mod->failure.message, format, arguments);
    va_end(arguments);
    if (mod->wrapper == NULL) {
        return;
    }
    // It may have failed in an observer, with a system of its own waiting further out.
    qn_lua_runtime *runtime = mod->wrapper->runtime;
    runtime->is_halted = true;
    for (const qn_lua_call *call = runtime->call; call != NULL; call = call->outer) {
        lua_sethook(call->L, count_work, HOOK_MASK, 1);
    }
}

static _Noreturn void halt(lua_State *L) {
    // Every instruction fails from now on, so no pcall can keep the mod going.
    lua_sethook(L, count_work, HOOK_MASK, 1);
    // As in call/limit.c, this is the one error that gets no message handler.
    lua_pushliteral(L, "not enough memory");
    qn_lua_raise_top(L);
}

void qn_mod_spend(lua_State *L, uint64_t instructions) {
    qn_mod *mod = qn_mod_of(L);
    qn_mod_budget *budget = &mod->budget;
    const qn_mod_limits *limits = &mod->desc.limits;
    if (instructions > limits->instructions - budget->instructions) {
        qn_mod_fail(mod, QN_ERROR_LIMIT, "%sit ran past its limit of %" PRIu64 " instructions",
                    qn_lua_where(L).text, limits->instructions);
        halt(L);
    }
    budget->instructions += instructions;
    budget->since_clock += instructions;
    if (budget->since_clock >= PERIOD) {
        budget->since_clock = 0;
        if (is_out_of_time(mod)) {
            qn_mod_fail(mod, QN_ERROR_LIMIT, "%sit ran past its limit of %g seconds",
                        qn_lua_where(L).text, limits->seconds);
        }
    }
    if (mod->has_failed) {
        halt(L);
    }
}

static void count_work(lua_State *L, lua_Debug *event) {
    const qn_mod *mod = qn_mod_of(L);
    if (event->event != LUA_HOOKCOUNT) {
        qn_mod_spend(L, 1);
        return;
    }
    qn_mod_spend(L, PERIOD);
    qn_lua_collect_if_due(L, mod->wrapper->runtime);
}

void qn_mod_install_hook(lua_State *thread) {
    // Setting it anew each time would leave short callbacks uncounted.
    if (lua_gethook(thread) != count_work) {
        lua_sethook(thread, count_work, HOOK_MASK, PERIOD);
    }
}
