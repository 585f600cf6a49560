// Comparing and combining values field by field.
//
// A field here is whatever changes as a whole: a number, a string, a list, or a struct with hooks
// of its own. Other structs and arrays are taken apart. An item's position does not say which item
// it is once play has shifted a list, and only hooks know how their struct's members go together.
#ifndef QUOIN_HISTORY_FIELDS_H
#define QUOIN_HISTORY_FIELDS_H

#include "base/heap.h"

#include <quoin/type.h>

// Unlike qn_value_equal, it also looks at the members that a struct does not list.
bool qn_fields_differ(const qn_type *type, const void *a, const void *b);

// The change from one value to another.
typedef struct qn_field_change {
    const void *from;
    const void *to;
} qn_field_change;

// Makes, in uninitialised memory, a copy of `base` with the fields that the change has changed.
bool qn_fields_apply(const qn_heap *heap, const qn_type *type, void *result, const void *base,
                     qn_field_change change);

// The bytes of a value's strings and lists.
size_t qn_fields_weigh(const qn_type *type, const void *value);

#endif
