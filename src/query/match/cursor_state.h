// Where a cursor's spans come from, or why it has none.
#ifndef QUOIN_QUERY_MATCH_CURSOR_STATE_H
#define QUOIN_QUERY_MATCH_CURSOR_STATE_H

typedef enum qn_cursor_state {
    QN_CURSOR_OVER,
    QN_CURSOR_ONE, // it holds the one row that qn_query_match found
    QN_CURSOR_TABLES,
    QN_CURSOR_PLAN,
    QN_CURSOR_DRIVER,
    QN_CURSOR_SHORTLIST, // whose edition is the cursor's `end`
    QN_CURSOR_RESOURCES, // the one batch of a query of resources alone
} qn_cursor_state;

#endif
