#include "query/compile/bind_filter.h"

#include "base/number.h"
#include "query/compile/toggled.h"
#include "storage/tracking/watch.h"
#include "type/scalar.h"

// Which entity a clause is about.
typedef struct clause_subject {
    qn_where where;
    qn_info *through;
    bool fanned; // it is one of many targets that are tried in turn
} clause_subject;

static void add_dynamic(qn_binder *b, qn_node *node) {
    *b->next_dynamic = node;
    b->next_dynamic = &node->next_dynamic;
}

static bool add_reach(qn_binder *b, qn_node *node, bool transitive) {
    node->reach = qn_scan_allocate(&b->s, 1, sizeof(qn_reach));
    if (node->reach == NULL) {
        return false;
    }
    node->reach->transitive = transitive;
    add_dynamic(b, node);
    return true;
}

qn_node *qn_bind_links_if(qn_binder *b, qn_info *relation, bool transitive, bool ahead,
                          qn_node *target_filter) {
    target_filter = qn_bind_finish_filter(b, target_filter);
    if (target_filter == NULL) {
        return NULL;
    }
    bool never = target_filter->kind == QN_NODE_ANY && target_filter->first == NULL;
    qn_node *node = qn_bind_node(b, QN_NODE_LINKS_IF, never ? NULL : relation);
    if (node == NULL || node->info == NULL) {
        return node;
    }
    node->first = target_filter;
    if ((transitive || ahead) && !add_reach(b, node, transitive)) {
        return NULL;
    }
    return node;
}

static bool watch(qn_binder *b, qn_info *info, qn_track_kind kind) {
    qn_program *program = b->program;
    for (uint32_t i = 0; i < program->watchers.count; i++) {
        if (program->watchers.items[i].info == info && program->watchers.items[i].kind == kind) {
            return true;
        }
    }
    if (!qn_reserve(b->s.heap, &program->watchers, program->watchers.count + 1) ||
        !qn_watch(&b->core->store, info, kind)) {
        return !qn_error_memory(b->s.error);
    }
    program->watchers.items[program->watchers.count++] = (qn_change_watch){info, kind};
    return true;
}

static bool bind_comparison(qn_binder *b, qn_node *node) {
    const qn_clause *clause = node->clause;
    if (!qn_field_resolve(&b->s, node->info->about.type, clause->path, &node->field)) {
        return false;
    }
    if (clause->parameter != QN_NO_INDEX) {
        add_dynamic(b, node);
        return true;
    }
    node->value = clause->literal.value;
    double special;
    if (clause->literal.bare && qn_kind_is_number(node->field.type->kind) &&
        node->field.type->enumerators == NULL &&
        qn_read_real(node->value.as.string, strlen(node->value.as.string), false, &special) ==
            QN_READING_OK) {
        node->value = qn_scalar_real(special);
    } else if (clause->literal.bare && node->field.type->kind == QN_KIND_STRING) {
        qn_error_set(b->s.error, QN_ERROR_INVALID, "a string goes in quotes: \"%s\"",
                     node->value.as.string);
        return qn_scan_point(&b->s, clause->literal.at);
    }
    return qn_scalar_suit(node->field.type, &node->value, b->s.error) == QN_OK ||
           qn_scan_point(&b->s, clause->literal.at);
}

static bool bind_area(qn_binder *b, qn_node *node) {
    const qn_clause *term = node->clause;
    const qn_clause_argument *extent = &term->arguments[0];
    // A late query may be made before its space, and is checked when it runs.
    if (!b->source->late &&
        qn_area_find_space(b->core, node->info, term, b->s.text, b->s.error) == NULL) {
        return false;
    }
    if (extent->parameter == QN_NO_INDEX &&
        !qn_area_check_extent(term, qn_scalar_as_real(extent->literal.value), b->s.text,
                              b->s.error)) {
        return false;
    }
    node->area = qn_scan_allocate(&b->s, 1, sizeof *node->area);
    if (node->area == NULL) {
        return false;
    }
    node->area->off = qn_bind_off_tag(b, node->info);
    add_dynamic(b, node);
    return true;
}

static bool bind_link_target(qn_binder *b, qn_node *node, bool transitive) {
    if (!transitive) {
        add_dynamic(b, node);
    } else if (!add_reach(b, node, true)) {
        return false;
    }
    if (node->clause->parameter != QN_NO_INDEX) {
        return true;
    }
    // Looking a path up reads the names of entities.
    return qn_bind_access(b, (qn_access){b->core->built_in.name, QN_OF_ANYONE, false, NULL});
}

static bool complete_leaf(qn_binder *b, qn_node *node, clause_subject of) {
    if (node->kind == QN_NODE_WITH) {
        return true;
    }
    b->program->structural = false;
    if (node->kind == QN_NODE_LINKS_TO) {
        return bind_link_target(b, node, node->clause->transitive);
    }
    // A condition may read the resource too, or any entity's value once a resource meets its other
    // terms.
    qn_where where = b->source->condition && of.where == QN_OF_MATCH ? QN_OF_ANYONE : of.where;
    if (!qn_bind_access(b, (qn_access){node->info, where, false, of.through})) {
        return false;
    }
    if (node->kind == QN_NODE_IN_AREA) {
        return bind_area(b, node);
    }
    return node->kind == QN_NODE_COMPARE ? bind_comparison(b, node)
                                         : watch(b, node->info, qn_node_track(node));
}

static qn_node *bind_clause(qn_binder *b, const qn_clause *clause, bool negated, clause_subject of);

static qn_node *bind_leaf(qn_binder *b, const qn_clause *clause, clause_subject of) {
    static const qn_node_kind kinds[] = {
        [QN_TERM_WITH] = QN_NODE_WITH,        [QN_TERM_ADDED] = QN_NODE_ADDED,
        [QN_TERM_CHANGED] = QN_NODE_CHANGED,  [QN_TERM_SOURCES] = QN_NODE_SOURCES,
        [QN_TERM_COMPARE] = QN_NODE_COMPARE,  [QN_TERM_LINKS_TO] = QN_NODE_LINKS_TO,
        [QN_TERM_LINKS_IF] = QN_NODE_LINKS_IF};
    qn_node_kind kind = qn_clause_is_spatial(clause) ? QN_NODE_IN_AREA : kinds[clause->kind];
    qn_info *info;
    if (!qn_bind_name(b, clause->name, kind >= QN_NODE_LINKS_TO, &info)) {
        return NULL;
    }
    // A hiding tag that the query names for the match no longer hides.
    if (info != NULL && of.where == QN_OF_MATCH) {
        info->mark = b->named;
    }
    if (kind == QN_NODE_LINKS_IF) {
        bool many = info != NULL && info->about.is.many;
        // Many targets of many targets would be tried once for every way to them, so those that
        // pass
        // are worked out ahead of the run.
        bool ahead = clause->transitive || (many && of.fanned);
        clause_subject target = {QN_OF_ANYONE,
                                 of.where == QN_OF_MATCH || of.through == info ? info : NULL,
                                 !ahead && (many || of.fanned)};
        return qn_bind_links_if(b, info, clause->transitive, ahead,
                                bind_clause(b, clause->first, false, target));
    }
    qn_node *node = qn_bind_node(b, kind, info);
    if (node == NULL || info == NULL) {
        return node;
    }
    node->clause = clause;
    return complete_leaf(b, node, of) ? node : NULL;
}

bool qn_bind_inherited_names(qn_binder *b, qn_word relation_name, qn_word name, qn_info **relation,
                             qn_info **info) {
    if (!qn_bind_name(b, relation_name, true, relation) || !qn_bind_name(b, name, false, info)) {
        return false;
    }
    if (*relation != NULL && (*relation)->about.is.many) {
        return qn_scan_fail_at(&b->s, relation_name.at, QN_ERROR_INVALID,
                               "%s may have many targets, so there is no one value to inherit",
                               relation_name.text);
    }
    if (*info != NULL && (*info)->links != NULL) {
        return qn_scan_fail_at(&b->s, name.at, QN_ERROR_INVALID,
                               "%s is a relation, and only components are inherited", name.text);
    }
    return true;
}

// Every leaf needs a component, so ChildOf stands in for a relation that is not registered yet.
static qn_node *make_inherits(qn_binder *b, qn_info *relation) {
    return qn_bind_node(b, QN_NODE_INHERITS,
                        relation != NULL ? relation : b->core->built_in.child_of);
}

// `relation*{filter}`. With `overridden_by`, only the nearest entity that has that counts.
static qn_node *inherit_filter(qn_binder *b, qn_info *relation, qn_node *filter,
                               const qn_info *overridden_by) {
    filter = qn_bind_finish_filter(b, filter);
    qn_node *node = filter != NULL ? make_inherits(b, relation) : NULL;
    if (node == NULL || (relation != NULL && !add_reach(b, node, true))) {
        return NULL;
    }
    node->first = filter;
    if (node->reach != NULL) {
        node->reach->overridden_by = overridden_by;
        node->reach->overrider_off = qn_bind_off_tag(b, overridden_by);
    }
    return node;
}

qn_node *qn_bind_inherits(qn_binder *b, qn_info *relation, qn_info *info) {
    qn_node *node = inherit_filter(b, relation, qn_bind_node(b, QN_NODE_WITH, info), NULL);
    if (node != NULL && node->reach != NULL) {
        node->reach->structural = true;
    }
    return node;
}

// Whose component a term through a relation reads.
static clause_subject ancestors_of(clause_subject of, qn_info *relation) {
    bool one_chain = of.where == QN_OF_MATCH || of.through == relation;
    return (clause_subject){QN_OF_ANYONE, one_chain ? relation : NULL, false};
}

// `Relation*[target]` or `Relation*{filter}`.
static qn_node *bind_inherited_link(qn_binder *b, const qn_clause *clause, clause_subject of) {
    qn_info *relation;
    if (!qn_bind_name(b, clause->name, true, &relation)) {
        return NULL;
    }
    if (clause->kind == QN_TERM_LINKS_IF) {
        qn_node *filter = bind_clause(b, clause->first, false, ancestors_of(of, relation));
        return inherit_filter(b, relation, filter, NULL);
    }
    qn_node *node = make_inherits(b, relation);
    if (node == NULL) {
        return NULL;
    }
    node->clause = clause;
    b->program->structural = false;
    return bind_link_target(b, node, relation != NULL) ? node : NULL;
}

static qn_node *bind_heirs(qn_binder *b, const qn_clause *clause, qn_info *relation, qn_info *info,
                           clause_subject of) {
    qn_node *has_value = qn_bind_inherits(b, relation, info);
    qn_node *node = has_value != NULL ? qn_bind_node(b, QN_NODE_HEIRS, relation) : NULL;
    if (node == NULL || !add_reach(b, node, true)) {
        return NULL;
    }
    node->clause = clause;
    node->first = has_value;
    node->reach->overridden_by = info;
    node->reach->overrider_off = qn_bind_off_tag(b, info);
    b->program->structural = false;
    bool bound = qn_bind_access(b, (qn_access){info, of.where, false, of.through}) &&
                 watch(b, info, QN_TRACK_CHANGED) && watch(b, relation, QN_TRACK_CHANGED);
    return bound ? node : NULL;
}

// `>Relation*:Name`, or a comparison of a field of `Relation*:Name`.
static qn_node *bind_inherited_value(qn_binder *b, const qn_clause *clause, clause_subject of) {
    qn_info *relation;
    qn_info *info;
    if (!qn_bind_inherited_names(b, clause->relation, clause->name, &relation, &info)) {
        return NULL;
    }
    of = ancestors_of(of, relation);
    if (relation == NULL || info == NULL) {
        return bind_leaf(b, clause, of);
    }
    if (clause->kind == QN_TERM_CHANGED) {
        return bind_heirs(b, clause, relation, info, of);
    }
    return inherit_filter(b, relation, bind_leaf(b, clause, of), info);
}

bool qn_fetches_only_resources(const qn_syntax *syntax) {
    for (uint32_t i = 0; i < syntax->fetch_count; i++) {
        if (!syntax->fetches[i].resource) {
            return false;
        }
    }
    return true;
}

static bool is_fetched_only_as_resource(const qn_syntax *syntax, const char *name) {
    bool as_resource = false;
    for (uint32_t i = 0; i < syntax->fetch_count; i++) {
        const qn_fetch *fetch = &syntax->fetches[i];
        bool named =
            fetch->name != NULL && fetch->variable == NULL && strcmp(fetch->name, name) == 0;
        if (fetch->kind == QN_FETCH_ALL ||
            (named && !fetch->resource && fetch->relation_name == NULL)) {
            return false;
        }
        as_resource |= named && fetch->resource;
    }
    return as_resource;
}

// Whether the filter asks if the match has the component.
static bool tests_presence(const qn_clause *clause, const char *name) {
    if (clause->kind < QN_TERM_ALL) {
        return clause->kind == QN_TERM_WITH && strcmp(clause->name.text, name) == 0;
    }
    for (const qn_clause *child = clause->first; child != NULL; child = child->next) {
        if (tests_presence(child, name)) {
            return true;
        }
    }
    return false;
}

// A term is about the value that the query fetches. The exception is a query of entities that asks
// which of them have their own, as `mut Position res Gravity, !Gravity` does.
bool qn_is_about_resource(const qn_syntax *syntax, const char *name) {
    if (!is_fetched_only_as_resource(syntax, name) ||
        tests_presence(syntax->filter, "IsResource")) {
        return false;
    }
    return qn_fetches_only_resources(syntax) || !tests_presence(syntax->filter, name);
}

static qn_node *bind_resource_term(qn_binder *b, const qn_clause *term) {
    qn_node *test = bind_leaf(b, term, (clause_subject){QN_OF_RESOURCE, NULL, false});
    if (test == NULL || test->info == NULL) {
        return test;
    }
    qn_node *node = qn_bind_node(b, QN_NODE_RESOURCE, test->info);
    if (node != NULL) {
        node->first = test;
        add_dynamic(b, node);
    }
    return node;
}

static qn_node *bind_term(qn_binder *b, const qn_clause *term, clause_subject of) {
    // A comparison with `@variable:` before it is bound for that variable's entity.
    assert(!term->joins || (term->kind == QN_TERM_COMPARE && term->other == NULL));
    if (term->inherited || term->relation.text != NULL) {
        b->tests_matches = true;
        return term->inherited ? bind_inherited_link(b, term, of)
                               : bind_inherited_value(b, term, of);
    }
    if (of.where == QN_OF_MATCH && qn_is_about_resource(b->source->syntax, term->name.text)) {
        return bind_resource_term(b, term);
    }
    b->tests_matches = true;
    return bind_leaf(b, term, of);
}

static qn_node *bind_clause(qn_binder *b, const qn_clause *clause, bool negated,
                            clause_subject of) {
    if (clause->kind == QN_TERM_NONE) {
        return bind_clause(b, clause->first, !negated, of);
    }
    if (clause->kind < QN_TERM_ALL) {
        qn_node *leaf = bind_term(b, clause, of);
        // A leaf comes back as a group only if it is false for every entity.
        if (leaf != NULL && negated && qn_node_is_group(leaf)) {
            leaf->kind = QN_NODE_ALL;
        } else if (leaf != NULL) {
            leaf->negated = negated;
        }
        return leaf;
    }
    // Negation sinks to the leaves, turning "and" into "or" and back on its way.
    bool all = (clause->kind == QN_TERM_ALL) != negated;
    qn_node *group = qn_bind_node(b, all ? QN_NODE_ALL : QN_NODE_ANY, NULL);
    if (group == NULL) {
        return NULL;
    }
    qn_node **last = &group->first;
    for (const qn_clause *child = clause->first; child != NULL; child = child->next) {
        *last = bind_clause(b, child, negated, of);
        if (*last == NULL) {
            return NULL;
        }
        last = &(*last)->next;
    }
    return group;
}

qn_node *qn_bind_filter(qn_binder *b, const qn_clause *clause) {
    return bind_clause(b, clause, false, (clause_subject){QN_OF_MATCH, NULL, false});
}

qn_node *qn_bind_filter_of_other(qn_binder *b, const qn_clause *clause) {
    return bind_clause(b, clause, false, (clause_subject){QN_OF_ANYONE, NULL, false});
}
