#include "query/compile/bind.h"

#include "query/compile/access.h"
#include "query/compile/bind_filter.h"
#include "query/compile/toggled.h"
#include "query/join/plan/bind.h"

static bool append(qn_node *group, qn_node *node) {
    if (node == NULL) {
        return false;
    }
    qn_node **last = &group->first;
    while (*last != NULL) {
        last = &(*last)->next;
    }
    *last = node;
    return true;
}

static bool refuse(qn_binder *b, uint32_t at, const char *name, const char *why) {
    return qn_scan_fail_at(&b->s, at, QN_ERROR_INVALID, "%s %s", name, why);
}

static bool add_splitter(qn_binder *b, const qn_info *info, bool contiguous) {
    qn_splitter splitter = {info, contiguous && info->sparse != NULL};
    return qn_push(b->s.heap, &b->program->splitters, splitter) || !qn_error_memory(b->s.error);
}

static bool bind_all(qn_binder *b, const qn_fetch *fetch, const qn_fetch_note *note) {
    const qn_store *store = &b->core->store;
    b->program->all = fetch;
    for (const qn_clause *excepted = note->excepted; excepted != NULL; excepted = excepted->next) {
        qn_info *unused;
        if (!qn_bind_name(b, excepted->name, false, &unused)) {
            return false;
        }
    }
    for (uint32_t i = 0; i < store->infos.outsiders.count; i++) {
        const qn_info *info = store->infos.outsiders.items[i];
        if (info->sparse != NULL && qn_program_all_covers(b->program, info) &&
            !add_splitter(b, info, true)) {
            return false;
        }
    }
    return qn_bind_access(b, (qn_access){.writes = fetch->mut});
}

// Each of these gives the term that says that the fetch is present, or null on failure.
static qn_node *bind_target(qn_binder *b, const qn_fetch *fetch, const qn_fetch_note *note,
                            qn_binding *binding) {
    if (!qn_bind_name(b, (qn_word){fetch->relation_name, note->relation_at}, true,
                      &binding->relation)) {
        return NULL;
    }
    if (binding->relation != NULL && binding->relation->about.is.many) {
        refuse(b, note->relation_at, fetch->relation_name,
               "may have many targets, so there is no one target to fetch from");
        return NULL;
    }
    binding->target = b->program->target_count++;
    if (binding->info != NULL && binding->relation != NULL &&
        !qn_bind_access(b, (qn_access){binding->info, QN_OF_ANYONE, false, binding->relation})) {
        return NULL;
    }
    bool unused = fetch->optional && note->any == 0;
    binding->inherited = fetch->inherited;
    if (fetch->inherited && binding->relation == NULL && binding->info != NULL &&
        !qn_bind_access(b, (qn_access){.info = binding->info})) {
        return NULL;
    }
    if (fetch->inherited && !unused) {
        return qn_bind_inherits(b, binding->relation, binding->info);
    }
    return qn_bind_links_if(b, binding->relation, fetch->ancestor && !unused, false,
                            qn_bind_node(b, QN_NODE_WITH, binding->info));
}

static qn_node *bind_resource(qn_binder *b, const qn_fetch *fetch, const qn_fetch_note *note,
                              qn_info *info) {
    b->program->needs_resources |= !fetch->optional;
    if (info != NULL && !qn_bind_access(b, (qn_access){info, QN_OF_RESOURCE, fetch->mut, NULL})) {
        return NULL;
    }
    // A resource that the query needs is looked for once a run, and not in the filter.
    return qn_bind_node(b, note->any != 0 ? QN_NODE_RESOURCE : QN_NODE_ALL, info);
}

// The join sees to it that the component is there.
static qn_node *bind_joined(qn_binder *b, qn_info *info) {
    if (info != NULL && !qn_bind_access(b, (qn_access){.info = info, .where = QN_OF_ANYONE})) {
        return NULL;
    }
    return qn_bind_node(b, QN_NODE_ALL, NULL);
}

static qn_node *bind_own(qn_binder *b, const qn_fetch *fetch, qn_binding *binding) {
    qn_info *info = binding->info;
    binding->own = fetch->kind == QN_FETCH_VALUE;
    if (info != NULL) {
        info->mark = b->named;
        // A batch has a component in all of its rows or in none, and its values as one array. A
        // table
        // sees to both, but what is kept outside it may end a batch at any row.
        bool has_rows = binding->own && (info->size > 0 || fetch->mut);
        bool varies = fetch->optional || !binding->own;
        binding->off = varies ? qn_bind_off_tag(b, info) : NULL;
        if (binding->off != NULL && !add_splitter(b, binding->off, false)) {
            return NULL;
        }
        bool splits =
            qn_info_is_outside_tables(info) && (varies || (has_rows && info->sparse != NULL));
        if ((splits && !add_splitter(b, info, has_rows)) ||
            (binding->own &&
             !qn_bind_access(b, (qn_access){info, QN_OF_MATCH, fetch->mut, NULL}))) {
            return NULL;
        }
    }
    return qn_bind_node(b, QN_NODE_WITH, info);
}

static qn_node *bind_fetch(qn_binder *b, const qn_fetch *fetch, const qn_fetch_note *note,
                           qn_binding *binding) {
    if (fetch->variable != NULL) {
        binding->target = b->program->joined_count++;
    }
    if (fetch->kind == QN_FETCH_ALL && !bind_all(b, fetch, note)) {
        return NULL;
    }
    if (fetch->name == NULL) {
        return qn_bind_node(b, QN_NODE_ALL, NULL);
    }
    binding->id = fetch->component.id;
    binding->mut = fetch->mut;
    if (!qn_bind_name(b, (qn_word){fetch->name, note->at}, false, &binding->info)) {
        return NULL;
    }
    if (fetch->mut && binding->info != NULL && binding->info->about.is.symmetric) {
        refuse(
            b, note->at, fetch->name,
            "is symmetric, so its data cannot be written in place; link again with the new data");
        return NULL;
    }
    if (!fetch->resource && fetch->relation_name == NULL && fetch->variable == NULL) {
        return bind_own(b, fetch, binding);
    }
    if (binding->info != NULL && binding->info->links != NULL) {
        refuse(b, note->at, fetch->name, "is a relation, which can be fetched only from the match");
        return NULL;
    }
    binding->off = fetch->resource ? NULL : qn_bind_off_tag(b, binding->info);
    if (fetch->variable != NULL) {
        return bind_joined(b, binding->info);
    }
    return fetch->resource ? bind_resource(b, fetch, note, binding->info)
                           : bind_target(b, fetch, note, binding);
}

static bool bind_fetches(qn_binder *b, qn_node *root) {
    const qn_syntax *syntax = b->source->syntax;
    qn_program *program = b->program;
    program->bindings = qn_scan_allocate(&b->s, syntax->fetch_count, sizeof(qn_binding));
    if (program->bindings == NULL) {
        return false;
    }
    program->binding_count = syntax->fetch_count;
    qn_node *any = NULL;
    for (uint32_t i = 0; i < syntax->fetch_count; i++) {
        const qn_fetch *fetch = &syntax->fetches[i];
        const qn_fetch_note *note = &syntax->notes[i];
        qn_node *present = bind_fetch(b, fetch, note, &program->bindings[i]);
        if (present == NULL) {
            return false;
        }
        if (note->any != 0 && (i == 0 || note[-1].any != note->any)) {
            any = qn_bind_node(b, QN_NODE_ANY, NULL);
            if (!append(root, any)) {
                return false;
            }
        }
        // A fetch that must be present is also a term of the filter.
        if (note->any != 0 || (!fetch->optional && fetch->kind == QN_FETCH_VALUE)) {
            present->by_plan = note->any == 0 && fetch->relation_name != NULL &&
                               (!fetch->ancestor || fetch->inherited);
            program->bindings[i].by_plan = present->by_plan;
            append(note->any != 0 ? any : root, present);
        }
    }
    return true;
}

static bool bind_sort(qn_binder *b, qn_node *root) {
    // Faults here are shown in this text rather than in the query's.
    qn_binder own = *b;
    qn_scanner *s = &own.s;
    s->text = s->at = b->source->sort_by;
    qn_word name;
    qn_word path;
    qn_info *info;
    if (!qn_scan_name(s, "a field to sort by, such as Health.hp", &name) ||
        !qn_scan_path(s, &path) ||
        (qn_scan_peek(s) != '\0' && !qn_scan_expected(s, "one field to sort by")) ||
        !qn_bind_name(&own, name, false, &info)) {
        return false;
    }
    b->program->sorted = true;
    b->program->sort_info = info;
    if (info != NULL && info->links != NULL) {
        return refuse(&own, name.at, name.text, "is a relation, and cannot be sorted by");
    }
    if (info != NULL && !(qn_field_resolve(s, info->about.type, path, &b->program->sort_field) &&
                          qn_bind_access(b, (qn_access){.info = info}))) {
        return false;
    }
    return append(root, qn_bind_node(b, QN_NODE_WITH, info));
}

static bool bind_default_filters(qn_binder *b, qn_node *root) {
    const qn_store *store = &b->core->store;
    for (const qn_clause *allowed = b->source->syntax->allowed; allowed; allowed = allowed->next) {
        qn_info *info;
        if (!qn_bind_name(b, allowed->name, false, &info)) {
            return false;
        }
        if (info != NULL) {
            info->mark = b->named;
        }
    }
    for (uint32_t i = 0; i < store->infos.count; i++) {
        qn_info *info = store->infos.items[i];
        if (info->about.is.hides && info->mark != b->named) {
            qn_node *hidden = qn_bind_node(b, QN_NODE_WITH, info);
            if (!append(root, hidden)) {
                return false;
            }
            hidden->negated = true;
        }
    }
    return true;
}

static bool order_by(qn_binder *b, qn_info *relation) {
    qn_program *program = b->program;
    if (program->sorted || (program->parents_first != NULL && program->parents_first != relation)) {
        const char *ordered = b->source->shuffled ? "shuffled" : "sorted";
        qn_error_set(b->s.error, QN_ERROR_CONFLICT,
                     "the query must run with the targets of %s first, and so cannot also be %s%s",
                     relation->name, program->sorted ? ordered : "ordered by ",
                     program->sorted ? "" : program->parents_first->name);
        return false;
    }
    program->parents_first = relation;
    return true;
}

static bool bind_shuffle(qn_binder *b) {
    if (b->source->shuffled && b->program->sorted) {
        qn_error_set(b->s.error, QN_ERROR_CONFLICT, "a query cannot be both sorted and shuffled");
        return false;
    }
    b->program->sorted |= b->source->shuffled && !b->program->resources_only;
    return true;
}

static bool bind_order(qn_binder *b) {
    const qn_program *program = b->program;
    if (!bind_shuffle(b)) {
        return false;
    }
    qn_component asked = b->source->parents_first;
    qn_info *relation = qn_store_info(&b->core->store, asked);
    b->program->unbound |= asked.id != 0 && relation == NULL;
    bool missing = relation == NULL && asked.id != 0 && !b->source->late;
    bool unsuitable = relation != NULL && (relation->links == NULL || relation->about.is.many);
    if (missing || unsuitable) {
        qn_error_set(b->s.error, missing ? QN_ERROR_NOT_FOUND : QN_ERROR_INVALID,
                     "`parents_first` needs a registered relation with one target");
        return false;
    }
    if (relation != NULL && !order_by(b, relation)) {
        return false;
    }
    // A query that writes a component and reads it from targets too must write the targets' first.
    for (uint32_t i = 0; i < program->accesses.count; i++) {
        const qn_access *access = &program->accesses.items[i];
        if (access->through != NULL && !access->through->about.is.many &&
            qn_program_writes_own(program, access->info) && !order_by(b, access->through)) {
            return false;
        }
    }
    return true;
}

static const qn_node *find_lead(const qn_node *filter) {
    const qn_node *node = qn_first_conjunct(filter);
    while (node != NULL && (qn_node_track(node) == QN_TRACK_KINDS || node->negated ||
                            qn_info_is_outside_tables(node->info))) {
        node = node->next;
    }
    return node;
}

static bool bind_terms(qn_binder *b, qn_node *root) {
    const qn_syntax *syntax = b->source->syntax;
    if (qn_syntax_joins(syntax)) {
        return append(root, qn_bind_join(b));
    }
    return syntax->filter == NULL || append(root, qn_bind_filter(b, syntax->filter));
}

static bool bind_program(qn_binder *b) {
    qn_node *root = qn_bind_node(b, QN_NODE_ALL, NULL);
    if (root == NULL || !bind_fetches(b, root) || !bind_terms(b, root) ||
        (b->source->sort_by != NULL && !bind_sort(b, root))) {
        return false;
    }
    b->program->resources_only = qn_fetches_only_resources(b->source->syntax) &&
                                 !b->tests_matches && b->source->sort_by == NULL;
    if ((!b->program->resources_only && !bind_default_filters(b, root)) || !bind_order(b)) {
        return false;
    }
    if (b->program->join != NULL && !qn_bind_join_finish(b)) {
        return false;
    }
    b->program->cuts_spans = b->program->splitters.count > 0 || b->program->join != NULL;
    b->program->filter = qn_bind_finish_filter(b, root);
    if (b->program->filter == NULL) {
        return false;
    }
    b->program->lead = find_lead(b->program->filter);
    const char *aliased = qn_program_aliases_resource(b->core, b->program);
    if (aliased != NULL) {
        qn_error_set(
            b->s.error, QN_ERROR_CONFLICT,
            "the query \"%s\" writes %s, and could get it both as a resource and otherwise",
            b->s.text, aliased);
    }
    return aliased == NULL;
}

bool qn_program_bind(qn_core *core, const qn_program_source *source, qn_program *program,
                     qn_error *error) {
    qn_store *store = &core->store;
    *program = (qn_program){.structural = true};
    store->infos.marks += 2;
    qn_binder b = {
        .core = core,
        .program = program,
        .source = source,
        .s = {.text = source->text, .heap = &store->heap, .arena = &program->arena, .error = error},
        .next_dynamic = &program->dynamic,
        .named = store->infos.marks};
    if (!bind_program(&b)) {
        qn_program_free(store, program);
        return false;
    }
    return true;
}
