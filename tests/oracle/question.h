// Random queries, each spelt twice: in Quoin's language, and in SQL over the tables of twin.h. The
// SQL says what the manual says, and knows nothing of how a query runs.
#ifndef QUOIN_TESTS_ORACLE_QUESTION_H
#define QUOIN_TESTS_ORACLE_QUESTION_H

#include "twin.h"

// What a query may use. The test counts how often each comes up, and gives rows.
typedef enum question_feature {
    USES_OR,
    USES_NOT,
    USES_COMPARISON,
    USES_LINK,
    USES_TRANSITIVE,
    USES_OPTIONAL,
    USES_TARGET_FETCH,
    USES_HIDDEN,
    USES_SORT,
    USES_SYMMETRIC,
    USES_WITHIN,
    USES_NEAREST,
    USES_INSIDE,
    USES_INHERITANCE,
    USES_FETCHED_VARIABLE,
    USES_UNFETCHED_VARIABLE,
    USES_NEGATED_VARIABLE,
    USES_EITHER_BINDING,
    USES_REVERSE_BINDING,
    USES_UNTIED_BINDING,
    USES_FIELD_BINDING,
    USES_NEIGHBOURS,
    USES_IDENTITY,
    USES_TWO_FIELDS,
    FEATURE_COUNT,
} question_feature;

enum {
    MAX_COLUMNS = 10,
    MAX_VARIABLES = 6,
    MAX_ENTITIES = 64, // that a query speaks of
};

typedef struct phrase {
    char text[16384];
    size_t length;
} phrase;

void phrase_add(phrase *words, const char *format, ...) QN_PRINTF(2, 3);

typedef enum column_kind {
    COLUMN_MATCH,
    COLUMN_VARIABLE,
    COLUMN_PRESENCE,
    COLUMN_FIELD,
} column_kind;

// One for each fetch. In the SQL they are named c0, c1 and so on.
typedef struct question_column {
    column_kind kind;
    const twin_field *field;
    char label[48]; // as a summary names it
} question_column;

// Both spellings may have the parameters $target, $limit, $x and $y. The SQL also has $wrap_x and
// $wrap_y, and $hide0, $linked0, $hide1 and so on, from `sees_hidden` and `linked`.
typedef struct question {
    phrase quoin;
    phrase sql;
    question_column columns[MAX_COLUMNS]; // the first is the match
    size_t column_count;
    const twin_field *sort_by; // or null; the SQL gives its value after the other columns
    bool descending;
    // For the match and each variable: whether the query lets disabled entities through, and
    // whether it is a link's target, which may be disabled anyway.
    bool sees_hidden[MAX_ENTITIES];
    bool linked[MAX_ENTITIES];
    bool uses[FEATURE_COUNT];
} question;

// Terms nest up to `depth`. It has no more than `variables`, beside @this.
void question_invent(question *asked, random_source *random, int depth, int variables);

#endif
