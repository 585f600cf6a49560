// An update on its way from text to a run.
//
// It is parsed once into steps for a stack of registers. It is checked against the components'
// types whenever those change, and planned, without allocating, whenever a parameter does.
#ifndef QUOIN_UPDATE_PROGRAM_H
#define QUOIN_UPDATE_PROGRAM_H

#include "update/compile/reference.h"
#include "update/run/staging.h"
#include "update/run/sum.h"
#include "update/run/written.h"

typedef struct qn_update_step {
    qn_operation operation;
    uint32_t at;
    qn_reference reference;
    const char *link_variable;  // of `Relation[@variable].field`
    const qn_fetch *link_fetch; // that gives the variable's entity
    // What its place in the expression calls for. Every kind of number suits any other. Null while
    // that depends on a component that is not registered yet.
    const qn_type *wanted;
    const qn_type *compared; // by == or !=; null for numbers
    bool is_staged;          // the field is one whose writes wait for the run's end
    qn_literal literal;      // of a parameter, its name; `bare` if that has no $
    uint32_t parameter;      // or QN_NO_INDEX
    bool is_enumerator;      // the bare name is no parameter after all
    // A sum's own field, which counts as zero so that the expression gives a term.
    bool is_old_total;
    bool draws_normal;   // rather than a uniform number, for QN_OPERATION_DRAW
    qn_random generator; // of that, during a run

    union {
        uint64_t bits;
        float single;
        double real;
        const char *string;
    } constant;                 // as the plan has it, of the array's kind
    qn_strided array;           // of the batch's first row; of whole values if it is scattered
    const void *const *targets; // in place of the array's place, for a value of other entities
    const void *shared;         // what all those targets are, if they are one
} qn_update_step;

// `a += b` has the steps of `a = a + b`.
typedef struct qn_assignment {
    uint32_t target; // its step, which the expression's follow
    uint32_t end;
    uint32_t text_end;
    bool idle;                // it names a component that is not registered yet
    bool scattered;           // some field is found row by row, and a row may lack it
    const qn_info *each_link; // the relation with many targets for whose every link it runs

    const qn_kernels *kernels; // null if it only copies what is no number
    bool integral;
    bool adds_scaled; // it is `a = a + b`, or that with `-` or with `b * k`
    uint32_t width;   // how many assignments run as this one, over flat arrays
    bool present;     // the batch has all that it names
    bool observed;    // during a run: what it writes has set observers

    qn_sum *sum;     // if it adds up a resource's field: the `total` of the first that does
    qn_sum total;    // during a run
    qn_exact *exact; // likewise, in a shard
    bool sums_alone; // nothing else in the update reads or writes that field
} qn_assignment;

typedef struct qn_update_name {
    const char *name;
    qn_scalar value; // owns its string
    bool bound;
    bool used; // as a parameter, rather than as an enumerator alone
} qn_update_name;

struct qn_update {
    qn_dependent dependent;
    qn_query *query;
    qn_matcher *matcher; // outlives `query`, if that is a system's
    const char *text;
    QN_VECTOR(qn_update_step) steps;
    QN_VECTOR(qn_assignment) assignments;
    QN_VECTOR(qn_update_name) names;
    const qn_real_kernels *reals;
    char *registers; // as many as the steps stack up, and one for scattered or selected fields
    uint32_t depth;
    uint64_t revision; // of the components, when it was last checked
    bool planned;
    bool draws;
    size_t rows_at_once; // that one assignment may be ahead of the next by
    bool matches_are_independent;
    bool writes_once; // a run comes to no value twice
    qn_staging staging;
    qn_written written;
    qn_arena arena;
    qn_arena paths; // what checking allocates
};

// At each level of brackets, an expression may stack two arguments and the left side of each of the
// five kinds of operator.
enum {
    QN_MAX_UPDATE_STACK = 7 * (QN_MAX_QUERY_DEPTH + 1)
};

// The kind of number that stands for a type in the kernels.
QN_INLINE qn_kind qn_kind_in_kernels(const qn_type *type) {
    if (type->kind == QN_KIND_BOOL) {
        return QN_KIND_U8;
    }
    return type->kind == QN_KIND_ENUM ? QN_KIND_I32 : type->kind;
}

// Whether an expression can work out a value of the type, rather than only copy one.
QN_INLINE bool qn_type_is_computable(const qn_type *type) {
    return qn_kind_is_number(qn_kind_in_kernels(type));
}

QN_INLINE bool qn_step_is_of_link(const qn_update_step *step) {
    return step->reference.info != NULL && step->reference.info->links != NULL;
}

// Whether its field is found row by row, rather than in an array.
QN_INLINE bool qn_step_is_scattered(const qn_update_step *step) {
    return qn_reference_is_scattered(&step->reference) || qn_step_is_of_link(step) ||
           step->is_staged;
}

QN_INLINE bool qn_step_is_parameter(const qn_update_step *step) {
    return step->parameter != QN_NO_INDEX && !step->is_enumerator;
}

// Whether the step gives the same for every row.
QN_INLINE bool qn_step_is_uniform(const qn_update_step *step) {
    return step->operation == QN_OPERATION_VALUE ||
           (step->operation == QN_OPERATION_FIELD && step->reference.holder == QN_HOLDER_RESOURCE);
}

#endif
