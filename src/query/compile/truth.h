// Reasoning about a filter while only some components are known to be present or absent.
#ifndef QUOIN_QUERY_COMPILE_TRUTH_H
#define QUOIN_QUERY_COMPILE_TRUTH_H

typedef enum qn_truth {
    QN_IS_FALSE,
    QN_IS_TRUE,
    QN_IS_OPEN
} qn_truth;

// What qn_info.assumed can say. Whoever assumes something puts QN_UNKNOWN back before returning.
enum {
    QN_UNKNOWN,
    QN_PRESENT,
    QN_ABSENT
};

#endif
