#include "query/syntax/assemble.h"

#include "base/text.h"
#include "type/scalar.h"

#include <assert.h>

void *qn_assemble_allocate(qn_assembler *tree, size_t count, size_t size) {
    void *memory = qn_arena_zeroed(tree->heap, tree->arena, count, size);
    if (memory == NULL) {
        qn_error_memory(tree->error);
    }
    return memory;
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

bool qn_assemble_fetch(qn_assembler *tree, qn_fetch fetch, qn_fetch_note note) {
    assert(fetch.kind != QN_FETCH_ANY);
    size_t of_targets = fetch.relation_name != NULL;
    fetch.optional |= note.any != 0 && fetch.kind == QN_FETCH_VALUE;
    for (uint32_t i = 0; i < tree->syntax->fetch_count; i++) {
        qn_fetch *old = &tree->fetches[i];
        bool same = old->kind == fetch.kind && same_text(old->name, fetch.name) &&
                    old->resource == fetch.resource && old->ancestor == fetch.ancestor &&
                    same_text(old->relation_name, fetch.relation_name);
        if (same && fetch.kind == QN_FETCH_ALL) {
            qn_error_set(tree->error, QN_ERROR_CONFLICT, "a query may have only one '*'");
            return false;
        }
        if ((old->mut || fetch.mut) &&
            (same || covers(old, &tree->notes[i], &fetch) || covers(&fetch, &note, old))) {
            qn_error_set(tree->error, QN_ERROR_CONFLICT,
                         "%s is written, and fetched again from the same entity",
                         fetch.name != NULL ? fetch.name : old->name);
            return false;
        }
        // Within any(...) a fetch is also a term of the filter, so it stays.
        if (same && note.any == 0 && tree->notes[i].any == 0) {
            old->optional &= fetch.optional;
            return true;
        }
        of_targets += old->relation_name != NULL;
    }
    if (tree->syntax->fetch_count == QN_MAX_FETCHES || of_targets > QN_MAX_TARGET_FETCHES) {
        qn_error_set(tree->error, QN_ERROR_LIMIT,
                     "a query may have at most %d fetches, and %d from the targets of links",
                     QN_MAX_FETCHES, QN_MAX_TARGET_FETCHES);
        return false;
    }
    tree->fetches[tree->syntax->fetch_count] = fetch;
    tree->notes[tree->syntax->fetch_count++] = note;
    return true;
}

bool qn_assemble_allow(qn_assembler *tree, qn_word name) {
    qn_clause **place = &tree->syntax->allowed;
    while (*place != NULL && !same_text((*place)->name.text, name.text)) {
        place = &(*place)->next;
    }
    if (*place == NULL) {
        *place = qn_clause_make(tree, QN_TERM_ALLOW, name);
    }
    return *place != NULL;
}

bool qn_assemble_parameter(qn_assembler *tree, qn_clause *clause, const char *name) {
    qn_syntax *syntax = tree->syntax;
    for (uint32_t i = 0; i < syntax->parameters.count; i++) {
        if (strcmp(syntax->parameters.items[i], name) == 0) {
            clause->parameter = i;
            return true;
        }
    }
    clause->parameter = syntax->parameters.count;
    return qn_push(tree->heap, &syntax->parameters, name) || !qn_error_memory(tree->error);
}

static qn_component component_named(const char *name) {
    return (qn_component){name == NULL ? 0 : qn_hash_text(name, strlen(name)), name};
}

// qn_query_fetches gives what a `*` excepts as its items.
static bool list_excepted(qn_assembler *tree, qn_fetch *fetch, const qn_clause *excepted) {
    for (const qn_clause *clause = excepted; clause != NULL; clause = clause->next) {
        fetch->count++;
    }
    qn_fetch *item = qn_assemble_allocate(tree, fetch->count, sizeof *item);
    if (item == NULL) {
        return false;
    }
    fetch->items = item;
    for (const qn_clause *clause = excepted; clause != NULL; clause = clause->next) {
        item->name = clause->name.text;
        item->component = component_named(item->name);
        item++;
    }
    return true;
}

bool qn_assemble_finish(qn_assembler *tree) {
    qn_syntax *syntax = tree->syntax;
    if (syntax->filter != NULL && syntax->filter->kind == QN_TERM_ALL &&
        syntax->filter->first == NULL) {
        syntax->filter = NULL;
    }
    if (syntax->fetch_count == 0) {
        tree->fetches[0] = (qn_fetch){.kind = QN_FETCH_ENTITY};
        tree->notes[0] = (qn_fetch_note){0};
        syntax->fetch_count = 1;
    }
    syntax->fetches = qn_assemble_allocate(tree, syntax->fetch_count, sizeof(qn_fetch));
    syntax->notes = qn_assemble_allocate(tree, syntax->fetch_count, sizeof(qn_fetch_note));
    if (syntax->fetches == NULL || syntax->notes == NULL) {
        return false;
    }
    for (uint32_t i = 0; i < syntax->fetch_count; i++) {
        qn_fetch *fetch = &syntax->fetches[i];
        *fetch = tree->fetches[i];
        fetch->component = component_named(fetch->name);
        fetch->relation = component_named(fetch->relation_name);
        syntax->notes[i] = tree->notes[i];
        if (fetch->kind == QN_FETCH_ALL && !list_excepted(tree, fetch, tree->notes[i].excepted)) {
            return false;
        }
    }
    return true;
}

qn_clause *qn_clause_make(qn_assembler *tree, qn_term_kind kind, qn_word name) {
    qn_clause *clause = qn_assemble_allocate(tree, 1, sizeof *clause);
    if (clause != NULL) {
        *clause = (qn_clause){.kind = kind, .name = name, .parameter = QN_NO_INDEX};
    }
    return clause;
}

qn_clause *qn_clause_negate(qn_assembler *tree, qn_clause *clause) {
    if (clause == NULL) {
        return NULL;
    }
    if (clause->kind == QN_TERM_NONE) {
        return clause->first;
    }
    qn_clause *negation = qn_clause_make(tree, QN_TERM_NONE, (qn_word){0});
    if (negation != NULL) {
        negation->first = clause;
    }
    return qn_clause_finish(negation);
}

qn_clause *qn_clause_always(qn_assembler *tree) {
    return qn_clause_finish(qn_clause_make(tree, QN_TERM_ALL, (qn_word){0}));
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

static void add_child(qn_clause *group, qn_clause *child) {
    child->next = NULL;
    if (group->last == NULL) {
        group->first = child;
    } else {
        group->last->next = child;
    }
    group->last = child;
}

bool qn_clause_append(qn_clause *group, qn_clause *clause) {
    assert(qn_clause_is_group(group));
    if (clause == NULL) {
        return false;
    }
    if (clause->kind != group->kind) {
        add_child(group, clause);
        return true;
    }
    qn_clause *child = clause->first;
    while (child != NULL) {
        qn_clause *next = child->next;
        add_child(group, child);
        child = next;
    }
    return true;
}

// Keeps the first of equal children. A group may have thousands, so they are compared by hash.
static void drop_repeats(qn_clause *group) {
    qn_clause *buckets[1024];
    size_t size = 0;
    for (const qn_clause *child = group->first; child != NULL; child = child->next) {
        if (size < QN_COUNT_OF(buckets)) {
            buckets[size++] = NULL;
        }
    }
    if (size < 2) {
        return;
    }
    qn_clause **place = &group->first;
    while (*place != NULL) {
        qn_clause *child = *place;
        qn_clause **bucket = &buckets[(child->hash ^ child->hash >> 32) % size];
        while (*bucket != NULL && !same_clause(*bucket, child)) {
            bucket = &(*bucket)->next_in_bucket;
        }
        if (*bucket != NULL) {
            *place = child->next;
        } else {
            *bucket = child;
            child->next_in_bucket = NULL;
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
    drop_repeats(clause);
    if (qn_clause_is_group(clause) && clause->first != NULL && clause->first->next == NULL) {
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
