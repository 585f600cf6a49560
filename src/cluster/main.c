// The command `quoin-cluster`. Every rank runs it, and only the first speaks for all.
#define _POSIX_C_SOURCE 200809L

#include "cli/options/parse.h"
#include "cli/support/text.h"
#include "cluster/run.h"

#include <quoin/cluster.h>
#include <quoin/quoin.h>
#include <quoin/snapshot.h>

#include <errno.h>
#include <mpi.h>
#include <string.h>

static void print_error(const qn_error *error, void *context) {
    (void)context;
    text_print_message("quoin-cluster: ", error->message);
}

static exit_status convert(const command_arguments *arguments) {
    qn_world *world = qn_world_create(&(qn_world_desc){.on_error = {print_error, NULL}});
    const bool converted = world != NULL &&
                           qn_cluster_load_whole(world, arguments->operands[0]) == QN_OK &&
                           qn_snapshot_save(world, arguments->operands[1], NULL) == QN_OK;
    qn_world_destroy(world);
    return converted ? STATUS_DONE : STATUS_FAILED;
}

static const command convert_command = {
    .program = "quoin-cluster",
    .name = "convert",
    .usage = "IN.qnc OUT.qns",
    .summary = "Make an ordinary snapshot of a cluster's, on one machine",
    .example = "quoin-cluster convert flock.qnc flock.qns",
    .least_operands = 2,
    .most_operands = 2,
    .run = convert,
};

static exit_status run_on_all_ranks(int count, char **words) {
    int provided = 0;
    int rank = 0;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_SERIALIZED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    // All ranks would make the same complaint about their arguments.
    if (rank != 0) {
        cluster_silence_until_run();
    }
    const exit_status status = command_run(&cluster_run_command, count, words);
    (void)fflush(NULL);
    MPI_Finalize();
    return status;
}

static exit_status dispatch(int count, char **words) {
    const char *first = count > 0 ? words[0] : "";
    if (strcmp(first, cluster_run_command.name) == 0) {
        return run_on_all_ranks(count, words);
    }
    if (strcmp(first, convert_command.name) == 0) {
        return command_run(&convert_command, count, words);
    }
    if (strcmp(first, "--version") == 0) {
        printf("quoin-cluster %s\n", QN_VERSION);
        return STATUS_DONE;
    }
    const bool is_asked = command_asks_help(first) || strcmp(first, "help") == 0;
    (void)fprintf(is_asked ? stdout : stderr,
                  "Usage: quoin-cluster COMMAND [ARGUMENT...]\n\nCommands:\n  run      %s\n"
                  "  convert  %s\n\nquoin-cluster COMMAND --help describes one.\n",
                  cluster_run_command.summary, convert_command.summary);
    return is_asked ? STATUS_DONE : STATUS_USAGE;
}

int main(int argc, char **argv) {
    const exit_status status = dispatch(argc - 1, argv + 1);
    if (fflush(stdout) != 0 || ferror(stdout)) {
        (void)fprintf(stderr, "quoin-cluster: cannot write the output: %s\n", strerror(errno));
        return STATUS_FAILED;
    }
    return (int)status;
}
