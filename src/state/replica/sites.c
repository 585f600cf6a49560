#include "state/replica/sites.h"

#include "sdk/type.h"
#include "state/wire/id_map.h"

void qn_sites_free(const qn_world *world, qn_sites *sites) {
    qn_vector_free(world, &sites->members);
    qn_vector_free(world, &sites->sites);
    qn_vector_free(world, &sites->references);
    qn_id_map_free(world, &sites->to_member);
    qn_id_map_free(world, &sites->to_reference);
}

bool qn_sites_add_member(const qn_world *world, qn_sites *sites, qn_list_member member) {
    uint64_t key = qn_pair(member.item, qn_entity_slot(member.remote));
    assert(qn_id_map_get(&sites->to_member, key) == 0);
    return qn_vector_push(world, &sites->members, member) &&
           qn_id_map_put(world, &sites->to_member, key, sites->members.count);
}

bool qn_sites_add_reference(const qn_world *world, qn_sites *sites, uint32_t item, qn_entity remote,
                            uint32_t at) {
    uint64_t key = qn_pair(item, qn_entity_slot(remote));
    qn_site_reference reference = {remote, at, qn_id_map_number(&sites->to_reference, key)};
    return qn_vector_push(world, &sites->references, reference) &&
           qn_id_map_put(world, &sites->to_reference, key, sites->references.count);
}

qn_list_member *qn_sites_member(const qn_sites *sites, uint32_t item, uint32_t slot) {
    uint32_t number = qn_id_map_number(&sites->to_member, qn_pair(item, slot));
    return number == 0 ? NULL : &sites->members.items[number - 1];
}

const qn_site_reference *qn_sites_first(const qn_sites *sites, uint32_t item, uint32_t slot) {
    uint32_t number = qn_id_map_number(&sites->to_reference, qn_pair(item, slot));
    return number == 0 ? NULL : &sites->references.items[number - 1];
}

// Null if a list around it is too short.
static char *find_site(const qn_sites *sites, uint32_t index, char *value) {
    const qn_site *site = &sites->sites.items[index];
    if (site->list == 0) {
        return value + site->offset;
    }
    const char *head = find_site(sites, site->list - 1, value);
    if (head == NULL) {
        return NULL;
    }
    qn_list list = qn_list_read(sites->sites.items[site->list - 1].foreign, head);
    return site->index < list.count ? (char *)list.items + site->offset : NULL;
}

void qn_sites_write(const qn_sites *sites, uint32_t site, void *value, qn_entity target) {
    char *reference = find_site(sites, site, value);
    if (reference != NULL) {
        memcpy(reference, &target, sizeof target);
    }
}
