#include "cluster/report.h"

#include "cli/support/memory.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

bool cluster_print_report(qn_cluster *cluster, double step_seconds) {
    const int size = qn_cluster_size(cluster);
    qn_rank_stats *ranks = resize_or_exit(NULL, (size_t)size, sizeof *ranks);
    const bool gathered = qn_cluster_stats(cluster, ranks) == QN_OK;
    if (gathered && qn_cluster_rank(cluster) == 0) {
        (void)fprintf(stderr, "%5s %12s %10s %12s %14s %11s %10s\n", "rank", "entities", "ghosts",
                      "migrated", "bytes sent", "exchange s", "waiting s");
        for (int rank = 0; rank < size; rank++) {
            const qn_rank_stats *own = &ranks[rank];
            (void)fprintf(stderr,
                          "%5d %12" PRIu64 " %10" PRIu64 " %12" PRIu64 " %14" PRIu64
                          " %11.3f %10.3f\n",
                          rank, own->entities, own->ghosts, own->migrated, own->bytes_sent,
                          own->exchange_seconds, own->waiting_seconds);
        }
        (void)fprintf(stderr, "steps: %.3f s, exchanges: %" PRIu64 ", balances: %" PRIu64 "\n",
                      step_seconds, ranks->exchanges, ranks->balances);
    }
    free(ranks);
    return gathered;
}
