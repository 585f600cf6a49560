// What a later layer makes for a query, such as an update, and what is destroyed along with it.
#ifndef QUOIN_QUERY_MATCH_DEPENDENT_H
#define QUOIN_QUERY_MATCH_DEPENDENT_H

#include "base/compiler.h"

// The first member of its owner.
typedef struct qn_dependent {
    struct qn_dependent *next;
    struct qn_dependent **link;                      // what points at it
    void (*destroy)(struct qn_dependent *dependent); // which must take it off its list
} qn_dependent;

QN_INLINE void qn_dependent_add(qn_dependent **list, qn_dependent *dependent,
                                void (*destroy)(qn_dependent *dependent)) {
    *dependent = (qn_dependent){.next = *list, .link = list, .destroy = destroy};
    if (dependent->next != NULL) {
        dependent->next->link = &dependent->next;
    }
    *list = dependent;
}

QN_INLINE void qn_dependent_remove(qn_dependent *dependent) {
    *dependent->link = dependent->next;
    if (dependent->next != NULL) {
        dependent->next->link = dependent->link;
    }
}

#endif
