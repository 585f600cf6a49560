#include "query/syntax/parser.h"

bool qn_parser_enter(qn_parser *p) {
    if (++p->depth <= QN_MAX_QUERY_DEPTH) {
        return true;
    }
    p->s->at--;
    return qn_scan_fail(p->s, QN_ERROR_LIMIT, "a query may nest at most %d deep",
                        QN_MAX_QUERY_DEPTH);
}

bool qn_parser_leave(qn_parser *p, const char *symbol) {
    p->depth--;
    return qn_scan_expect(p->s, symbol);
}

bool qn_parser_add_fetch(qn_parser *p, qn_fetch fetch, qn_fetch_note note) {
    return qn_assemble_fetch(p->tree, fetch, note) || qn_scan_point(p->s, note.at);
}
