// The table of `--report`.
#ifndef QUOIN_CLUSTER_REPORT_H
#define QUOIN_CLUSTER_REPORT_H

#include <quoin/cluster.h>

// Collective. The first rank prints it on standard error.
bool cluster_print_report(qn_cluster *cluster, double step_seconds);

#endif
