// A field as an update or a summary names it, and the fetch of the query that it is read through.
//
// A function that fails leaves a message, without reporting it.
#ifndef QUOIN_UPDATE_COMPILE_REFERENCE_H
#define QUOIN_UPDATE_COMPILE_REFERENCE_H

#include "query/match/matcher.h"

// Whose field a reference names.
typedef enum qn_holder {
    QN_HOLDER_MATCH,
    QN_HOLDER_RESOURCE,
    QN_HOLDER_TARGET,
    QN_HOLDER_VARIABLE, // without a name, it is the variable's entity itself
    QN_HOLDER_ENTITY,   // nobody's: it is `Entity`, the match itself
} qn_holder;

// `[res] Name path`, with `Relation:`, `Relation+:`, `Relation*:` or `@variable:` before the name;
// or `@variable` alone.
typedef struct qn_reference {
    qn_word name; // without text if it was left out
    qn_word path;
    const char *relation;
    const char *variable;
    bool ancestor; // also if it is inherited, as in a fetch
    bool inherited;
    bool resource;

    // What checking finds.
    qn_holder holder;
    const qn_fetch *fetch;
    const qn_info *info; // null for an entity itself, and until a late component is registered
    qn_field_path field; // without a type until then
} qn_reference;

QN_INLINE bool qn_reference_is_scattered(const qn_reference *reference) {
    return reference->holder == QN_HOLDER_TARGET || reference->holder == QN_HOLDER_VARIABLE ||
           reference->field.hops != NULL;
}

QN_INLINE bool qn_begins_path(const char *at) {
    return (at[0] == '.' && !qn_is_digit(at[1])) || (at[0] == '[' && qn_is_digit(at[1]));
}

// Reads `@name`, which begins right at the scanner's position.
bool qn_reference_parse_variable(qn_scanner *s, const char **variable);

// Reads one into a zeroed reference.
bool qn_reference_parse(qn_scanner *s, qn_reference *reference);

// The fetch that answers a reference with a name or a variable, or null.
const qn_fetch *qn_reference_fetch(const qn_syntax *syntax, const qn_reference *reference);

// Finds its holder, its fetch and its component, and leaves the path to the caller. `at` is where
// it begins in the scanner's text.
bool qn_reference_bind(qn_scanner *s, const qn_matcher *matcher, qn_reference *reference,
                       uint32_t at);

// Whether two that have been resolved name one field of one component, with one kind of holder.
bool qn_references_meet(const qn_reference *a, const qn_reference *b);

#endif
