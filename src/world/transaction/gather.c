#include "world/transaction/gather.h"

// Gathers a list of sources for as long as they own nothing, which most do not, and so need no turn
// on the stack. Returns the link of the first that is left, or zero.
static uint32_t gather_leaves(qn_core *core, const qn_info *info, uint32_t link) {
    if (qn_store_shares_member_bits(&core->store)) {
        return link;
    }
    const qn_links *links = info->links;
    uint32_t *members = core->store.slots.members.items;
    const uint32_t bit = info->member_bit;
    uint32_t count = core->gathering.entities.count;
    while (link != 0 && count < core->gathering.entities.capacity) {
        const qn_link *at = qn_link_at(links, link);
        if (members[qn_entity_slot(at->source)] != bit ||
            qn_ends_of(links, at->source)->source_count > 0) {
            break;
        }
        members[qn_entity_slot(at->source)] = bit | QN_MEMBER_MARK;
        core->gathering.entities.items[count++] = at->source;
        link = at->next[QN_SOURCES];
    }
    core->gathering.entities.count = count;
    return link;
}

// Pushes what an entity owns, so that it comes off the stack in order.
static bool push_owned(qn_core *core, qn_entity owner, qn_gather_order order) {
    qn_store *store = &core->store;
    uint32_t first = core->gathering.stack.count;
    uint32_t position = 0;
    for (const qn_info *info; (info = qn_next_relation(store, owner, &position)) != NULL;) {
        if (!info->about.is.owned || (order == QN_OWNERS_FIRST && info->about.is.transient)) {
            continue;
        }
        uint32_t link = qn_links_first(info->links, owner, QN_SOURCES);
        if (core->gathering.stack.count == first) {
            link = gather_leaves(core, info, link);
        }
        for (; link != 0; link = qn_link_at(info->links, link)->next[QN_SOURCES]) {
            if (!qn_push(&store->heap, &core->gathering.stack,
                         qn_link_at(info->links, link)->source)) {
                return false;
            }
        }
    }
    // The last to be pushed would come off first, so they are reversed.
    qn_entity *items = core->gathering.stack.items;
    for (uint32_t last = core->gathering.stack.count; first + 1 < last; first++) {
        qn_entity swapped = items[--last];
        items[last] = items[first];
        items[first] = swapped;
    }
    return true;
}

// The stack holds entities yet to be entered, and those that were entered, each under a null.
bool qn_gather_owned(qn_core *core, qn_entity root, qn_gather_order order) {
    qn_store *store = &core->store;
    const qn_heap *heap = &store->heap;
    if (!qn_reserve_zeroed(heap, &store->slots.members, (size_t)qn_entity_slot(root) + 1) ||
        !qn_push(heap, &core->gathering.stack, root)) {
        return false;
    }
    while (core->gathering.stack.count > 0) {
        if (!qn_reserve(heap, &core->gathering.entities,
                        (size_t)core->gathering.entities.count + 1) ||
            !qn_reserve(heap, &core->gathering.stack, (size_t)core->gathering.stack.count + 1)) {
            return false;
        }
        qn_entity *stack = core->gathering.stack.items;
        qn_entity entity = stack[--core->gathering.stack.count];
        if (entity == 0) {
            // All that the entity under the null owns has been gathered, so its own turn has come.
            core->gathering.entities.items[core->gathering.entities.count++] =
                stack[--core->gathering.stack.count];
            continue;
        }
        // An entity may have several owners, and owners may form a cycle.
        if (qn_is_gathered(store, entity)) {
            continue;
        }
        store->slots.members.items[qn_entity_slot(entity)] |= QN_MEMBER_MARK;
        if (order == QN_OWNERS_FIRST) {
            core->gathering.entities.items[core->gathering.entities.count++] = entity;
        } else {
            // The entity still lies just past the top, so this pushes it again under a null.
            stack[core->gathering.stack.count + 1] = 0;
            core->gathering.stack.count += 2;
        }
        if (!push_owned(core, entity, order)) {
            return false;
        }
    }
    return true;
}

bool qn_gather_alone(qn_core *core, qn_entity entity) {
    qn_store *store = &core->store;
    if (!qn_reserve_zeroed(&store->heap, &store->slots.members,
                           (size_t)qn_entity_slot(entity) + 1) ||
        !qn_push(&store->heap, &core->gathering.entities, entity)) {
        return false;
    }
    store->slots.members.items[qn_entity_slot(entity)] |= QN_MEMBER_MARK;
    return true;
}

static void unmark(qn_store *store, const qn_entity *entities, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        if (entities[i] != 0) {
            store->slots.members.items[qn_entity_slot(entities[i])] &= ~QN_MEMBER_MARK;
        }
    }
}

void qn_gather_end(qn_core *core) {
    unmark(&core->store, core->gathering.entities.items, core->gathering.entities.count);
    unmark(&core->store, core->gathering.stack.items, core->gathering.stack.count);
    core->gathering.entities.count = 0;
    core->gathering.stack.count = 0;
}

bool qn_each_entity(qn_core *core, bool (*visit)(qn_core *core, qn_entity entity)) {
    const qn_store *store = &core->store;
    for (int resources = 0; resources < 2; resources++) {
        for (uint32_t slot = store->index.record_count; slot-- > 0;) {
            const qn_record_ *record = &store->index.records[slot];
            bool is_resource = qn_column_in(core->built_in.is_resource, record->table) != NULL;
            if (record->table != QN_TABLE_DEAD && is_resource == resources &&
                !visit(core, qn_entity_make(slot, record->generation))) {
                return false;
            }
        }
    }
    return true;
}

static bool gather_one(qn_core *core, qn_entity entity) {
    return qn_gather_owned(core, entity, QN_OWNERS_LAST);
}

bool qn_gather_all(qn_core *core) {
    return qn_each_entity(core, gather_one);
}
