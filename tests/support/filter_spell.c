// The spellings of an invented query, written without the library's own printer.
#include "check.h"
#include "filter.h"

#include <stdio.h>

static void put(filter_text *out, const char *format, ...) QN_PRINTF(2, 3);

static void put(filter_text *out, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    size_t room = sizeof out->text - out->length;
    int length = vsnprintf(out->text + out->length, room, format, arguments);
    va_end(arguments);
    assert_in_range(length, 0, room - 1);
    out->length += (size_t)length;
}

static void put_choice(filter_text *out, const filter_node *node) {
    if (node->parameter[0] != '\0') {
        put(out, "$%s", node->parameter);
    } else if (node->kind == QN_TERM_COMPARE) {
        put(out, "%s", node->field->constants[node->choice].text);
    } else {
        put(out, "\"%s\"", filter_paths[node->choice]);
    }
}

static void put_node(filter_text *out, const filter_query *query, const filter_node *node) {
    static const char *const compares[] = {"==", "!=", "<", "<=", ">", ">="};
    static const char *const signs[] = {"", "+", ">"};
    const char *name = filter_names[node->name];
    const char *plus = node->transitive ? "+" : "";
    if (node->kind <= QN_TERM_CHANGED) {
        put(out, "%s%s", signs[node->kind], name);
    } else if (node->kind == QN_TERM_SOURCES) {
        put(out, ">sources(%s)", name);
    } else if (node->kind == QN_TERM_COMPARE) {
        put(out, "%s.%s %s ", name, node->field->path, compares[node->compare]);
        put_choice(out, node);
    } else if (node->kind == QN_TERM_LINKS_TO) {
        put(out, "%s%s[", name, plus);
        put_choice(out, node);
        put(out, "]");
    } else if (node->kind == QN_TERM_LINKS_IF) {
        put(out, "%s%s{", name, plus);
        put_node(out, query, &query->nodes[node->first]);
        put(out, "}");
    } else if (node->kind == QN_TERM_NONE) {
        put(out, "!");
        put_node(out, query, &query->nodes[node->first]);
    } else {
        put(out, "%s(", node->kind == QN_TERM_ANY && node->count == 0 ? "!" : "");
        for (int i = 0; i < node->count; i++) {
            put(out, "%s", i == 0 ? "" : node->kind == QN_TERM_ALL ? " " : "|");
            put_node(out, query, &query->nodes[node->first + i]);
        }
        put(out, ")");
    }
}

static bool opens_any(const filter_query *query, int index) {
    return query->fetches[index].in_any && !query->fetches[index - 1].in_any;
}

static bool ends_in_any(const filter_query *query) {
    return query->fetches[query->fetch_count - 1].in_any;
}

filter_text filter_as_text(const filter_query *query) {
    filter_text out = {0};
    put(&out, "Entity");
    for (int i = 1; i < query->fetch_count; i++) {
        const filter_fetch *fetch = &query->fetches[i];
        put(&out, " %s%s%s", opens_any(query, i) ? "any(" : "", fetch->optional ? "?" : "",
            fetch->mut ? "mut " : "");
        if (fetch->of_target) {
            put(&out, "%s%s:", filter_names[fetch->relation], fetch->ancestor ? "+" : "");
        }
        put(&out, fetch->kind == QN_FETCH_HAS ? "has(%s)" : "%s", filter_names[fetch->name]);
    }
    put(&out, "%s, ", ends_in_any(query) ? ")" : "");
    put_node(&out, query, query->nodes);
    for (int name = 0; name < FILTER_NAMES; name++) {
        if (query->allowed[name]) {
            put(&out, " allow(%s)", filter_names[name]);
        }
    }
    return out;
}

static bool put_bevy_node(filter_text *out, const filter_query *query, const filter_node *node) {
    static const char *const words[] = {"With", "Added", "Changed"};
    const filter_node *children = &query->nodes[node->first];
    if (node->kind <= QN_TERM_CHANGED) {
        put(out, "%s<%s>", words[node->kind], filter_names[node->name]);
        return true;
    }
    if (node->kind == QN_TERM_NONE) {
        put(out, "Without<%s>", filter_names[children->name]);
        return children->kind == QN_TERM_WITH;
    }
    bool sayable = node->kind == QN_TERM_ALL || node->kind == QN_TERM_ANY;
    put(out, "%s(", node->kind == QN_TERM_ANY ? "Or<" : "");
    for (int i = 0; sayable && i < node->count; i++) {
        sayable = put_bevy_node(out, query, &children[i]);
        put(out, "%s", i + 1 < node->count || i == 0 ? ", " : "");
    }
    put(out, ")%s", node->kind == QN_TERM_ANY ? ">" : "");
    return sayable;
}

filter_text filter_as_bevy(const filter_query *query) {
    filter_text out = {0};
    bool sayable = true;
    put(&out, "Query<(Entity");
    for (int i = 1; i < query->fetch_count; i++) {
        const filter_fetch *fetch = &query->fetches[i];
        bool has = fetch->kind == QN_FETCH_HAS;
        sayable &= !fetch->of_target;
        put(&out, ", %s%s%s%s%s%s", opens_any(query, i) ? "AnyOf<(" : "",
            fetch->optional ? "Option<" : "", has ? "Has<" : "&", fetch->mut ? "mut " : "",
            filter_names[fetch->name], has || fetch->optional ? ">" : "");
    }
    put(&out, "%s), (", ends_in_any(query) ? ",)>" : "");
    sayable &= put_bevy_node(&out, query, query->nodes);
    for (int name = 0; name < FILTER_NAMES; name++) {
        if (query->allowed[name]) {
            put(&out, ", Allow<%s>", filter_names[name]);
        }
    }
    put(&out, ")>");
    return sayable ? out : (filter_text){0};
}

// An id alone, so that the world has to find the name.
static void give_name(filter_name name, bool by_name, qn_component *id, const char **text) {
    if (by_name) {
        *text = filter_names[name];
    } else {
        *id = (qn_component){filter_component(name).id, NULL};
    }
}

static void build_fetches(const filter_query *query, bool by_name, filter_built *built) {
    size_t any_count = 0;
    for (int i = 0; i < query->fetch_count; i++) {
        const filter_fetch *from = &query->fetches[i];
        qn_fetch *fetch = from->in_any ? &built->any_items[any_count++]
                                       : &built->fetches[built->desc.fetch_count++];
        *fetch = (qn_fetch){.kind = from->kind,
                            .optional = from->optional,
                            .mut = from->mut,
                            .ancestor = from->ancestor};
        if (from->kind != QN_FETCH_ENTITY) {
            give_name(from->name, by_name, &fetch->component, &fetch->name);
        }
        if (from->of_target) {
            give_name(from->relation, by_name, &fetch->relation, &fetch->relation_name);
        }
    }
    if (any_count > 0) {
        built->fetches[built->desc.fetch_count++] =
            (qn_fetch){.kind = QN_FETCH_ANY, .items = built->any_items, .count = any_count};
    }
}

static qn_term build_term(const filter_node *node, bool by_name, const qn_term *terms) {
    qn_term term = {.kind = node->kind,
                    .compare = node->compare,
                    .transitive = node->transitive,
                    .terms = terms + node->first,
                    .count = (size_t)node->count};
    if (node->kind < QN_TERM_ALL) {
        give_name(node->name, by_name, &term.component, &term.name);
    }
    term.path = node->kind == QN_TERM_COMPARE ? node->field->path : NULL;
    if (node->parameter[0] != '\0') {
        term.parameter = node->parameter;
    } else if (node->kind == QN_TERM_COMPARE) {
        term.value = node->field->constants[node->choice].value;
    } else if (node->kind == QN_TERM_LINKS_TO) {
        term.value = qn_scalar_string(filter_paths[node->choice]);
    }
    return term;
}

void filter_build(const filter_query *query, bool by_name, filter_built *built) {
    *built = (filter_built){.desc = {.fetches = built->fetches, .filter = &built->top},
                            .top = {.kind = QN_TERM_ALL, .terms = built->top_terms}};
    build_fetches(query, by_name, built);
    for (int i = 0; i < query->node_count; i++) {
        built->terms[i] = build_term(&query->nodes[i], by_name, built->terms);
    }
    built->top_terms[built->top.count++] = built->terms[0];
    for (int name = 0; name < FILTER_NAMES; name++) {
        if (query->allowed[name]) {
            qn_term *term = &built->top_terms[built->top.count++];
            term->kind = QN_TERM_ALLOW;
            give_name((filter_name)name, by_name, &term->component, &term->name);
        }
    }
}
