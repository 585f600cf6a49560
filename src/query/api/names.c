// It goes by the syntax and not by the program, from which simplifying may have taken terms.
#include "query/api/names.h"

#include "query/match/matcher.h"

typedef struct name_search {
    qn_name_visitor *visit;
    void *context;
} name_search;

static void visit_read_name(const name_search *search, const char *name) {
    if (name != NULL && name[0] != '\0') {
        search->visit(name, false, search->context);
    }
}

static void visit_clause_names(const name_search *search, const qn_clause *clause) {
    for (; clause != NULL; clause = clause->next) {
        visit_read_name(search, clause->name.text);
        visit_read_name(search, clause->relation.text);
        if (clause->other != NULL) {
            visit_read_name(search, clause->other->name.text);
            visit_read_name(search, clause->other->relation.text);
        }
        visit_clause_names(search, clause->first);
    }
}

void qn_query_visit_names(const qn_query *query, qn_name_visitor *visit, void *context) {
    const name_search search = {visit, context};
    const qn_syntax *syntax = &query->matcher->syntax;
    for (uint32_t i = 0; i < syntax->fetch_count; i++) {
        const qn_fetch *fetch = &syntax->fetches[i];
        if (fetch->kind == QN_FETCH_ALL) {
            visit("*", fetch->mut, context);
        } else if (fetch->kind != QN_FETCH_ENTITY) {
            visit(fetch->name, fetch->mut, context);
        }
        visit_read_name(&search, fetch->relation_name);
    }
    visit_clause_names(&search, syntax->filter);
    visit_clause_names(&search, syntax->allowed);
}
