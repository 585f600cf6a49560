#include "update/compile/reference.h"

#include "world/component/component.h"

bool qn_reference_parse_variable(qn_scanner *s, const char **variable) {
    assert(*s->at == '@');
    if (!qn_is_name_start(s->at[1])) {
        return qn_scan_fail(s, QN_ERROR_INVALID, "'@' must touch a variable's name, as in @friend");
    }
    s->at++;
    qn_word name;
    if (!qn_scan_name(s, "a variable's name", &name)) {
        return false;
    }
    *variable = name.text;
    return true;
}

static bool parse_variable(qn_scanner *s, qn_reference *reference) {
    const char *variable = "";
    if (!qn_reference_parse_variable(s, &variable)) {
        return false;
    }
    const bool is_match = strcmp(variable, "this") == 0;
    reference->variable = is_match ? NULL : variable;
    if (*s->at != ':') {
        reference->name.text = is_match ? "Entity" : NULL;
        reference->path.text = "";
        return true;
    }
    s->at++;
    return qn_scan_name(s, "a component's name", &reference->name) &&
           qn_scan_path(s, &reference->path);
}

bool qn_reference_parse(qn_scanner *s, qn_reference *reference) {
    qn_scan_peek(s);
    reference->name.at = (uint32_t)(s->at - s->text);
    if (qn_begins_path(s->at)) {
        return qn_scan_path(s, &reference->path);
    }
    if (*s->at == '@') {
        return parse_variable(s, reference);
    }
    reference->resource = qn_scan_keyword(s, "res");
    if (!qn_scan_name(s, "a field, such as Health.hp", &reference->name)) {
        return false;
    }
    reference->inherited = s->at[0] == '*' && s->at[1] == ':';
    reference->ancestor = reference->inherited || (s->at[0] == '+' && s->at[1] == ':');
    if (reference->ancestor || s->at[0] == ':') {
        s->at += 1 + reference->ancestor;
        reference->relation = reference->name.text;
        if (!qn_scan_name(s, "a component's name", &reference->name)) {
            return false;
        }
    }
    return qn_scan_path(s, &reference->path);
}

static bool is_same_name(const char *a, const char *b) {
    return a == NULL || b == NULL ? a == b : strcmp(a, b) == 0;
}

// How well a fetch answers a reference; zero if it does not. A plain name is the match's own
// component first, then a resource, then one that `*` takes in.
static int suitability(const qn_fetch *fetch, const qn_reference *reference) {
    if (!is_same_name(fetch->variable, reference->variable)) {
        return 0;
    }
    if (reference->name.text == NULL) {
        return fetch->kind == QN_FETCH_ENTITY ? 1 : 0;
    }
    if (fetch->kind == QN_FETCH_ALL) {
        for (size_t i = 0; i < fetch->count; i++) {
            if (is_same_name(fetch->items[i].name, reference->name.text)) {
                return 0;
            }
        }
        return reference->relation == NULL && !reference->resource ? 1 : 0;
    }
    if (fetch->kind != QN_FETCH_VALUE || !is_same_name(fetch->name, reference->name.text) ||
        !is_same_name(fetch->relation_name, reference->relation) ||
        fetch->ancestor != reference->ancestor || fetch->inherited != reference->inherited ||
        fetch->resource < reference->resource) {
        return 0;
    }
    return fetch->resource ? 2 : 3;
}

const qn_fetch *qn_reference_fetch(const qn_syntax *syntax, const qn_reference *reference) {
    const qn_fetch *found = NULL;
    int best = 0;
    for (uint32_t i = 0; i < syntax->fetch_count; i++) {
        int score = suitability(&syntax->fetches[i], reference);
        if (score > best) {
            found = &syntax->fetches[i];
            best = score;
        }
    }
    return found;
}

static const qn_fetch *only_writable(const qn_syntax *syntax) {
    const qn_fetch *found = NULL;
    size_t count = 0;
    for (uint32_t i = 0; i < syntax->fetch_count; i++) {
        if (syntax->fetches[i].mut) {
            found = &syntax->fetches[i];
            count++;
        }
    }
    return count == 1 && found->kind == QN_FETCH_VALUE ? found : NULL;
}

static bool refuse_unknown(qn_scanner *s, const qn_matcher *matcher, qn_word name) {
    qn_error_unknown_component(&matcher->core->store, s->error, name.text, strlen(name.text));
    return qn_error_point(s->error, s->text, name.at);
}

static bool refuse_unfetched(qn_scanner *s, const qn_reference *reference, uint32_t at) {
    if (reference->variable != NULL) {
        const bool named = reference->name.text != NULL;
        return qn_scan_fail_at(s, at, QN_ERROR_INVALID, "the query does not fetch @%s%s%s",
                               reference->variable, named ? ":" : "",
                               named ? reference->name.text : "");
    }
    const char *relation = "";
    const char *colon = "";
    if (reference->inherited) {
        relation = reference->relation;
        colon = "*:";
    } else if (reference->relation != NULL) {
        relation = reference->relation;
        colon = reference->ancestor ? "+:" : ":";
    }
    return qn_scan_fail_at(s, at, QN_ERROR_INVALID, "the query does not fetch %s%s%s%s",
                           reference->resource ? "res " : "", relation, colon,
                           reference->name.text);
}

static bool bind_entity(qn_scanner *s, qn_reference *reference, uint32_t at) {
    reference->holder = QN_HOLDER_ENTITY;
    reference->field.type = qn_type_primitive(QN_KIND_ENTITY);
    return reference->path.text[0] == '\0' ||
           qn_scan_fail_at(s, at, QN_ERROR_INVALID,
                           "Entity is the match itself: it has no fields, and cannot be set");
}

static bool bind_variable(qn_scanner *s, const qn_matcher *matcher, qn_reference *reference,
                          uint32_t at) {
    reference->holder = QN_HOLDER_VARIABLE;
    reference->field.type = qn_type_primitive(QN_KIND_ENTITY);
    reference->fetch = qn_reference_fetch(&matcher->syntax, reference);
    return reference->fetch != NULL || refuse_unfetched(s, reference, at);
}

static qn_holder holder_of(const qn_fetch *fetch) {
    if (fetch->variable != NULL) {
        return QN_HOLDER_VARIABLE;
    }
    if (fetch->resource) {
        return QN_HOLDER_RESOURCE;
    }
    return fetch->relation_name != NULL ? QN_HOLDER_TARGET : QN_HOLDER_MATCH;
}

bool qn_reference_bind(qn_scanner *s, const qn_matcher *matcher, qn_reference *reference,
                       uint32_t at) {
    qn_word name = reference->name;
    reference->field = (qn_field_path){0};
    reference->info = NULL;
    if (reference->variable != NULL && name.text == NULL) {
        return bind_variable(s, matcher, reference, at);
    }
    if (is_same_name(name.text, "Entity") && reference->relation == NULL &&
        reference->variable == NULL && !reference->resource) {
        return bind_entity(s, reference, at);
    }
    if (name.text != NULL) {
        reference->fetch = qn_reference_fetch(&matcher->syntax, reference);
    } else {
        reference->fetch = only_writable(&matcher->syntax);
        if (reference->fetch == NULL) {
            return qn_scan_fail_at(s, at, QN_ERROR_INVALID,
                                   "name the component; it may be left out only if the query has "
                                   "exactly one `mut` fetch");
        }
        name.text = reference->fetch->name;
    }
    reference->info =
        qn_store_info(&matcher->core->store, qn_component_id(name.text, strlen(name.text)));
    if (reference->info == NULL && !matcher->source.late) {
        return refuse_unknown(s, matcher, name);
    }
    if (reference->fetch == NULL) {
        return refuse_unfetched(s, reference, at);
    }
    reference->holder = holder_of(reference->fetch);
    return true;
}

bool qn_references_meet(const qn_reference *a, const qn_reference *b) {
    if (a->holder != b->holder || a->info != b->info || a->field.offset != b->field.offset) {
        return false;
    }
    const qn_hop *left = a->field.hops;
    const qn_hop *right = b->field.hops;
    for (; left != NULL && right != NULL; left = left->next, right = right->next) {
        if (left->offset != right->offset) {
            return false;
        }
    }
    return left == right;
}
