#include "cli/compare/entity_index.h"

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

static void enrol(census *all, qn_entity entity, const char *name, bool is_resource) {
    size_t slot = qn_entity_slot(entity);
    if (slot >= all->slot_count) {
        size_t count = 2 * slot + 1;
        all->members = resize_or_exit(all->members, count, sizeof *all->members);
        memset(all->members + all->slot_count, 0, (count - all->slot_count) * sizeof *all->members);
        all->slot_count = count;
    }
    all->members[slot] = (member){.entity = entity, .name = name, .is_resource = is_resource};
}

static bool enrol_all(census *all) {
    const qn_component_info *info = NULL;
    for (size_t i = 0; (info = qn_component_at(all->world, i)) != NULL; i++) {
        qn_entity entity = info->is.relation || info->is.transient
                               ? 0
                               : qn_resource_entity_id(all->world, info->component);
        if (qn_has_id(all->world, entity, info->component)) {
            enrol(all, entity, info->name, true);
        }
    }
    qn_query *query = query_ordinary(all->world);
    if (query == NULL) {
        return false;
    }
    qn_iter it = qn_query_iter(query);
    while (qn_next(&it)) {
        for (size_t i = 0; i < it.count; i++) {
            const qn_name *name = qn_get(all->world, it.entities[i], Name);
            enrol(all, it.entities[i], name != NULL ? name->value : NULL, false);
        }
    }
    qn_query_destroy(query);
    return it.status == QN_OK;
}

static int by_name(const member *a, const member *b) {
    if (a->is_resource != b->is_resource) {
        return b->is_resource - a->is_resource;
    }
    return a->name && b->name ? strcmp(a->name, b->name) : (a->name == NULL) - (b->name == NULL);
}

static int by_name_and_rank(const void *left, const void *right) {
    const member *a = *(member *const *)left;
    const member *b = *(member *const *)right;
    int order = by_name(a, b);
    return order != 0 ? order : (a->rank > b->rank) - (a->rank < b->rank);
}

int census_order(const member *a, const member *b) {
    int order = by_name(a, b);
    return order != 0 ? order : (a->number > b->number) - (a->number < b->number);
}

static void adopt(member *parent, member *child) {
    child->parent = parent;
    child->rank = parent->child_count++;
    parent->children[child->rank] = child;
}

// Returns the end of its children.
static member **number_children(member *parent) {
    member **children = parent->children;
    qsort(children, parent->child_count, sizeof *children, by_name_and_rank);
    for (size_t i = 0; i < parent->child_count; i++) {
        bool repeats = i > 0 && by_name(children[i - 1], children[i]) == 0;
        children[i]->number = repeats ? children[i - 1]->number + 1 : 1;
    }
    return children + parent->child_count;
}

bool census_take(census *all, qn_world *world) {
    *all = (census){.world = world};
    if (!enrol_all(all)) {
        return false;
    }
    all->sorted = resize_or_exit(NULL, all->slot_count + 1, sizeof *all->sorted);
    member **room = all->sorted;
    for (size_t i = 0; i < all->slot_count; i++) {
        member *parent = &all->members[i];
        if (parent->entity != 0) {
            parent->children = room;
            for (qn_walk walk = qn_sources(world, parent->entity, ChildOf); qn_walk_next(&walk);) {
                member *child = census_find(all, walk.entity);
                if (child != NULL) {
                    adopt(parent, child);
                }
            }
            room = number_children(parent);
        }
    }
    all->top.children = room;
    for (size_t i = 0; i < all->slot_count; i++) {
        if (all->members[i].entity != 0 && all->members[i].parent == NULL) {
            adopt(&all->top, &all->members[i]);
        }
    }
    number_children(&all->top);
    return true;
}

void census_free(census *all) {
    free(all->members);
    free((void *)all->sorted);
}

member *census_find(const census *all, qn_entity entity) {
    size_t slot = qn_entity_slot(entity);
    bool found = entity != 0 && slot < all->slot_count && all->members[slot].entity == entity;
    return found ? &all->members[slot] : NULL;
}

void census_add_path(text *out, const member *last) {
    const member *steps[MAX_STEPS];
    size_t count = 0;
    for (; last->parent != NULL && count < MAX_STEPS; last = last->parent) {
        steps[count++] = last;
    }
    text_add(out, last->parent != NULL ? ".../" : "");
    while (count-- > 0) {
        const member *step = steps[count];
        char number[sizeof "~18446744073709551615"];
        (void)snprintf(number, sizeof number, "~%zu", step->number);
        text_add(out, step->is_resource ? "res " : "");
        text_add_printable(out, step->name != NULL ? step->name : "(no name)");
        text_add(out, step->number > 1 ? number : "");
        text_add(out, count > 0 ? "/" : "");
    }
}
