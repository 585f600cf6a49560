// Which fields of a type are saved.
#ifndef QUOIN_SCENE_SAVE_FIELDS_H
#define QUOIN_SCENE_SAVE_FIELDS_H

#include <quoin/type.h>

// What an array or a list is of, through any number of them. Any other type is its own.
const qn_type *qn_innermost_type(const qn_type *type);

// A struct's next field that is saved, from `*index` on, which it advances; null past the last.
const qn_field *qn_next_saved_field(const qn_type *type, size_t *index);

// The first opaque struct among what is saved of the type, or null.
const qn_type *qn_find_opaque(const qn_type *type);

#endif
