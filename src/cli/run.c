#include "command.h"
#include "pace.h"
#include "serve.h"
#include "session.h"
#include "watch.h"

#include <stdio.h>

enum {
    OPTION_STEPS,
    OPTION_HZ,
    OPTION_THREADS,
    OPTION_MEMORY,
    OPTION_INSTRUCTIONS,
    NUMBER_OPTIONS,
    OPTION_SAVE = NUMBER_OPTIONS,
    OPTION_WATCH,
    OPTION_SERVE,
    OPTION_INSECURE,
};

static const number_rule rules[NUMBER_OPTIONS] = {
    [OPTION_STEPS] = {0, 1e15, 0, true, "--steps takes a whole number, not"},
    [OPTION_HZ] = {0.001, 1e6, 60, false, "--hz takes a number from 0.001 to 1000000, not"},
    [OPTION_THREADS] = {1, QN_MAX_THREADS, 1, true,
                        "--threads takes a whole number from 1 to 256, not"},
    [OPTION_MEMORY] = {1, (double)(SIZE_MAX >> 21), 0, true,
                       "--memory takes a whole number of MiB above 0, not"},
    [OPTION_INSTRUCTIONS] = {1, 1e15, 0, true, "--instructions takes a whole number above 0, not"},
};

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
static void wait_for_edit(watching *watch, const serving *serve) {
    (void)fputs("quoin: paused until a file changes\n", stderr);
    while (!pace_interrupted() && !watching_poll(watch, pace_now())) {
        pace_wait_until(pace_now() + 0.05, 1);
        serving_publish(serve);
    }
    watch->work->failed = pace_interrupted();
}

// `watch` may be null.
static void step_on(session *work, watching *watch, const serving *serve,
                    const command_arguments *arguments, const double *numbers) {
    bool counted = arguments->given[OPTION_STEPS];
    bool serves = arguments->given[OPTION_SERVE];
    bool paced = !counted || serves || arguments->given[OPTION_HZ];
    uint64_t steps = (uint64_t)numbers[OPTION_STEPS];
    double period = 1 / numbers[OPTION_HZ];
    double due = pace_now();
    for (uint64_t step = 0;
         counted ? step < steps : watch != NULL || serves || has_work(work->world); step++) {
        if (paced) {
            serving_wait(serve, due);
            due = pace_interrupted() ? due : pace_wait_until(due, period) + period;
        }
        if (pace_interrupted()) {
            return;
        }
        if (watch != NULL) {
            watching_poll(watch, pace_now());
        }
        if (qn_step(work->world, (float)period) == QN_OK) {
            serving_publish(serve);
        } else {
            work->failed = true;
        }
        if (work->failed && watch == NULL) {
            return;
        }
        if (work->failed) {
            wait_for_edit(watch, serve);
        }
    }
}

static exit_status run(const command_arguments *arguments) {
    double numbers[NUMBER_OPTIONS];
    for (int option = 0; option < NUMBER_OPTIONS; option++) {
        if (!command_read_number(&run_command, arguments->values[option], &rules[option],
                                 &numbers[option])) {
            return STATUS_USAGE;
        }
    }
    if (arguments->given[OPTION_INSECURE] && !arguments->given[OPTION_SERVE]) {
        return command_misused(&run_command, "--insecure goes with --serve", NULL, NULL);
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
    serving serve = {0};
    pace_catch_signals();
    loaded = loaded && (!arguments->given[OPTION_SERVE] ||
                        serving_open(&serve, work.world, arguments->values[OPTION_SERVE],
                                     arguments->given[OPTION_INSECURE]));
    if (loaded) {
        step_on(&work, watches ? &watch : NULL, &serve, arguments, numbers);
        session_save(&work);
    }
    serving_close(&serve);
    watching_close(&watch);
    session_close(&work);
    return loaded && !work.failed ? STATUS_DONE : STATUS_FAILED;
}

const command run_command = {
    .name = "run",
    .usage = "FILE... [--steps N] [--hz N] [--threads N] [--watch] [--save OUT] [--memory MIB] "
             "[--instructions N] [--serve [HOST:]PORT] [--insecure]",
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
            [OPTION_SERVE] = {"--serve", "Replicate the world to clients, at [HOST:]PORT", "PORT"},
            [OPTION_INSECURE] = {"--insecure",
                                 "Allow serving beyond loopback, unencrypted and to anyone", NULL},
            [OPTION_SAVE] = {"--save", "Save the world as a scene or a snapshot when the run ends",
                             "OUT"},
        },
    .least_operands = 1,
    .most_operands = SIZE_MAX,
    .run = run,
};
