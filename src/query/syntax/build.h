// Turning the structs of <quoin/builder.h> into a tree.
//
// It refuses whatever text could not say, so that qn_query_text always parses to the same query.
#ifndef QUOIN_QUERY_SYNTAX_BUILD_H
#define QUOIN_QUERY_SYNTAX_BUILD_H

#include "query/syntax/assemble.h"
#include "storage/store.h"

// The store gives the names of components that are given by id. On failure it leaves a message.
bool qn_build_query(qn_assembler *tree, const qn_store *store, const qn_query_desc *desc);

#endif
