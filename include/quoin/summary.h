// Summaries: counts, sums, means and extremes of a query's matches, as a whole or in groups.
//
//     count, mean(Health.hp), max(Health.hp)     by     Team.id
//
// The result is a table with a row for each group. Its columns are the keys, then the measures. A
// summary is used wherever its query may be, except in a parallel system. Each of its texts has a
// query's limit, QN_MAX_QUERY_TEXT.
#ifndef QUOIN_SUMMARY_H
#define QUOIN_SUMMARY_H

#include "query.h"

QN_BEGIN_DECLARATIONS

#define QN_MAX_SUMMARY_COLUMNS 64

typedef struct qn_summary qn_summary;

typedef struct qn_summary_desc {
    const char *text;    // the measures: "count, sum(Mass.kg)"
    const char *by;      // the keys: "Team.id, ChildOf"; without any there is always one row
    const char *sort_by; // a column, such as "count"; rows are otherwise in the order of their keys
    bool descending;     // null and NaN come last either way
} qn_summary_desc;

// What it reads must be a fetch of the query. On failure the message shows the text, with a caret
// at the fault. Destroying the query destroys the summaries that are left. Destroying null is
// ignored.
QN_API qn_summary *qn_summary_create(qn_query *query, const qn_summary_desc *desc);
QN_API void qn_summary_destroy(qn_summary *summary);

// Reads every match, as one run of the query, and replaces the rows. `rows`, unless null, is given
// their number. It allocates only for more groups than it has had before. A run that fails leaves
// no rows, and consumes no changes.
QN_API qn_status qn_summary_run(qn_summary *summary, size_t *rows);

typedef struct qn_summary_column {
    const char *label; // as it was written, without spaces to spare: "mean(Health.hp)"
    bool is_key;
    // Of the field, for a key, `min` and `max`; otherwise QN_KIND_I64 or QN_KIND_F64. A run brings
    // it up to date after a migration. QN_KIND_STRUCT until a late component is registered.
    qn_kind kind;
} qn_summary_column;

// It lasts as the summary does.
QN_API const qn_summary_column *qn_summary_columns(const qn_summary *summary, size_t *count);

// A cell of the last run, as qn_scalar_read gives values. It is QN_SCALAR_NULL for the key of the
// matches that lack it, for the mean or an extreme of no values, and on failure. A sum of integers
// is exact, or QN_SCALAR_REAL if it needs more than 64 bits. A string lasts until the next run,
// whatever happens to the world meanwhile.
QN_API qn_scalar qn_summary_get(const qn_summary *summary, size_t row, size_t column);

QN_END_DECLARATIONS

#endif
