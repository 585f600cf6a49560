#include "query/syntax/parser.h"

#include "base/text.h"
#include "type/scalar.h"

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

static bool same_text(const char *a, const char *b) {
    return a == b || (a != NULL && b != NULL && strcmp(a, b) == 0);
}

// Whether `*` takes in what the other fetch reads from the same entity.
static bool covers(const qn_fetch *all, const qn_fetch_note *note, const qn_fetch *other) {
    if (all->kind != QN_FETCH_ALL || other->kind != QN_FETCH_VALUE || other->resource ||
        other->relation_name != NULL) {
        return false;
    }
    for (const qn_clause *excepted = note->excepted; excepted != NULL; excepted = excepted->next) {
        if (same_text(excepted->name.text, other->name)) {
            return false;
        }
    }
    return true;
}

bool qn_parser_add_fetch(qn_parser *p, qn_fetch fetch, qn_fetch_note note) {
    size_t of_targets = fetch.relation_name != NULL;
    fetch.optional |= note.any != 0 && fetch.kind == QN_FETCH_VALUE;
    for (uint32_t i = 0; i < p->syntax->fetch_count; i++) {
        qn_fetch *old = &p->fetches[i];
        bool same = old->kind == fetch.kind && same_text(old->name, fetch.name) &&
                    old->resource == fetch.resource && old->ancestor == fetch.ancestor &&
                    same_text(old->relation_name, fetch.relation_name);
        if (same && fetch.kind == QN_FETCH_ALL) {
            return qn_scan_fail_at(p->s, note.at, QN_ERROR_CONFLICT,
                                   "a query may have only one '*'");
        }
        if ((old->mut || fetch.mut) &&
            (same || covers(old, &p->notes[i], &fetch) || covers(&fetch, &note, old))) {
            return qn_scan_fail_at(p->s, note.at, QN_ERROR_CONFLICT,
                                   "%s is written, and fetched again from the same entity",
                                   fetch.name != NULL ? fetch.name : old->name);
        }
        if (same && note.any == 0 && p->notes[i].any == 0) {
            old->optional &= fetch.optional;
            return true;
        }
        of_targets += old->relation_name != NULL;
    }
    if (p->syntax->fetch_count == QN_MAX_FETCHES || of_targets > QN_MAX_TARGET_FETCHES) {
        return qn_scan_fail_at(
            p->s, note.at, QN_ERROR_LIMIT,
            "a query may have at most %d fetches, and %d from the targets of links", QN_MAX_FETCHES,
            QN_MAX_TARGET_FETCHES);
    }
    p->fetches[p->syntax->fetch_count] = fetch;
    p->notes[p->syntax->fetch_count++] = note;
    return true;
}

bool qn_parser_allow(qn_parser *p, qn_word name) {
    qn_clause **place = &p->syntax->allowed;
    while (*place != NULL && !same_text((*place)->name.text, name.text)) {
        place = &(*place)->next;
    }
    if (*place == NULL) {
        *place = qn_clause_make(p, QN_TERM_ALLOW, name);
    }
    return *place != NULL;
}

qn_clause *qn_clause_make(qn_parser *p, qn_term_kind kind, qn_word name) {
    qn_clause *clause = qn_scan_allocate(p->s, 1, sizeof *clause);
    if (clause != NULL) {
        *clause = (qn_clause){.kind = kind, .name = name, .parameter = QN_NO_INDEX};
    }
    return clause;
}

qn_clause *qn_clause_negate(qn_parser *p, qn_clause *clause) {
    if (clause == NULL || clause->kind == QN_TERM_NONE) {
        return clause == NULL ? NULL : clause->first;
    }
    qn_clause *negation = qn_clause_make(p, QN_TERM_NONE, (qn_word){0});
    if (negation != NULL) {
        negation->first = clause;
    }
    return qn_clause_finish(negation);
}

static bool same_clause(const qn_clause *a, const qn_clause *b) {
    const qn_scalar *x = &a->literal.value;
    const qn_scalar *y = &b->literal.value;
    if (a->hash != b->hash || a->kind != b->kind || a->transitive != b->transitive ||
        a->compare != b->compare || a->parameter != b->parameter ||
        a->literal.bare != b->literal.bare || !same_text(a->name.text, b->name.text) ||
        !same_text(a->path.text, b->path.text) || x->kind != y->kind ||
        qn_scalar_order(*x, *y) != 0) {
        return false;
    }
    for (a = a->first, b = b->first; a != NULL && b != NULL; a = a->next, b = b->next) {
        if (!same_clause(a, b)) {
            return false;
        }
    }
    return a == b;
}

bool qn_clause_append(qn_clause *group, qn_clause *clause) {
    if (clause == NULL) {
        return false;
    }
    bool flattened = clause->kind == group->kind;
    qn_clause *next = flattened ? clause->first : clause;
    while (next != NULL) {
        qn_clause *child = next;
        next = flattened ? child->next : NULL;
        child->next = NULL;
        *(group->last == NULL ? &group->first : &group->last->next) = child;
        group->last = child;
    }
    return true;
}

static void drop_repeats(qn_clause *group) {
    qn_clause *buckets[1024];
    size_t size = 0;
    for (const qn_clause *child = group->first; child != NULL; child = child->next) {
        if (size < QN_COUNT_OF(buckets)) {
            buckets[size++] = NULL;
        }
    }
    for (qn_clause **place = &group->first; size > 1 && *place != NULL;) {
        qn_clause *child = *place;
        qn_clause **rival = &buckets[(child->hash ^ child->hash >> 32) % size];
        while (*rival != NULL && !same_clause(*rival, child)) {
            rival = &(*rival)->rival;
        }
        if (*rival != NULL) {
            *place = child->next;
        } else {
            *rival = child;
            child->rival = NULL;
            place = &child->next;
        }
    }
}

static uint64_t hash_word(uint64_t hash, const char *text) {
    return text == NULL ? hash : qn_hash_step(hash, qn_hash_text(text, strlen(text)));
}

qn_clause *qn_clause_finish(qn_clause *clause) {
    if (clause == NULL) {
        return NULL;
    }
    bool is_group = clause->kind == QN_TERM_ALL || clause->kind == QN_TERM_ANY;
    drop_repeats(clause);
    if (is_group && clause->first != NULL && clause->first->next == NULL) {
        return clause->first;
    }
    const qn_scalar *value = &clause->literal.value;
    uint64_t hash = qn_hash_step(QN_HASH_START, clause->kind);
    hash = hash_word(hash_word(hash, clause->name.text), clause->path.text);
    hash = qn_hash_step(hash, clause->parameter);
    if (value->kind == QN_SCALAR_STRING) {
        hash = hash_word(hash, value->as.string);
    } else if (qn_scalar_is_number(*value)) {
        hash = qn_hash_step(hash, value->as.natural);
    }
    for (const qn_clause *child = clause->first; child != NULL; child = child->next) {
        hash = qn_hash_step(hash, child->hash);
    }
    clause->hash = hash;
    return clause;
}
