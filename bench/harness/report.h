// Printing results to standard output, a line a workload.
#ifndef BENCH_REPORT_H
#define BENCH_REPORT_H

#include "measure.h"

void print_table_heading(void);
void print_table_row(const bench_workload *workload, const bench_result *result);
void print_json_row(const bench_workload *workload, const bench_result *result);

#endif
