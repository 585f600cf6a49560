#include "cli/compare/entity_index.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_STEPS = 32 // of a path, which is cut off above so many
};

static bool is_ordinary(const qn_component_info *info) {
    return info->component.id != QN_ID(IsResource).id &&
           strncmp(info->name, "QuoinScene", strlen("QuoinScene")) != 0;
}

static qn_query *query_ordinary(qn_world *world) {
    qn_term *terms = resize_or_exit(NULL, qn_world_get_stats(world).components, sizeof *terms);
    qn_term filter = {.kind = QN_TERM_ALL, .terms = terms};
    const qn_component_info *info = NULL;
    for (size_t i = 0; (info = qn_component_at(world, i)) != NULL; i++) {
        if (info->is.hides && is_ordinary(info)) {
            terms[filter.count++] = (qn_term){.kind = QN_TERM_ALLOW, .name = info->name};
        }
    }
    qn_fetch fetch = {.kind = QN_FETCH_ENTITY};
    qn_query *query = qn_query_create(
        world, &(qn_query_desc){.fetches = &fetch, .fetch_count = 1, .filter = &filter});
    free(terms);
    return query;
}

static void add_entity(entity_index *index, qn_entity entity, const char *name, bool is_resource) {
    size_t slot = qn_entity_slot(entity);
    if (!qn_reserve_zeroed(command_heap(), &index->slots, slot + 1)) {
        exit_out_of_memory();
    }
    index->slots.count = QN_MAX(index->slots.count, (uint32_t)slot + 1);
    index->slots.items[slot] =
        (indexed_entity){.entity = entity, .name = name, .is_resource = is_resource};
}

static bool add_entities(entity_index *index) {
    const qn_component_info *info = NULL;
    for (size_t i = 0; (info = qn_component_at(index->world, i)) != NULL; i++) {
        if (info->is.relation || info->is.transient) {
            continue;
        }
        qn_entity entity = qn_resource_entity_id(index->world, info->component);
        if (qn_has_id(index->world, entity, info->component)) {
            add_entity(index, entity, info->name, true);
        }
    }
    qn_query *query = query_ordinary(index->world);
    if (query == NULL) {
        return false;
    }
    qn_iter it = qn_query_iter(query);
    while (qn_next(&it)) {
        for (size_t i = 0; i < it.count; i++) {
            const qn_name *name = qn_get(index->world, it.entities[i], Name);
            add_entity(index, it.entities[i], name != NULL ? name->value : NULL, false);
        }
    }
    qn_query_destroy(query);
    return it.status == QN_OK;
}

// Resources come first, and entities without a name last.
static int by_name(const indexed_entity *a, const indexed_entity *b) {
    if (a->is_resource != b->is_resource) {
        return b->is_resource - a->is_resource;
    }
    if (a->name == NULL || b->name == NULL) {
        return (a->name == NULL) - (b->name == NULL);
    }
    return strcmp(a->name, b->name);
}

static int by_name_and_rank(const void *left, const void *right) {
    const indexed_entity *a = *(indexed_entity *const *)left;
    const indexed_entity *b = *(indexed_entity *const *)right;
    int order = by_name(a, b);
    return order != 0 ? order : (a->rank > b->rank) - (a->rank < b->rank);
}

int indexed_entity_order(const indexed_entity *a, const indexed_entity *b) {
    int order = by_name(a, b);
    return order != 0 ? order : (a->number > b->number) - (a->number < b->number);
}

static void adopt(indexed_entity *parent, indexed_entity *child) {
    assert(child->parent == NULL); // so `sorted`, with a place for each entity, cannot overflow
    child->parent = parent;
    child->rank = parent->child_count++;
    parent->children[child->rank] = child;
}

// Returns the end of its children.
static indexed_entity **number_children(indexed_entity *parent) {
    indexed_entity **children = parent->children;
    qsort(children, parent->child_count, sizeof *children, by_name_and_rank);
    for (size_t i = 0; i < parent->child_count; i++) {
        bool repeats = i > 0 && by_name(children[i - 1], children[i]) == 0;
        children[i]->number = repeats ? children[i - 1]->number + 1 : 1;
    }
    return children + parent->child_count;
}

bool entity_index_build(entity_index *index, qn_world *world) {
    *index = (entity_index){.world = world};
    if (!add_entities(index)) {
        return false;
    }
    index->sorted = resize_or_exit(NULL, index->slots.count + 1, sizeof *index->sorted);
    indexed_entity **unused = index->sorted;
    for (size_t i = 0; i < index->slots.count; i++) {
        indexed_entity *parent = &index->slots.items[i];
        if (parent->entity != 0) {
            parent->children = unused;
            for (qn_walk walk = qn_sources(world, parent->entity, ChildOf); qn_walk_next(&walk);) {
                indexed_entity *child = entity_index_find(index, walk.entity);
                if (child != NULL) {
                    adopt(parent, child);
                }
            }
            unused = number_children(parent);
        }
    }
    index->top.children = unused;
    for (size_t i = 0; i < index->slots.count; i++) {
        if (index->slots.items[i].entity != 0 && index->slots.items[i].parent == NULL) {
            adopt(&index->top, &index->slots.items[i]);
        }
    }
    number_children(&index->top);
    return true;
}

void entity_index_free(entity_index *index) {
    free(index->slots.items);
    free((void *)index->sorted);
}

indexed_entity *entity_index_find(const entity_index *index, qn_entity entity) {
    size_t slot = qn_entity_slot(entity);
    bool found =
        entity != 0 && slot < index->slots.count && index->slots.items[slot].entity == entity;
    return found ? &index->slots.items[slot] : NULL;
}

void indexed_entity_add_path(qn_writer *out, const indexed_entity *last) {
    const indexed_entity *steps[MAX_STEPS];
    size_t count = 0;
    for (; last->parent != NULL && count < MAX_STEPS; last = last->parent) {
        steps[count++] = last;
    }
    qn_write_text(out, last->parent != NULL ? ".../" : "");
    while (count-- > 0) {
        const indexed_entity *step = steps[count];
        qn_write_text(out, step->is_resource ? "res " : "");
        text_write_printable(out, step->name != NULL ? step->name : "(no name)");
        if (step->number > 1) {
            qn_write_format(out, "~%zu", step->number);
        }
        qn_write_text(out, count > 0 ? "/" : "");
    }
}
