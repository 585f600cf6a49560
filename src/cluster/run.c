#define _POSIX_C_SOURCE 200809L

#include "cluster/run.h"

#include "cli/options/stepping.h"
#include "cli/support/text.h"
#include "cluster/report.h"
#include "cluster/scripts.h"

#include <quoin/scene.h>
#include <quoin/snapshot.h>

#include <fcntl.h>
#include <float.h>
#include <inttypes.h>
#include <mpi.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

enum {
    OPTION_HALO = STEPPING_OPTIONS,
    OPTION_SAVE_EVERY,
    NUMBER_OPTIONS,
    OPTION_PARTITION = NUMBER_OPTIONS,
    OPTION_SHARE,
    OPTION_SEED,
    OPTION_SAVE,
    OPTION_HASH,
    OPTION_REPORT,
};

static const number_rule rules[NUMBER_OPTIONS] = {
    [OPTION_HALO] = {0, DBL_MAX, 0, false, "--halo takes a distance from 0 up, not"},
    [OPTION_SAVE_EVERY] = {1, 1e15, 0, true, "--save-every takes a whole number above 0, not"},
};

typedef struct cluster_run {
    const command_arguments *arguments;
    double numbers[NUMBER_OPTIONS];
    qn_error first_error;
    cluster_scripts scripts;
} cluster_run;

// The process's own, like the signals and the streams that they are about.
static volatile sig_atomic_t is_interrupted;
static int kept_streams[] = {-1, -1};

void cluster_silence_until_run(void) {
    const int nowhere = open("/dev/null", O_WRONLY);
    for (int i = 0; i < 2 && nowhere >= 0; i++) {
        kept_streams[i] = dup(STDOUT_FILENO + i);
        (void)dup2(nowhere, STDOUT_FILENO + i);
    }
    if (nowhere >= 0) {
        (void)close(nowhere);
    }
}

static void end_silence(void) {
    for (int i = 0; i < 2; i++) {
        if (kept_streams[i] >= 0) {
            (void)dup2(kept_streams[i], STDOUT_FILENO + i);
            (void)close(kept_streams[i]);
        }
    }
}

static void note_interrupt(int number) {
    (void)number;
    is_interrupted = 1;
}

// A second signal ends the process at once.
static void catch_signals(void) {
    struct sigaction action = {.sa_handler = note_interrupt,
                               .sa_flags = (int)SA_RESETHAND | SA_RESTART};
    sigemptyset(&action.sa_mask);
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    sigaction(SIGUSR1, &action, NULL);
}

// Nothing is printed before the ranks have agreed on one message.
static void keep_error(const qn_error *error, void *context) {
    cluster_run *run = context;
    if (run->first_error.status == QN_OK) {
        run->first_error = *error;
    }
}

static bool has_extension(const char *path, const char *extension) {
    const char *dot = strrchr(path, '.');
    return dot != NULL && strcasecmp(dot, extension) == 0;
}

static bool needs_cluster(const char *path) {
    return has_extension(path, ".lua") || has_extension(path, ".qnc");
}

// Every rank loads all of such a file, before there is a cluster.
static bool load_whole_file(qn_world *world, const char *path) {
    if (!has_extension(path, ".qns")) {
        return qn_scene_load(world, &(qn_scene_desc){.path = path, .allow_unbound = true}, NULL) ==
               QN_OK;
    }
    const qn_snapshot_load_desc desc = {.path = path,
                                        .merge = qn_world_get_stats(world).entities > 0};
    return qn_snapshot_load(world, &desc) == QN_OK;
}

static bool give_seed(const cluster_run *run) {
    qn_world *world = run->scripts.world;
    const qn_component streams = qn_component_id("QuoinRandom", strlen("QuoinRandom"));
    const bool has_own =
        qn_component_get_info(world, streams) != NULL && qn_resource_entity_id(world, streams) != 0;
    return has_own || qn_random_set_seed(world, run->scripts.seed) == QN_OK;
}

static bool load_in_cluster(cluster_run *run, const char *path) {
    if (has_extension(path, ".lua")) {
        return cluster_scripts_run(&run->scripts, path);
    }
    if (has_extension(path, ".qnc")) {
        return qn_cluster_load(run->scripts.cluster, path) == QN_OK;
    }
    qn_fail(run->scripts.world, QN_ERROR_INVALID,
            "%s must come before the scripts, since every rank loads all of a scene or an ordinary "
            "snapshot",
            path);
    return false;
}

static bool share_components(const cluster_run *run) {
    const char *names = run->arguments->values[OPTION_SHARE];
    while (names != NULL && *names != '\0') {
        const size_t length = strcspn(names, ",");
        const qn_component_info *info = qn_component_find(run->scripts.world, names, length);
        if (info == NULL || qn_cluster_share(run->scripts.cluster, info->component) != QN_OK) {
            return false;
        }
        names += length + (names[length] == ',');
    }
    return true;
}

static bool run_steps(cluster_run *run) {
    const command_arguments *arguments = run->arguments;
    qn_world *world = run->scripts.world;
    qn_cluster *cluster = run->scripts.cluster;
    const double dt =
        arguments->given[OPTION_DT] ? run->numbers[OPTION_DT] : 1 / run->numbers[OPTION_HZ];
    const uint64_t steps =
        arguments->given[OPTION_STEPS] ? (uint64_t)run->numbers[OPTION_STEPS] : UINT64_MAX;
    const uint64_t save_every = (uint64_t)run->numbers[OPTION_SAVE_EVERY];
    for (uint64_t step = 0; step < steps; step++) {
        bool stops = is_interrupted || cluster_scripts_have_stopped(&run->scripts) ||
                     (!arguments->given[OPTION_STEPS] && !stepping_has_work(world));
        if (qn_cluster_any(cluster, &stops) != QN_OK) {
            return false;
        }
        if (stops) {
            return true;
        }
        if (save_every > 0 && step > 0 && step % save_every == 0 &&
            qn_cluster_save(cluster, arguments->values[OPTION_SAVE]) != QN_OK) {
            return false;
        }
        if (qn_step(world, dt) != QN_OK) {
            return false;
        }
    }
    return true;
}

static bool finish_run(const cluster_run *run, double step_seconds) {
    const command_arguments *arguments = run->arguments;
    qn_cluster *cluster = run->scripts.cluster;
    uint64_t hash = 0;
    if (qn_cluster_sync(cluster) != QN_OK ||
        (arguments->given[OPTION_SAVE] &&
         qn_cluster_save(cluster, arguments->values[OPTION_SAVE]) != QN_OK) ||
        (arguments->given[OPTION_HASH] && qn_cluster_hash(cluster, &hash) != QN_OK)) {
        return false;
    }
    if (arguments->given[OPTION_HASH] && qn_cluster_rank(cluster) == 0) {
        printf("%016" PRIx64 "\n", hash);
    }
    return !arguments->given[OPTION_REPORT] || cluster_print_report(cluster, step_seconds);
}

static bool run_in_cluster(cluster_run *run, size_t first_file) {
    const command_arguments *arguments = run->arguments;
    for (size_t i = first_file; i < arguments->operand_count; i++) {
        if (!load_in_cluster(run, arguments->operands[i])) {
            return false;
        }
    }
    if (!share_components(run) || qn_cluster_sync(run->scripts.cluster) != QN_OK) {
        return false;
    }
    catch_signals();
    const double start = MPI_Wtime();
    return run_steps(run) && finish_run(run, MPI_Wtime() - start);
}

// A rank that has failed before there is a cluster makes one all the same, to tell the others.
static bool run_world(cluster_run *run) {
    const command_arguments *arguments = run->arguments;
    qn_world *world = run->scripts.world;
    size_t file = 0;
    bool loaded = true;
    for (; loaded && file < arguments->operand_count && !needs_cluster(arguments->operands[file]);
         file++) {
        loaded = load_whole_file(world, arguments->operands[file]);
    }
    loaded = loaded && give_seed(run);
    const qn_cluster_desc desc = {.partition = arguments->values[OPTION_PARTITION],
                                  .halo = run->numbers[OPTION_HALO]};
    qn_cluster *cluster = qn_cluster_create(world, &desc);
    if (cluster == NULL) {
        return false;
    }
    run->scripts.cluster = cluster;
    if (!loaded) {
        qn_cluster_fail(cluster, run->first_error.message);
    } else if (!run_in_cluster(run, file)) {
        qn_cluster_fail(cluster, qn_last_error(world)->message);
    }
    const qn_error *failure = qn_cluster_failure(cluster);
    run->first_error = failure != NULL ? *failure : (qn_error){0};
    // Scripts go first, since their finalisers may still use the cluster.
    cluster_scripts_close(&run->scripts);
    qn_cluster_destroy(cluster);
    return run->first_error.status == QN_OK;
}

static exit_status read_arguments(cluster_run *run) {
    const command *self = &cluster_run_command;
    const char *const *values = run->arguments->values;
    if (!stepping_read_numbers(self, run->arguments, run->numbers)) {
        return STATUS_USAGE;
    }
    for (int option = STEPPING_OPTIONS; option < NUMBER_OPTIONS; option++) {
        if (!command_read_number(self, values[option], &rules[option], &run->numbers[option])) {
            return STATUS_USAGE;
        }
    }
    if (values[OPTION_PARTITION] == NULL || values[OPTION_HALO] == NULL) {
        return command_misused(self, "--partition and --halo are needed", NULL, NULL);
    }
    if (!stepping_read_seed(self, values[OPTION_SEED], &run->scripts.seed)) {
        return STATUS_USAGE;
    }
    if (values[OPTION_SAVE] != NULL && !has_extension(values[OPTION_SAVE], ".qnc")) {
        return command_misused(self, "--save takes a name that ends in .qnc, not",
                               values[OPTION_SAVE], NULL);
    }
    if (values[OPTION_SAVE_EVERY] != NULL && values[OPTION_SAVE] == NULL) {
        return command_misused(self, "--save-every goes with --save", NULL, NULL);
    }
    return STATUS_DONE;
}

static exit_status run_command(const command_arguments *arguments) {
    cluster_run run = {.arguments = arguments};
    const exit_status status = read_arguments(&run);
    if (status != STATUS_DONE) {
        return status;
    }
    end_silence();
    run.scripts.limits =
        (qn_lua_limits){.memory = (size_t)run.numbers[OPTION_MEMORY] << 20,
                        .instructions = (uint64_t)run.numbers[OPTION_INSTRUCTIONS]};
    run.scripts.words = arguments->script_words;
    run.scripts.word_count = arguments->script_word_count;
    run.scripts.world = qn_world_create(&(qn_world_desc){
        .on_error = {keep_error, &run}, .threads = (uint32_t)run.numbers[OPTION_THREADS]});
    if (run.scripts.world == NULL) {
        text_print_message("quoin-cluster: ", run.first_error.message);
        MPI_Abort(MPI_COMM_WORLD, STATUS_FAILED);
    }
    const bool succeeded = run_world(&run);
    int rank = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (!succeeded && rank == 0) {
        text_print_message("quoin-cluster: ", run.first_error.message);
    }
    qn_world_destroy(run.scripts.world);
    return succeeded ? STATUS_DONE : STATUS_FAILED;
}

const command cluster_run_command = {
    .program = "quoin-cluster",
    .name = "run",
    .usage =
        "FILE... --partition COMPONENT --halo DISTANCE [--steps N] [--hz N] [--dt SECONDS] "
        "[--seed N] [--threads N] [--share NAME,...] [--save OUT.qnc] [--save-every N] [--hash] "
        "[--report] [--memory MIB] [--instructions N] [-- ARGUMENT...]",
    .summary = "Run scripts as one world over all ranks of an MPI job",
    .example =
        "mpiexec -n 4 quoin-cluster run flock.lua --partition Position --halo 5 --steps 600 --hash",
    .options =
        {
            [OPTION_PARTITION] = {"--partition", "The component whose space is partitioned",
                                  "NAME"},
            [OPTION_HALO] = {"--halo", "The farthest that a search or a link reaches", "DISTANCE"},
            [OPTION_SHARE] = {"--share", "Components that scripts get from neighbours", "NAMES"},
            [OPTION_STEPS] = {"--steps", "Step so often; default: until it is stopped", "N"},
            [OPTION_HZ] = {"--hz", "Steps in a second of the world's time; default: 60", "N"},
            [OPTION_DT] = {"--dt", "The length of a step; default: 1 over --hz", "SECONDS"},
            [OPTION_SEED] = {"--seed", "Seed the world's random streams and math.random", "N"},
            [OPTION_THREADS] = {"--threads", "Each rank's threads; default: 1", "N"},
            [OPTION_MEMORY] = {"--memory", "Limit each rank's scripts' memory", "MIB"},
            [OPTION_INSTRUCTIONS] = {"--instructions", "Limit one run of a script or system", "N"},
            [OPTION_SAVE] = {"--save", "Save a cluster's snapshot when the run ends", "OUT"},
            [OPTION_SAVE_EVERY] = {"--save-every", "Save it after every so many steps too", "N"},
            [OPTION_HASH] = {"--hash", "Print a hash that no number of ranks changes", NULL},
            [OPTION_REPORT] = {"--report", "Print each rank's load, ghosts, bytes and times", NULL},
        },
    .least_operands = 1,
    .most_operands = SIZE_MAX,
    .takes_script_words = true,
    .run = run_command,
};
