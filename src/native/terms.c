// Queries and systems from the terms that a lambda's parameters stand for. They become text, which
// is what messages, the inspector and a schedule's explanation show.
#include "native/state.h"

qn_status qn_native_claim_terms(qn_world *world, const qn_native_term_ *const *terms) {
    for (; terms != NULL && *terms != NULL; terms++) {
        const qn_native_term_ *term = *terms;
        if (term->relation != NULL &&
            qn_native_claim_(world, term->relation, QN_IS_RELATION_) != QN_OK) {
            return qn_failure(world);
        }
        if (term->type != NULL && qn_native_claim_(world, term->type, 0) != QN_OK) {
            return qn_failure(world);
        }
        if (qn_native_claim_terms(world, term->items) != QN_OK) {
            return qn_failure(world);
        }
    }
    return QN_OK;
}

static void write_native_term(qn_writer *writer, const qn_native_term_ *term);

static void write_native_items(qn_writer *writer, const qn_native_term_ *term, const char *gap) {
    for (size_t i = 0; term->items[i] != NULL; i++) {
        qn_write_text(writer, i > 0 ? gap : "");
        write_native_term(writer, term->items[i]);
    }
}

static void write_native_term(qn_writer *writer, const qn_native_term_ *term) {
    for (const char *at = term->pattern; *at != '\0'; at++) {
        if (*at != '%') {
            qn_write_bytes(writer, at, 1);
            continue;
        }
        at++;
        if (*at == 't') {
            qn_write_bytes(writer, term->type->name.text, term->type->name.length);
        } else if (*at == 'r') {
            qn_write_bytes(writer, term->relation->name.text, term->relation->name.length);
        } else if (*at == 'v') {
            qn_write_text(writer, term->variable);
        } else {
            write_native_items(writer, term, *at == 'o' ? " | " : " ");
        }
    }
}

static bool has_role(const qn_native_term_ *const *terms, qn_native_role_ role) {
    for (; *terms != NULL; terms++) {
        if ((*terms)->role == role) {
            return true;
        }
    }
    return false;
}

static void write_role(qn_writer *writer, const qn_native_term_ *const *terms,
                       qn_native_role_ role) {
    const char *gap = "";
    for (; *terms != NULL; terms++) {
        if ((*terms)->role == role) {
            qn_write_text(writer, gap);
            write_native_term(writer, *terms);
            gap = " ";
        }
    }
}

static bool is_given(const char *text) {
    return text != NULL && text[0] != '\0';
}

// Writes a whole text, with its zero byte.
static void write_native_query(qn_writer *writer, const qn_native_term_ *const *terms,
                               const char *filter) {
    bool filters = has_role(terms, QN_NATIVE_FILTER_);
    if (has_role(terms, QN_NATIVE_FETCH_)) {
        write_role(writer, terms, QN_NATIVE_FETCH_);
    } else {
        qn_write_text(writer, "Entity");
    }
    qn_write_text(writer, filters || is_given(filter) ? ", " : "");
    write_role(writer, terms, QN_NATIVE_FILTER_);
    if (is_given(filter)) {
        // A bar binds less tightly than the space before the text.
        bool brackets = filters && strchr(filter, '|') != NULL;
        qn_write_text(writer, filters ? " " : "");
        qn_write_text(writer, brackets ? "(" : "");
        qn_write_text(writer, filter);
        qn_write_text(writer, brackets ? ")" : "");
    }
    qn_write_bytes(writer, "", 1);
}

static qn_writer native_writer(const qn_world *world) {
    return qn_writer_growing(qn_heap_of(world), SIZE_MAX / 2);
}

qn_query *qn_native_query_create_(qn_world *world, const qn_native_term_ *const *terms,
                                  const qn_query_desc *desc) {
    if (qn_native_claim_terms(world, terms) != QN_OK) {
        return NULL;
    }
    qn_writer writer = native_writer(world);
    write_native_query(&writer, terms, desc->text);
    qn_query *query = NULL;
    if (qn_writer_is_whole(&writer)) {
        qn_query_desc whole = *desc;
        whole.text = writer.buffer;
        query = qn_query_create(world, &whole);
    } else {
        qn_report_memory(world);
    }
    qn_writer_free(&writer);
    return query;
}

qn_status qn_native_system_add_(qn_world *world, const qn_native_term_ *const *terms,
                                const qn_system_desc *desc) {
    if (qn_native_claim_terms(world, terms) != QN_OK) {
        return qn_failure(world);
    }
    // The texts lie one after another: the query, the searches, and the views.
    qn_writer writer = native_writer(world);
    write_native_query(&writer, terms, desc->query);
    size_t searches = writer.length;
    write_role(&writer, terms, QN_NATIVE_SEARCH_);
    if (is_given(desc->searches)) {
        qn_write_format(&writer, " %s", desc->searches);
    }
    qn_write_bytes(&writer, "", 1);
    size_t views[QN_MAX_SYSTEM_QUERIES - 1];
    size_t view_count = 0;
    for (const qn_native_term_ *const *term = terms; *term != NULL; term++) {
        if ((*term)->role == QN_NATIVE_VIEW_) {
            assert(view_count < QN_COUNT_OF(views));
            views[view_count++] = writer.length;
            write_native_query(&writer, (*term)->items, NULL);
        }
    }
    if (!qn_writer_is_whole(&writer)) {
        qn_writer_free(&writer);
        return qn_fail_memory(world);
    }

    qn_system_desc whole = *desc;
    whole.query = writer.buffer;
    whole.searches = writer.buffer[searches] != '\0' ? writer.buffer + searches : NULL;
    for (size_t i = 0; i < view_count; i++) {
        whole.more_queries[i] = writer.buffer + views[i];
    }
    // With nothing to iterate, it is called once.
    if (!has_role(terms, QN_NATIVE_FETCH_) && !has_role(terms, QN_NATIVE_FILTER_) &&
        !is_given(desc->query)) {
        whole.query = NULL;
        whole.run = desc->batch;
        whole.batch = NULL;
    }
    qn_status status = qn_system_add(world, &whole);
    qn_writer_free(&writer);
    return status;
}
