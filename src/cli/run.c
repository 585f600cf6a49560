#define _POSIX_C_SOURCE 200809L

#include "command.h"
#include "session.h"
#include "watch.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum {
    OPTION_STEPS,
    OPTION_HZ,
    OPTION_THREADS,
    OPTION_MEMORY,
    OPTION_INSTRUCTIONS,
    NUMBER_OPTIONS,
    OPTION_SAVE = NUMBER_OPTIONS,
    OPTION_WATCH,
};

typedef struct number_rule {
    double least;
    double most;
    double fallback;
    bool whole;
    const char *complaint;
} number_rule;

static const number_rule rules[NUMBER_OPTIONS] = {
    [OPTION_STEPS] = {0, 1e15, 0, true, "--steps takes a whole number, not"},
    [OPTION_HZ] = {0.001, 1e6, 60, false, "--hz takes a number from 0.001 to 1000000, not"},
    [OPTION_THREADS] = {1, QN_MAX_THREADS, 1, true,
                        "--threads takes a whole number from 1 to 256, not"},
    [OPTION_MEMORY] = {1, (double)(SIZE_MAX >> 21), 0, true,
                       "--memory takes a whole number of MiB above 0, not"},
    [OPTION_INSTRUCTIONS] = {1, 1e15, 0, true, "--instructions takes a whole number above 0, not"},
};

static volatile sig_atomic_t interrupted;

static bool read_number(const command_arguments *arguments, int option, double *number) {
    const number_rule *rule = &rules[option];
    const char *word = arguments->values[option];
    *number = rule->fallback;
    if (word == NULL) {
        return true;
    }
    char *end = NULL;
    *number = strtod(word, &end);
    if (end != word && *end == '\0' && *number >= rule->least && *number <= rule->most &&
        (!rule->whole || *number == (double)(uint64_t)*number)) {
        return true;
    }
    command_misused(&run_command, rule->complaint, word, NULL);
    return false;
}

static void interrupt(int number) {
    (void)number;
    interrupted = 1;
}

// The first signal lets the step end. The second kills, in case it never does.
static void catch_signals(void) {
    struct sigaction action = {.sa_handler = interrupt, .sa_flags = (int)SA_RESETHAND | SA_RESTART};
    sigemptyset(&action.sa_mask);
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
}

static double seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

// Returns when the step began for the purpose of pacing. Time that was lost is not made up.
static double wait_until(double due, double period) {
    (void)fflush(stdout);
    double left = due - seconds_now();
    if (left > 0) {
        time_t whole = (time_t)left;
        nanosleep(&(struct timespec){whole, (long)((left - (double)whole) * 1e9)}, NULL);
    }
    return left < -period ? due - left : due;
}

static bool has_work(const qn_world *world) {
    qn_system_info system;
    for (size_t i = 0; qn_system_at(world, i, &system); i++) {
        if (system.enabled && system.schedule == NULL) {
            return true;
        }
    }
    return false;
}

// A script's mistake would fail every step, so they wait for the edit that mends it.
static void wait_for_edit(watching *watch) {
    (void)fputs("quoin: paused until a file changes\n", stderr);
    while (!interrupted && !watching_poll(watch, seconds_now())) {
        wait_until(seconds_now() + 0.05, 1);
    }
    watch->work->failed = interrupted;
}

// `watch` may be null.
static void step_on(session *work, watching *watch, const command_arguments *arguments,
                    const double *numbers) {
    bool counted = arguments->given[OPTION_STEPS];
    bool paced = !counted || arguments->given[OPTION_HZ];
    uint64_t steps = (uint64_t)numbers[OPTION_STEPS];
    double period = 1 / numbers[OPTION_HZ];
    double due = seconds_now();
    catch_signals();
    for (uint64_t step = 0; counted ? step < steps : watch != NULL || has_work(work->world);
         step++) {
        if (paced) {
            due = wait_until(due, period) + period;
        }
        if (interrupted) {
            return;
        }
        if (watch != NULL) {
            watching_poll(watch, seconds_now());
        }
        if (qn_step(work->world, (float)period) != QN_OK || work->failed) {
            if (watch == NULL) {
                return;
            }
            wait_for_edit(watch);
        }
    }
}

static exit_status run(const command_arguments *arguments) {
    double numbers[NUMBER_OPTIONS];
    for (int option = 0; option < NUMBER_OPTIONS; option++) {
        if (!read_number(arguments, option, &numbers[option])) {
            return STATUS_USAGE;
        }
    }
    session work;
    bool loaded = session_open_threaded(&work, (uint32_t)numbers[OPTION_THREADS]);
    work.limits = (qn_lua_limits){.memory = (size_t)numbers[OPTION_MEMORY] << 20,
                                  .instructions = (uint64_t)numbers[OPTION_INSTRUCTIONS]};
    work.save_path = arguments->values[OPTION_SAVE];
    for (size_t i = 0; loaded && i < arguments->operand_count; i++) {
        loaded = session_load(&work, arguments->operands[i]) && !work.failed;
    }
    watching watch = {0};
    bool watches = arguments->given[OPTION_WATCH];
    loaded = loaded && (!watches || watching_open(&watch, &work, arguments->operands,
                                                  arguments->operand_count));
    if (loaded) {
        step_on(&work, watches ? &watch : NULL, arguments, numbers);
        session_save(&work);
    }
    watching_close(&watch);
    session_close(&work);
    return loaded && !work.failed ? STATUS_DONE : STATUS_FAILED;
}

const command run_command = {
    .name = "run",
    .usage = "FILE... [--steps N] [--hz N] [--threads N] [--watch] [--save OUT] [--memory MIB] "
             "[--instructions N]",
    .summary = "Load scenes and run Lua scripts, in order, and then step the world",
    .example = "quoin run level.yaml game.lua --steps 600",
    .options =
        {
            [OPTION_STEPS] = {"--steps", "Step so often; without --hz, as fast as possible", "N"},
            [OPTION_HZ] = {"--hz", "Steps a second; default: 60", "N"},
            [OPTION_THREADS] = {"--threads", "The world's threads; default: 1", "N"},
            [OPTION_MEMORY] = {"--memory", "Limit the scripts' memory", "MIB"},
            [OPTION_INSTRUCTIONS] = {"--instructions", "Limit one run of a script or system", "N"},
            [OPTION_WATCH] = {"--watch", "Reload scenes and scripts when their files change", NULL},
            [OPTION_SAVE] = {"--save", "Save the world as a scene or a snapshot when the run ends",
                             "OUT"},
        },
    .least_operands = 1,
    .most_operands = SIZE_MAX,
    .run = run,
};
