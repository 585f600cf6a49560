// Putting a syntax tree together. Every way of writing a query goes through these calls, which
// merge repeats and flatten groups, so the same query always gives the same tree.
//
// A function that fails leaves a message without a position, since only its caller knows of one.
#ifndef QUOIN_QUERY_SYNTAX_ASSEMBLE_H
#define QUOIN_QUERY_SYNTAX_ASSEMBLE_H

#include "query/syntax/syntax.h"

typedef struct qn_assembler {
    const qn_heap *heap;
    qn_arena *arena; // where the tree is kept
    qn_error *error;
    qn_syntax *syntax; // zeroed at first; even after a failure its parameters must be freed
    qn_fetch fetches[QN_MAX_FETCHES]; // until qn_assemble_finish
    qn_fetch_note notes[QN_MAX_FETCHES];
} qn_assembler;

// Zeroed memory that lasts as long as the tree.
void *qn_assemble_allocate(qn_assembler *tree, size_t count, size_t size);

// The names that these are given must last as long as the tree.
// Merges a repeated read, and refuses a repeated write.
bool qn_assemble_fetch(qn_assembler *tree, qn_fetch fetch, qn_fetch_note note);
bool qn_assemble_allow(qn_assembler *tree, qn_word name);
bool qn_assemble_parameter(qn_assembler *tree, qn_clause *clause, const char *name);
bool qn_assemble_variable(qn_assembler *tree, const char *name);

// The same as qn_assemble_parameter, for any place that holds a parameter's number.
bool qn_assemble_number_parameter(qn_assembler *tree, const char *name, uint32_t *number);

// Whether a term on a space has as many arguments as one of its forms.
bool qn_assemble_check_arguments(qn_assembler *tree, const qn_clause *clause);

// After the last fetch, and once the filter is set.
bool qn_assemble_finish(qn_assembler *tree);

// These give null on failure, and pass a null argument on as a failure.
qn_clause *qn_clause_make(qn_assembler *tree, qn_term_kind kind, qn_word name);
qn_clause *qn_clause_negate(qn_assembler *tree, qn_clause *clause);

// The finished clause `()`, which every entity passes.
qn_clause *qn_clause_always(qn_assembler *tree);

// Adds a finished clause to a group, flattening it.
bool qn_clause_append(qn_clause *group, qn_clause *clause);

// Finishes a clause. A group loses its repeats, and a group of one becomes that one.
qn_clause *qn_clause_finish(qn_clause *clause);

#endif
