// Binding a filter's clauses.
#ifndef QUOIN_QUERY_COMPILE_BIND_FILTER_H
#define QUOIN_QUERY_COMPILE_BIND_FILTER_H

#include "query/compile/binder.h"

bool qn_fetches_only_resources(const qn_syntax *syntax);

// Whether a term on this component is about the resource, and not about the match.
bool qn_is_about_resource(const qn_syntax *syntax, const char *name);

// Finds the two names of `Relation*:Name`, as qn_bind_name does, and checks that they suit it.
bool qn_bind_inherited_names(qn_binder *b, qn_word relation_name, qn_word name, qn_info **relation,
                             qn_info **info);

// These give null on failure, and take no clause that joins.
qn_node *qn_bind_filter(qn_binder *b, const qn_clause *clause);

// For an entity other than the match.
qn_node *qn_bind_filter_of_other(qn_binder *b, const qn_clause *clause);

// The term that an entity has the component, or an ancestor does. Either may be null.
qn_node *qn_bind_inherits(qn_binder *b, qn_info *relation, qn_info *info);

// `relation{target_filter}`, worked out before a run if it is `transitive` or `ahead`.
qn_node *qn_bind_links_if(qn_binder *b, qn_info *relation, bool transitive, bool ahead,
                          qn_node *target_filter);

#endif
