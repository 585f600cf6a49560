// A query given as lists of texts, as a script's tables give it.
#ifndef QUOIN_QUERY_SYNTAX_LISTS_H
#define QUOIN_QUERY_SYNTAX_LISTS_H

#include <stddef.h>

// Each text is read by itself, so none can change what another means.
typedef struct qn_query_lists {
    const char *const *fetches; // each has any number; with none at all the query fetches Entity
    size_t fetch_count;
    const char *const *filters; // all of which must hold
    size_t filter_count;
} qn_query_lists;

#endif
