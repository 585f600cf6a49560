#include "net/server/core/aliases.h"

void qn_net_choose_naming(qn_server *server) {
    if (server->naming == QN_NAMING_AUTO &&
        (qn_component_get_info(server->world, QN_ID(NetGroup)) != NULL ||
         qn_component_get_info(server->world, QN_ID(NetVisibility)) != NULL)) {
        server->naming = QN_NAMING_ALIASES;
    }
}

void qn_net_mind_filter(qn_server *server) {
    if (server->naming != QN_NAMING_AUTO || server->capture.filter.count == 0) {
        return;
    }
    const qn_world *world = server->world;
    if (qn_world_get_stats(world).entities > server->entity_count + qn_resources(world, NULL, 0)) {
        server->naming = QN_NAMING_ALIASES;
    }
}

bool qn_net_reserve_name(const qn_server *server, net_aliases *aliases, uint32_t number) {
    const qn_world *world = server->world;
    net_directory *present = &aliases->present;
    return qn_vector_reserve(world, &present->names, (size_t)number + 1) &&
           (server->naming != QN_NAMING_ALIASES || qn_id_map_reserve(world, &present->by_alias, 1));
}

const net_name *qn_net_look_up_name(const net_directory *directory, const qn_id_map *map,
                                    uint64_t key) {
    uint64_t found = qn_id_map_get(map, key);
    return found != 0 ? &directory->names.items[found - 1] : NULL;
}

void qn_net_give_name(const qn_server *server, net_aliases *aliases, uint32_t number,
                      uint32_t slot) {
    const net_subject *subject = net_subject_at(server, slot);
    net_name *name = &aliases->present.names.items[number];
    assert(name->alias == 0);
    *name = (net_name){subject->entity, subject->incarnation, 0};
    if (server->naming != QN_NAMING_ALIASES) {
        aliases->last = QN_MAX(aliases->last, slot);
        return;
    }
    const net_name *former = qn_net_look_up_name(&aliases->former, &aliases->former_by_slot, slot);
    if (former != NULL && net_is_subject(server, former->entity, former->incarnation)) {
        name->alias = former->alias;
    } else {
        name->alias = ++aliases->last;
    }
    if (name->alias != 0) {
        qn_id_map_set(&aliases->present.by_alias, name->alias, number + UINT64_C(1));
    }
}

void qn_net_take_name(net_aliases *aliases, uint32_t number) {
    net_directory *present = &aliases->present;
    if (present->names.items[number].alias != 0) {
        qn_id_map_set(&present->by_alias, present->names.items[number].alias, 0);
    }
    present->names.items[number] = (net_name){0};
}

static void free_directory(const qn_world *world, net_directory *directory) {
    qn_vector_free(world, &directory->names);
    qn_id_map_free(world, &directory->by_alias);
}

void qn_net_forget_former_names(const qn_world *world, net_aliases *aliases) {
    free_directory(world, &aliases->former);
    qn_id_map_free(world, &aliases->former_by_slot);
}

void qn_net_set_names_aside(const qn_server *server, net_aliases *aliases, net_entry_table *table) {
    // Until the first review is over the client has heard of none, and the former ones still hold.
    if (!table->has_begun || server->naming != QN_NAMING_ALIASES) {
        free_directory(server->world, &aliases->present);
        return;
    }
    assert(aliases->former.names.items == NULL);
    aliases->former = aliases->present;
    aliases->former_by_slot = table->by_slot;
    aliases->present = (net_directory){0};
    table->by_slot = (qn_id_map){0};
}
