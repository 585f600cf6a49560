#include "scene/save/order.h"

typedef struct saved_tree {
    qn_entity root;
    uint32_t first_dependency; // or QN_NO_INDEX
    uint32_t waiter;           // the tree that asked for this one to go first, or QN_NO_INDEX
    bool reached;
} saved_tree;

// That a tree should come after another.
typedef struct dependency {
    uint32_t earlier;
    uint32_t next;
} dependency;

typedef struct tree_sorter {
    qn_saver *saver;
    bool nests; // ChildOf is saved
    saved_tree *trees;
    uint32_t tree_count;
    uint32_t *tree_of; // by the entity's index in the first listing
    QN_VECTOR(dependency) dependencies;
    uint32_t listed;
} tree_sorter;

static qn_entity saved_parent(const tree_sorter *work, qn_entity entity) {
    qn_entity parent = work->nests ? qn_target(work->saver->world, entity, ChildOf) : 0;
    return qn_saver_index(work->saver, parent) != QN_NO_INDEX ? parent : 0;
}

// Lists a tree depth first. The end of `entities` is the stack of those that wait: it has space,
// since no entity both waits and is listed.
static void list_tree(tree_sorter *work, qn_entity root) {
    qn_saver *saver = work->saver;
    qn_entity *entities = saver->entities;
    uint32_t top = saver->count;
    entities[--top] = root;
    while (top < saver->count) {
        qn_entity entity = entities[top++];
        saver->slots[qn_entity_slot(entity)].index = work->listed;
        entities[work->listed++] = entity;
        uint32_t end = top;
        qn_walk child = qn_sources(saver->world, entity, ChildOf);
        while (work->nests && qn_walk_next(&child)) {
            if (qn_saver_index(saver, child.entity) != QN_NO_INDEX) {
                assert(top > work->listed);
                entities[--top] = child.entity;
            }
        }
        for (uint32_t low = top; low + 1 < end; low++) {
            qn_entity swapped = entities[--end];
            entities[end] = entities[low];
            entities[low] = swapped;
        }
    }
}

static void list_by_slot(tree_sorter *work) {
    const qn_saver *saver = work->saver;
    for (size_t slot = 0; slot < saver->slot_count; slot++) {
        qn_entity entity = saver->slots[slot].entity;
        if (entity != 0 && saved_parent(work, entity) == 0) {
            uint32_t first = work->listed;
            list_tree(work, entity);
            while (first < work->listed) {
                work->tree_of[first++] = work->tree_count;
            }
            work->trees[work->tree_count++] = (saved_tree){entity, QN_NO_INDEX, QN_NO_INDEX, false};
        }
    }
}

// Calls `visit` for each two saved sources that are neighbours in a saved target's list, until it
// returns false for that list.
typedef bool neighbour_visitor(tree_sorter *work, const char *relation, qn_entity target,
                               uint32_t earlier, uint32_t later);

static void visit_list(tree_sorter *work, const qn_component_info *relation, qn_entity target,
                       neighbour_visitor *visit) {
    uint32_t earlier = QN_NO_INDEX;
    qn_walk source = qn_sources_id(work->saver->world, target, relation->component);
    while (qn_walk_next(&source)) {
        uint32_t later = qn_saver_index(work->saver, source.entity);
        if (later == QN_NO_INDEX) {
            continue;
        }
        if (earlier != QN_NO_INDEX && !visit(work, relation->name, target, earlier, later)) {
            return;
        }
        earlier = later;
    }
}

static void visit_neighbours(tree_sorter *work, neighbour_visitor *visit) {
    const qn_saver *saver = work->saver;
    for (size_t i = 0; i < saver->kind_count; i++) {
        const qn_component_info *info = saver->kinds[i].info;
        // The sources of a symmetric relation follow its targets, whose order the file states.
        if (saver->kinds[i].used && info->is.relation && !info->is.symmetric &&
            info->component.id != QN_ID(ChildOf).id) {
            for (size_t j = 0; j < saver->count; j++) {
                visit_list(work, info, saver->entities[j], visit);
            }
        }
    }
}

static bool add_dependency(tree_sorter *work, const char *relation, qn_entity target,
                           uint32_t earlier, uint32_t later) {
    (void)relation;
    (void)target;
    dependency *added = QN_APPEND(&work->saver->load, &work->dependencies);
    if (added != NULL) {
        saved_tree *follower = &work->trees[work->tree_of[later]];
        *added = (dependency){work->tree_of[earlier], follower->first_dependency};
        follower->first_dependency = work->dependencies.count - 1;
    }
    return added != NULL;
}

// Lists the tree after those that it depends on. Of dependencies that form a circle, one goes
// unmet.
static void list_after_dependencies(tree_sorter *work, uint32_t start) {
    const dependency *dependencies = work->dependencies.items;
    for (uint32_t at = start; at != QN_NO_INDEX;) {
        saved_tree *current = &work->trees[at];
        current->reached = true;
        if (current->first_dependency == QN_NO_INDEX) {
            list_tree(work, current->root);
            at = current->waiter;
            continue;
        }
        dependency first = dependencies[current->first_dependency];
        current->first_dependency = first.next;
        if (!work->trees[first.earlier].reached) {
            work->trees[first.earlier].waiter = at;
            at = first.earlier;
        }
    }
}

static bool check_order(tree_sorter *work, const char *relation, qn_entity target, uint32_t earlier,
                        uint32_t later) {
    if (earlier > later) {
        qn_saver_warn(work->saver, target, relation, "its sources will load in the file's order", 0,
                      ", which is not theirs");
    }
    return earlier < later;
}

static void make_items(const tree_sorter *work) {
    const qn_saver *saver = work->saver;
    bool named = qn_saver_keeps(saver, QN_ID(Name));
    for (size_t i = 0; i < saver->count; i++) {
        const qn_name *name = named ? qn_get(saver->world, saver->entities[i], Name) : NULL;
        bool stand_in = name == NULL || !qn_emit_suits_key(name->value);
        saver->items[i] = (qn_outline_item){
            .key = stand_in ? "entity" : name->value,
            .parent = qn_saver_index(saver, saved_parent(work, saver->entities[i])),
            .stand_in = stand_in};
    }
}

bool qn_saver_order(qn_saver *saver) {
    qn_load *load = &saver->load;
    tree_sorter work = {.saver = saver, .nests = qn_saver_keeps(saver, QN_ID(ChildOf))};
    saver->entities = QN_SCRATCH(load, qn_entity, saver->count);
    saver->items = QN_SCRATCH(load, qn_outline_item, saver->count);
    work.trees = QN_SCRATCH(load, saved_tree, saver->count);
    work.tree_of = QN_SCRATCH(load, uint32_t, saver->count);
    if (load->stopped) {
        return false;
    }
    list_by_slot(&work);
    assert(work.listed == saver->count);
    visit_neighbours(&work, add_dependency);
    if (work.dependencies.count > 0 && !load->stopped) {
        work.listed = 0;
        for (uint32_t i = 0; i < work.tree_count; i++) {
            if (!work.trees[i].reached) {
                list_after_dependencies(&work, i);
            }
        }
        visit_neighbours(&work, check_order);
    }
    qn_heap_free(saver->load.heap, work.dependencies.items);
    make_items(&work);
    return !load->stopped && qn_outline_arrange(load, saver->items, saver->count);
}
