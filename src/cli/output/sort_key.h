// The value of each match that `--sort` names.
#ifndef QUOIN_CLI_OUTPUT_SORT_KEY_H
#define QUOIN_CLI_OUTPUT_SORT_KEY_H

#include <quoin/quoin.h>

typedef enum sort_source {
    SORT_BY_ENTITY,
    SORT_BY_VARIABLE,
    SORT_BY_FIELD,
    SORT_BY_PRESENCE,
    SORT_BY_TARGET,
} sort_source;

typedef struct sort_key {
    sort_source source;
    const qn_component_info *info;
    size_t fetch;     // its position, or SIZE_MAX for a component of the match that is not fetched
    const char *path; // within the component
} sort_key;

// `text` is a column's heading, a part of such a field, or a field of the match. It must outlast
// the key. A failure goes to the world's error handler.
bool sort_key_find(const qn_world *world, const qn_query *query, const char *text, sort_key *key);

// Null if the row has none. An enum gives its number.
qn_scalar sort_key_read(const qn_world *world, const sort_key *key, const qn_iter *it, size_t row);

#endif
