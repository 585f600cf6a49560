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
        other->relation_name != NULL || other->variable != NULL) {
        return false;
    }
    for (const qn_clause *excepted = note->excepted; excepted != NULL; excepted = excepted->next) {
        if (same_text(excepted->name.text, other->name)) {
            return false;
        }
    }
    return true;
}

static bool check_joined_fetch(qn_assembler *tree, const qn_fetch *fetch, qn_fetch_note note) {
    const char *fault = NULL;
    if (fetch->mut) {
        fault = "what is fetched through a variable cannot be 'mut'; turn the query round, so that "
                "the entity to write is the match";
    } else if (fetch->resource || fetch->relation_name != NULL || note.any != 0) {
        fault = "a variable cannot go with 'res', 'any' or a relation";
    } else if (fetch->optional && fetch->kind == QN_FETCH_ENTITY) {
        fault = "a variable cannot be optional; only a component that is fetched through it can";
    }
    if (fault != NULL) {
        qn_error_set(tree->error, QN_ERROR_INVALID, "%s", fault);
        return false;
    }
    return qn_assemble_variable(tree, fetch->variable);
}

bool qn_assemble_fetch(qn_assembler *tree, qn_fetch fetch, qn_fetch_note note) {
    assert(fetch.kind != QN_FETCH_ANY);
    if (same_text(fetch.variable, "this")) {
        fetch.variable = NULL;
        fetch.optional &= fetch.kind != QN_FETCH_ENTITY;
    }
    if (fetch.variable != NULL && !check_joined_fetch(tree, &fetch, note)) {
        return false;
    }
    size_t of_targets = fetch.relation_name != NULL;
    fetch.optional |= note.any != 0 && fetch.kind == QN_FETCH_VALUE;
    for (uint32_t i = 0; i < tree->syntax->fetch_count; i++) {
        qn_fetch *old = &tree->fetches[i];
        bool same = old->kind == fetch.kind && same_text(old->name, fetch.name) &&
                    old->resource == fetch.resource && old->ancestor == fetch.ancestor &&
                    old->inherited == fetch.inherited && same_text(old->variable, fetch.variable) &&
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

bool qn_assemble_number_parameter(qn_assembler *tree, const char *name, uint32_t *number) {
    qn_syntax *syntax = tree->syntax;
    for (uint32_t i = 0; i < syntax->parameters.count; i++) {
        if (strcmp(syntax->parameters.items[i], name) == 0) {
            *number = i;
            return true;
        }
    }
    *number = syntax->parameters.count;
    return qn_push(tree->heap, &syntax->parameters, name) || !qn_error_memory(tree->error);
}

bool qn_assemble_parameter(qn_assembler *tree, qn_clause *clause, const char *name) {
    return qn_assemble_number_parameter(tree, name, &clause->parameter);
}

bool qn_assemble_variable(qn_assembler *tree, const char *name) {
    qn_syntax *syntax = tree->syntax;
    bool known = strcmp(name, "this") == 0;
    for (uint32_t i = 0; i < syntax->variable_count; i++) {
        known |= strcmp(syntax->variables[i], name) == 0;
    }
    if (known) {
        return true;
    }
    if (syntax->variable_count == QN_MAX_VARIABLES) {
        qn_error_set(tree->error, QN_ERROR_LIMIT,
                     "a query may have at most %d variables beside @this", QN_MAX_VARIABLES);
        return false;
    }
    syntax->variables[syntax->variable_count++] = name;
    return true;
}

bool qn_assemble_check_arguments(qn_assembler *tree, const qn_clause *clause) {
    assert(qn_clause_is_spatial(clause));
    uint32_t count = clause->argument_count;
    bool has_variable = clause->variable.text != NULL;
    if (clause->kind == QN_TERM_INSIDE) {
        if (!has_variable && (count == 4 || count == 6)) {
            return true;
        }
        qn_error_set(tree->error, QN_ERROR_INVALID,
                     "inside(...) takes a component and two corners, of 2 or 3 numbers each");
        return false;
    }
    if (has_variable ? count == 1 : count == 3 || count == 4) {
        return true;
    }
    bool within = clause->kind == QN_TERM_WITHIN;
    qn_error_set(tree->error, QN_ERROR_INVALID,
                 "%s(...) takes a component, a %s, and then 2 or 3 numbers or one @variable",
                 within ? "within" : "nearest", within ? "radius" : "count");
    return false;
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

static bool same_literal(const qn_literal *a, const qn_literal *b) {
    return a->bare == b->bare && a->value.kind == b->value.kind &&
           qn_scalar_order(a->value, b->value) == 0;
}

static bool same_operand(const qn_clause_operand *a, const qn_clause_operand *b) {
    if (a == NULL || b == NULL) {
        return a == b;
    }
    return same_text(a->variable.text, b->variable.text) &&
           same_text(a->relation.text, b->relation.text) && same_text(a->name.text, b->name.text) &&
           same_text(a->path.text, b->path.text);
}

static bool same_arguments(const qn_clause *a, const qn_clause *b) {
    if (a->argument_count != b->argument_count) {
        return false;
    }
    for (uint32_t i = 0; i < a->argument_count; i++) {
        if (a->arguments[i].parameter != b->arguments[i].parameter ||
            !same_literal(&a->arguments[i].literal, &b->arguments[i].literal)) {
            return false;
        }
    }
    return true;
}

static bool same_clause(const qn_clause *a, const qn_clause *b) {
    if (a->hash != b->hash || a->kind != b->kind || a->transitive != b->transitive ||
        a->inherited != b->inherited || a->compare != b->compare || a->parameter != b->parameter ||
        !same_text(a->name.text, b->name.text) || !same_text(a->path.text, b->path.text) ||
        !same_literal(&a->literal, &b->literal)) {
        return false;
    }
    if (!same_text(a->variable.text, b->variable.text) ||
        !same_text(a->relation.text, b->relation.text) || !same_operand(a->other, b->other) ||
        !same_arguments(a, b)) {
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
    hash = hash_word(hash_word(hash, clause->variable.text), clause->relation.text);
    if (clause->other != NULL) {
        hash = hash_word(hash_word(hash, clause->other->variable.text), clause->other->path.text);
    }
    for (uint32_t i = 0; i < clause->argument_count; i++) {
        hash = qn_hash_step(hash, clause->arguments[i].parameter);
        hash = qn_hash_step(hash, clause->arguments[i].literal.value.as.natural);
    }
    if (value->kind == QN_SCALAR_STRING) {
        hash = hash_word(hash, value->as.string);
    } else if (qn_scalar_is_number(*value)) {
        hash = qn_hash_step(hash, value->as.natural);
    }
    for (const qn_clause *child = clause->first; child != NULL; child = child->next) {
        hash = qn_hash_step(hash, child->hash);
        clause->joins |= child->joins;
    }
    clause->hash = hash;
    clause->joins |= clause->variable.text != NULL || clause->other != NULL;
    return clause;
}
