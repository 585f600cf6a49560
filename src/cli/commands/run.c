#include "cli/commands/commands.h"
#include "cli/live/inspect.h"
#include "cli/live/pace.h"
#include "cli/live/serve.h"
#include "cli/live/watch.h"
#include "cli/options/stepping.h"
#include "cli/session/resume.h"
#include "cli/session/save.h"
#include "cli/session/script.h"
#include "cli/session/session.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    OPTION_SEED = STEPPING_OPTIONS,
    OPTION_SAVE,
    OPTION_WATCH,
    OPTION_SERVE,
    OPTION_KEY,
    OPTION_INSECURE,
    OPTION_INSPECT,
};

#define LONGEST_PAUSE 0.05 // seconds

// The last three do nothing while they are zero.
typedef struct runner {
    session work;
    file_watch watch;
    world_server serve;
    qn_inspector *inspector;
} runner;

// However slowly the world steps, clients and the inspector's page are answered.
static double wait_until(runner *all, double due, double period) {
    while (!pace_interrupted() && due - pace_now() > LONGEST_PAUSE) {
        double soon = pace_now() + LONGEST_PAUSE;
        inspect_until(all->inspector, soon);
        pace_wait_until(soon, 1);
        world_server_exchange(&all->serve);
    }
    inspect_until(all->inspector, due);
    return pace_interrupted() ? due : pace_wait_until(due, period);
}

// A moment without a step, in which edits still apply. Returns whether a file was reloaded.
static bool idle(runner *all) {
    wait_until(all, pace_now() + LONGEST_PAUSE, 1);
    bool reloaded = file_watch_poll(&all->watch, pace_now());
    world_server_publish(&all->serve);
    return reloaded;
}

// A script's mistake would fail every step, so they wait for the edit that mends it.
static void wait_for_edit(runner *all) {
    (void)fputs("quoin: paused until a file changes\n", stderr);
    qn_inspector_halt(all->inspector, "waiting for a file to change");
    while (!pace_interrupted() && !idle(all)) {
    }
    all->work.failed = pace_interrupted();
}

// Whether someone outside watches the world, and so expects it to run in real time.
static bool is_seen(const command_arguments *arguments) {
    return arguments->given[OPTION_SERVE] || arguments->given[OPTION_INSPECT];
}

static bool wants_step(const runner *all, const command_arguments *arguments, uint64_t step,
                       uint64_t steps) {
    if (script_has_stopped(&all->work)) {
        return false;
    }
    if (arguments->given[OPTION_STEPS]) {
        return step < steps;
    }
    return arguments->given[OPTION_WATCH] || is_seen(arguments) ||
           stepping_has_work(all->work.world);
}

static void run_steps(runner *all, const command_arguments *arguments, const double *numbers) {
    session *work = &all->work;
    bool counted = arguments->given[OPTION_STEPS];
    bool watches = arguments->given[OPTION_WATCH];
    bool paced = !counted || is_seen(arguments) || arguments->given[OPTION_HZ];
    uint64_t steps = (uint64_t)numbers[OPTION_STEPS];
    double period = 1 / numbers[OPTION_HZ];
    double dt = arguments->given[OPTION_DT] ? numbers[OPTION_DT] : period;
    double due = pace_now();
    for (uint64_t step = 0; wants_step(all, arguments, step, steps); step++) {
        if (paced) {
            due = wait_until(all, due, period) + period;
        }
        while (!pace_interrupted() && !qn_inspector_take_step(all->inspector)) {
            idle(all);
        }
        if (pace_interrupted()) {
            return;
        }
        if (watches) {
            file_watch_poll(&all->watch, pace_now());
        }
        if (qn_step(work->world, dt) == QN_OK) {
            world_server_publish(&all->serve);
        } else {
            work->failed = true;
        }
        qn_inspector_note_step(all->inspector,
                               work->failed ? qn_last_error(work->world)->status : QN_OK);
        if (work->failed && !watches) {
            return;
        }
        if (work->failed) {
            wait_for_edit(all);
        }
    }
}

static bool open_services(runner *all, const command_arguments *arguments, uint16_t port) {
    if (arguments->given[OPTION_WATCH] &&
        !file_watch_open(&all->watch, &all->work, arguments->operands, arguments->operand_count)) {
        return false;
    }
    qn_transport_desc listener = {.address = arguments->values[OPTION_SERVE],
                                  .key_file = arguments->values[OPTION_KEY],
                                  .insecure = arguments->given[OPTION_INSECURE]};
    if (arguments->given[OPTION_SERVE] &&
        !world_server_open(&all->serve, all->work.world, &listener)) {
        return false;
    }
    if (!arguments->given[OPTION_INSPECT]) {
        return true;
    }
    qn_inspector_desc desc = {
        .port = port, .title = arguments->operands[0], .server = all->serve.server};
    all->inspector = inspect_open(all->work.world, &desc);
    all->watch.inspector = all->inspector;
    return all->inspector != NULL;
}

static exit_status run(const command_arguments *arguments) {
    double numbers[STEPPING_OPTIONS];
    if (!stepping_read_numbers(&run_command, arguments, numbers)) {
        return STATUS_USAGE;
    }
    if (arguments->given[OPTION_KEY] && !arguments->given[OPTION_SERVE]) {
        return command_misused(&run_command, "--key goes with --serve", NULL, NULL);
    }
    if (arguments->given[OPTION_INSECURE] && !arguments->given[OPTION_SERVE]) {
        return command_misused(&run_command, "--insecure goes with --serve", NULL, NULL);
    }
    uint64_t seed = 0;
    if (!stepping_read_seed(&run_command, arguments->values[OPTION_SEED], &seed)) {
        return STATUS_USAGE;
    }
    double port = 0;
    if (!command_read_number(&run_command, arguments->values[OPTION_INSPECT], &inspect_port_rule,
                             &port)) {
        return STATUS_USAGE;
    }
    if (!session_may_save_after(arguments->values[OPTION_SAVE], arguments->operands,
                                arguments->operand_count)) {
        return STATUS_FAILED;
    }
    runner all = {0};
    session *work = &all.work;
    bool loaded = session_open_threaded(work, (uint32_t)numbers[OPTION_THREADS]);
    work->limits = (qn_lua_limits){.memory = (size_t)numbers[OPTION_MEMORY] << 20,
                                   .instructions = (uint64_t)numbers[OPTION_INSTRUCTIONS]};
    work->save_path = arguments->values[OPTION_SAVE];
    work->reruns_scripts = arguments->given[OPTION_WATCH];
    work->script_arguments = arguments->script_words;
    work->script_argument_count = arguments->script_word_count;
    work->has_seed = arguments->given[OPTION_SEED];
    work->seed = seed;
    loaded = loaded && resume_load_files(work, arguments->operands, arguments->operand_count) &&
             session_seed(work);
    pace_catch_signals();
    loaded = loaded && open_services(&all, arguments, (uint16_t)port);
    if (loaded) {
        run_steps(&all, arguments, numbers);
        session_save(work);
    }
    qn_inspector_destroy(all.inspector);
    world_server_close(&all.serve);
    file_watch_close(&all.watch);
    session_close(work);
    return loaded && !work->failed ? STATUS_DONE : STATUS_FAILED;
}

const command run_command = {
    .name = "run",
    .usage = "FILE... [--steps N] [--hz N] [--dt SECONDS] [--seed N] [--threads N] [--watch] "
             "[--save OUT] [--memory MIB] [--instructions N] [--serve [HOST:]PORT] [--key FILE] "
             "[--insecure] [--inspect PORT] [-- ARGUMENT...]",
    .summary = "Load scenes and run Lua scripts, in order, and then step the world",
    .example = "quoin run level.yaml game.lua --steps 600 --seed 7 -- hard",
    .options =
        {
            [OPTION_STEPS] = {"--steps", "Step so often; without --hz, as fast as possible", "N"},
            [OPTION_HZ] = {"--hz", "Steps a second; default: 60", "N"},
            [OPTION_DT] = {"--dt", "The length of a step; default: 1 over --hz", "SECONDS"},
            [OPTION_SEED] = {"--seed", "Seed the world's random streams and math.random", "N"},
            [OPTION_THREADS] = {"--threads", "The world's threads; default: 1", "N"},
            [OPTION_MEMORY] = {"--memory", "Limit the scripts' memory", "MIB"},
            [OPTION_INSTRUCTIONS] = {"--instructions", "Limit one run of a script or system", "N"},
            [OPTION_WATCH] = {"--watch", "Reload scenes and scripts when their files change", NULL},
            [OPTION_SERVE] = {"--serve", "Replicate the world to clients, at [HOST:]PORT", "PORT"},
            [OPTION_KEY] = {"--key", "Serve only those who hold a token of this key", "FILE"},
            [OPTION_INSECURE] = {"--insecure",
                                 "Allow serving beyond loopback without a key, to anyone", NULL},
            [OPTION_INSPECT] = INSPECT_OPTION,
            [OPTION_SAVE] = {"--save", "Save the world as a scene or a snapshot when the run ends",
                             "OUT"},
        },
    .least_operands = 1,
    .most_operands = SIZE_MAX,
    .takes_script_words = true,
    .run = run,
};
