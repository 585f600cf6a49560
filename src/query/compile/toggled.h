// Making a query take a component that is switched off for absent.
//
// A term on such a component gets a second one, on its tag. So all that reasons about filters, such
// as monitors and the scheduler, needs no rule of its own, and other queries are as they were.
#ifndef QUOIN_QUERY_COMPILE_TOGGLED_H
#define QUOIN_QUERY_COMPILE_TOGGLED_H

#include "query/compile/binder.h"

// The tag that makes the component absent for this query. Null if there is none, if the query has
// allow(Name), or if `info` is null.
qn_info *qn_bind_off_tag(const qn_binder *b, const qn_info *info);

// The term that an entity lacks the tag. Null on failure.
qn_node *qn_bind_is_on(qn_binder *b, qn_info *tag);

// Adds the terms on tags to a filter that is whole, and simplifies it. It does not enter the
// filters on targets, which have been finished by themselves. Null on failure, and for null.
qn_node *qn_bind_finish_filter(qn_binder *b, qn_node *filter);

#endif
