#include "summary/check.h"

static const qn_fetch *find_presence(const qn_syntax *syntax, const char *name) {
    for (uint32_t i = 0; i < syntax->fetch_count; i++) {
        const qn_fetch *fetch = &syntax->fetches[i];
        if (fetch->kind == QN_FETCH_HAS && strcmp(fetch->name, name) == 0) {
            return fetch;
        }
    }
    return NULL;
}

static bool check_presence(qn_scanner *s, const qn_matcher *matcher, qn_summary_term *term) {
    qn_reference *reference = &term->reference;
    reference->fetch = find_presence(&matcher->syntax, reference->name.text);
    if (reference->fetch == NULL) {
        reference->fetch = qn_reference_fetch(&matcher->syntax, reference);
    }
    if (reference->fetch == NULL || reference->fetch->kind == QN_FETCH_ALL) {
        return qn_scan_fail_at(s, term->at, QN_ERROR_INVALID, "the query does not fetch has(%s)",
                               reference->name.text);
    }
    term->source = QN_SOURCE_PRESENCE;
    reference->field = (qn_field_path){.type = qn_type_primitive(QN_KIND_BOOL)};
    return true;
}

// A relation stands for the target of the match's link, and a path leads into that link's data.
static bool check_link(qn_scanner *s, qn_summary_term *term) {
    qn_reference *reference = &term->reference;
    const char *name = reference->info->name;
    if (reference->info->about.is.many) {
        return qn_scan_fail_at(s, term->at, QN_ERROR_INVALID,
                               "%s has many targets; for a row a link, put %s[@target] in the "
                               "query's filter, fetch @target, and use that here",
                               name, name);
    }
    if (reference->fetch->kind == QN_FETCH_ALL || reference->holder != QN_HOLDER_MATCH) {
        return qn_scan_fail_at(s, term->at, QN_ERROR_INVALID,
                               "%s is a relation, which the query must fetch by that name alone",
                               name);
    }
    if (reference->path.text[0] != '\0') {
        return qn_field_resolve(s, reference->info->about.type, reference->path, &reference->field);
    }
    term->source = QN_SOURCE_TARGET;
    reference->field.type = qn_type_primitive(QN_KIND_ENTITY);
    return true;
}

static bool find_source(qn_scanner *s, const qn_matcher *matcher, qn_summary_term *term) {
    qn_reference *reference = &term->reference;
    term->source = QN_SOURCE_NOTHING;
    if (term->measure == QN_MEASURE_ROWS) {
        return true;
    }
    if (term->tests_presence) {
        return check_presence(s, matcher, term);
    }
    if (!qn_reference_bind(s, matcher, reference, term->at)) {
        return false;
    }
    if (reference->info == NULL) {
        // Either it is an entity, or its component is late.
        term->source = reference->field.type != NULL ? QN_SOURCE_FIELD : QN_SOURCE_NOTHING;
        return true;
    }
    term->source = QN_SOURCE_FIELD;
    if (reference->info->links != NULL) {
        return check_link(s, term);
    }
    return qn_field_resolve(s, reference->info->about.type, reference->path, &reference->field);
}

static bool copy_enumerators(qn_scanner *s, qn_summary_term *term, const qn_type *type) {
    term->enumerators = qn_scan_allocate(s, type->count, sizeof *term->enumerators);
    if (term->enumerators == NULL) {
        return false;
    }
    for (size_t i = 0; i < type->count; i++) {
        const char *name = type->enumerators[i].name;
        term->enumerators[i].value = type->enumerators[i].value;
        term->enumerators[i].name = qn_arena_string(s->heap, s->arena, name, strlen(name));
        if (term->enumerators[i].name == NULL) {
            return !qn_error_memory(s->error);
        }
    }
    term->enumerator_count = type->count;
    return true;
}

static bool check_term(qn_scanner *s, const qn_matcher *matcher, qn_summary_term *term) {
    term->kind = QN_KIND_STRUCT;
    term->enumerator_count = 0;
    if (!find_source(s, matcher, term)) {
        return false;
    }
    if (term->source == QN_SOURCE_NOTHING) {
        return true;
    }
    if (term->reference.fetch != NULL) {
        term->fetch = (size_t)(term->reference.fetch - matcher->syntax.fetches);
    }
    const qn_type *type = term->reference.field.type;
    term->kind = type->kind;
    bool counts_as_number = qn_kind_is_number(type->kind) || type->kind == QN_KIND_BOOL;
    if (term->measure > QN_MEASURE_COUNT && !counts_as_number) {
        return qn_scan_fail_at(s, term->at, QN_ERROR_INVALID,
                               "expected a number or a bool, but this is of the type %s",
                               qn_type_label(type));
    }
    return type->enumerators == NULL || copy_enumerators(s, term, type);
}

static qn_kind kind_of_column(const qn_summary_term *term) {
    switch (term->measure) {
    case QN_MEASURE_ROWS:
    case QN_MEASURE_COUNT:
        return QN_KIND_I64;
    case QN_MEASURE_SUM:
        return qn_kind_is_real(term->kind) ? QN_KIND_F64 : QN_KIND_I64;
    case QN_MEASURE_MEAN:
        return QN_KIND_F64;
    default:
        return term->kind;
    }
}

bool qn_summary_check(qn_summary *summary, qn_error *error) {
    qn_scanner s = {.heap = qn_summary_heap(summary), .arena = &summary->checked, .error = error};
    qn_arena_reset(&summary->checked);
    for (uint32_t i = 0; i < summary->terms.count; i++) {
        qn_summary_term *term = &summary->terms.items[i];
        s.text = term->text;
        if (!check_term(&s, summary->matcher, term)) {
            return false;
        }
        summary->columns.items[i].kind = kind_of_column(term);
    }
    summary->revision = summary->matcher->core->store.infos.revision;
    return true;
}
