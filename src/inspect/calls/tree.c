// The tree of entities, as the rows that it has with some of them open. It is flattened here, in
// one moment of the world, because places in it shift between requests.
#include "inspect/calls/calls.h"

#include <quoin/id_map.h>

#include <strings.h>

typedef struct tree_view {
    qn_call *call;
    qn_window window;
    qn_id_map open;
    qn_walk *walks; // one for each open entity above the present row
    qn_component *components;
    size_t component_capacity;
    qn_entity wanted;
    const char *prefix; // of the name that is sought, or null
    size_t from;        // the row at which that search begins
    size_t found;
    size_t total;
} tree_view;

static bool read_open(tree_view *view) {
    qn_call *call = view->call;
    const json_t *open = qn_call_argument(call, "open");
    if (open != NULL && !json_is_array(open)) {
        qn_fail(call->world, QN_ERROR_INVALID, "open must be an array of entities");
        return false;
    }
    size_t count = json_array_size(open);
    view->walks = qn_call_take(call, count, sizeof *view->walks);
    if (view->walks == NULL || !qn_id_map_reserve(call->world, &view->open, count)) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        const char *path = qn_call_text(call, json_array_get(open, i), "each of open");
        if (path == NULL) {
            return false;
        }
        // One that has died since the page opened it is passed over.
        qn_entity entity = qn_lookup(call->world, 0, path);
        if (entity != 0) {
            qn_id_map_set(&view->open, entity, 1);
        }
    }
    return true;
}

// Hidden entities are listed too, but for resources and the records of scenes.
static qn_query *create_root_query(qn_call *call, size_t component_count) {
    qn_term *terms = qn_call_take(call, component_count + 1, sizeof *terms);
    if (terms == NULL) {
        return NULL;
    }
    const qn_term child = {.kind = QN_TERM_WITH, .component = QN_ID(ChildOf)};
    qn_term filter = {.kind = QN_TERM_ALL, .terms = terms, .count = 1};
    terms[0] = (qn_term){.kind = QN_TERM_NONE, .terms = &child, .count = 1};
    for (size_t i = 0; i < component_count; i++) {
        const qn_component_info *info = qn_component_at(call->world, i);
        if (info->is.hides && strcmp(info->name, "IsResource") != 0 &&
            strcmp(info->name, "QuoinScene") != 0) {
            terms[filter.count++] = (qn_term){.kind = QN_TERM_ALLOW, .component = info->component};
        }
    }
    const qn_fetch entity = {.kind = QN_FETCH_ENTITY};
    return qn_query_create(
        call->world, &(qn_query_desc){.fetches = &entity, .fetch_count = 1, .filter = &filter});
}

// Each root at its slot, which unlike its row stays put while components come and go.
static qn_entity *list_roots(qn_call *call, qn_query *query, size_t *slots) {
    for (qn_iter it = qn_query_iter(query); qn_next(&it);) {
        for (size_t i = 0; i < it.count; i++) {
            size_t end = (size_t)qn_entity_slot(it.entities[i]) + 1;
            *slots = QN_MAX(*slots, end);
        }
    }
    qn_entity *roots = qn_call_take(call, *slots, sizeof *roots);
    if (roots == NULL) {
        return NULL;
    }
    for (qn_iter it = qn_query_iter(query); qn_next(&it);) {
        for (size_t i = 0; i < it.count; i++) {
            roots[qn_entity_slot(it.entities[i])] = it.entities[i];
        }
    }
    return roots;
}

static json_t *describe_row(const tree_view *view, qn_entity entity, size_t depth) {
    const qn_world *world = view->call->world;
    qn_reply *reply = view->call->reply;
    const qn_c_type_Name *name = qn_get(world, entity, Name);
    size_t count = qn_components_of(world, entity, view->components, view->component_capacity);
    json_t *row = json_object();
    qn_reply_set(reply, row, "entity", qn_reply_handle(entity));
    qn_reply_set(reply, row, "name", qn_reply_text(reply, name != NULL ? name->value : NULL));
    qn_reply_set(reply, row, "depth", qn_reply_count(depth));
    qn_reply_set(reply, row, "children", qn_reply_count(qn_source_count(world, entity, ChildOf)));
    qn_reply_set(reply, row, "components",
                 qn_call_component_names(view->call, view->components, count));
    return row;
}

// The first row from `from` on is best. One before it serves until then, so the search wraps round.
static bool is_better_name(const tree_view *view, qn_entity entity) {
    const bool has_found = view->found != SIZE_MAX;
    if (view->prefix == NULL ||
        (has_found && (view->found >= view->from || view->total < view->from))) {
        return false;
    }
    const qn_c_type_Name *name = qn_get(view->call->world, entity, Name);
    return name != NULL && name->value != NULL &&
           strncasecmp(name->value, view->prefix, strlen(view->prefix)) == 0;
}

// Counts the rows of a root and of what is open below it, depth first, and lists those wanted.
static void visit(tree_view *view, qn_entity entity, json_t *rows) {
    size_t depth = 0;
    do {
        if (view->total >= view->window.first && view->total < view->window.end) {
            qn_reply_append(view->call->reply, rows, describe_row(view, entity, depth));
        }
        if (entity == view->wanted || is_better_name(view, entity)) {
            view->found = view->total;
        }
        view->total++;
        if (qn_id_map_get(&view->open, entity) != 0) {
            view->walks[depth++] = qn_sources(view->call->world, entity, ChildOf);
        }
        while (depth > 0 && !qn_walk_next(&view->walks[depth - 1])) {
            depth--;
        }
        entity = depth > 0 ? view->walks[depth - 1].entity : 0;
    } while (entity != 0);
}

static void add_rows(tree_view *view) {
    qn_call *call = view->call;
    size_t slots = 0;
    qn_query *query = create_root_query(call, view->component_capacity);
    const qn_entity *roots = query != NULL ? list_roots(call, query, &slots) : NULL;
    qn_query_destroy(query);
    if (roots == NULL) {
        return;
    }
    json_t *rows = json_array();
    for (size_t i = 0; i < slots; i++) {
        if (roots[i] != 0) {
            visit(view, roots[i], rows);
        }
    }
    qn_reply_add(call->reply, "rows", rows);
    qn_reply_add(call->reply, "total", qn_reply_count(view->total));
    if (view->found != SIZE_MAX) {
        qn_reply_add(call->reply, "found", qn_reply_count(view->found));
    }
}

void qn_call_tree(qn_call *call) {
    tree_view view = {.call = call, .window = qn_call_window(call), .found = SIZE_MAX};
    const json_t *find = qn_call_argument(call, "find");
    view.wanted = find != NULL ? qn_call_entity(call, find, "find") : 0;
    const json_t *prefix = qn_call_argument(call, "prefix");
    view.prefix = prefix != NULL ? qn_call_text(call, prefix, "prefix") : NULL;
    view.from = qn_call_count(call, "from", 0, INT32_MAX);
    view.components = qn_call_take_components(call, &view.component_capacity);
    if (!qn_call_failed(call) && read_open(&view)) {
        add_rows(&view);
    }
    qn_id_map_free(call->world, &view.open);
}
