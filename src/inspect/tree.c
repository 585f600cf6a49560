// The tree of entities, as the rows that it has with some of them open. It is flattened here, in
// one moment of the world, because places in it shift between requests.
#include "inspect/call.h"

#include <stdlib.h>
#include <string.h>

typedef struct tree {
    qn_call *call;
    qn_window window;
    qn_entity *open; // sorted
    size_t open_count;
    qn_walk *walks; // one for each open entity above the present row
    qn_component *components;
    size_t component_capacity;
    qn_entity wanted;
    size_t found;
    size_t rows;
} tree;

// Entities that have died since the page opened them are passed over.
static bool read_open(tree *view) {
    qn_call *call = view->call;
    const json_t *open = qn_call_argument(call, "open");
    if (open != NULL && !json_is_array(open)) {
        qn_fail(call->world, QN_ERROR_INVALID, "open must be an array of entities");
    }
    view->open_count = json_array_size(open);
    view->open = qn_call_borrow(call, view->open_count, sizeof *view->open);
    view->walks = qn_call_borrow(call, view->open_count, sizeof *view->walks);
    if (view->open == NULL || view->walks == NULL) {
        return false;
    }
    for (size_t i = 0; i < view->open_count && !qn_call_failed(call); i++) {
        const char *path = qn_call_text(call, json_array_get(open, i), "each of open");
        view->open[i] = path != NULL ? qn_lookup(call->world, 0, path) : 0;
    }
    qsort(view->open, view->open_count, sizeof *view->open, qn_compare_entities);
    return true;
}

// Hidden entities are listed too, but for resources and the records of scenes.
static qn_query *create_root_query(qn_call *call, size_t component_count) {
    qn_term *terms = qn_call_borrow(call, component_count + 1, sizeof *terms);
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
            *slots = end > *slots ? end : *slots;
        }
    }
    qn_entity *roots = qn_call_borrow(call, *slots, sizeof *roots);
    for (qn_iter it = qn_query_iter(query); roots != NULL && qn_next(&it);) {
        for (size_t i = 0; i < it.count; i++) {
            roots[qn_entity_slot(it.entities[i])] = it.entities[i];
        }
    }
    return roots;
}

static void write_row(const tree *view, qn_entity entity, size_t depth) {
    const qn_world *world = view->call->world;
    qn_reply *reply = view->call->reply;
    const qn_c_type_Name *name = qn_get(world, entity, Name);
    qn_reply_open(reply, NULL, "{");
    qn_reply_handle(reply, "entity", entity);
    qn_reply_text(reply, "name", name != NULL ? name->value : NULL);
    qn_reply_count(reply, "depth", depth);
    qn_reply_count(reply, "children", qn_source_count(world, entity, ChildOf));
    qn_reply_open(reply, "components", "[");
    size_t count = qn_components_of(world, entity, view->components, view->component_capacity);
    for (size_t i = 0; i < count; i++) {
        qn_reply_text(reply, NULL, qn_component_get_info(world, view->components[i])->name);
    }
    qn_reply_close(reply, "]");
    qn_reply_close(reply, "}");
}

static void visit(tree *view, qn_entity entity) {
    size_t depth = 0;
    do {
        if (view->rows >= view->window.first && view->rows < view->window.end) {
            write_row(view, entity, depth);
        }
        view->found = entity == view->wanted ? view->rows : view->found;
        view->rows++;
        if (bsearch(&entity, view->open, view->open_count, sizeof entity, qn_compare_entities)) {
            view->walks[depth++] = qn_sources(view->call->world, entity, ChildOf);
        }
        while (depth > 0 && !qn_walk_next(&view->walks[depth - 1])) {
            depth--;
        }
        entity = depth > 0 ? view->walks[depth - 1].entity : 0;
    } while (entity != 0);
}

void qn_call_tree(qn_call *call) {
    tree view = {.call = call, .window = qn_call_window(call), .found = SIZE_MAX};
    const json_t *find = qn_call_argument(call, "find");
    view.wanted = find != NULL ? qn_call_entity(call, find, "find") : 0;
    view.components = qn_call_borrow_components(call, &view.component_capacity);
    if (view.components == NULL || !read_open(&view) || qn_call_failed(call)) {
        return;
    }
    size_t slots = 0;
    qn_query *query = create_root_query(call, view.component_capacity);
    const qn_entity *roots = query != NULL ? list_roots(call, query, &slots) : NULL;
    qn_query_destroy(query);
    qn_reply_open(call->reply, "rows", "[");
    for (size_t i = 0; roots != NULL && i < slots; i++) {
        if (roots[i] != 0) {
            visit(&view, roots[i]);
        }
    }
    qn_reply_close(call->reply, "]");
    qn_reply_count(call->reply, "total", view.rows);
    if (view.found != SIZE_MAX) {
        qn_reply_count(call->reply, "found", view.found);
    }
}
