#include "net/client/sites.h"

// A pass over one section.
typedef struct indexer {
    const qn_world *world;
    qn_sites *index;
    uint32_t item;
    uint64_t *cells; // the next to be read
    bool has_failed;
} indexer;

static void add_reference(indexer *pass, qn_entity remote, uint32_t at) {
    pass->has_failed |= !qn_sites_add_reference(pass->world, pass->index, pass->item, remote, at);
}

static uint32_t add_site(indexer *pass, qn_site site) {
    pass->has_failed |= !qn_vector_push(pass->world, &pass->index->sites, site);
    return pass->index->sites.count - 1;
}

static void index_value(indexer *pass, const net_node *node, qn_site site) {
    if (!node->refers || node->cells == 0 || (node->kind == QN_KIND_LIST && node[1].cells == 0)) {
        pass->cells = qn_net_translate(node, pass->cells, NULL, NULL);
    } else if (node->kind == QN_KIND_ENTITY) {
        qn_entity remote = *pass->cells++;
        if (remote != 0) {
            add_reference(pass, remote, add_site(pass, site));
        }
    } else if (node->kind == QN_KIND_STRUCT) {
        for (const net_node *field = node + 1; field < node + node->span; field += field->span) {
            index_value(pass, field,
                        (qn_site){site.list, site.index, site.offset + field->offset, NULL});
        }
    } else if (node->kind == QN_KIND_ARRAY) {
        for (uint32_t i = 0; i < node->count; i++) {
            index_value(pass, node + 1, site);
            site.offset += node[1].size;
        }
    } else {
        uint32_t count = (uint32_t)*pass->cells++;
        site.foreign = node->foreign;
        uint32_t list = add_site(pass, site) + 1;
        for (uint32_t i = 0; i < count; i++) {
            index_value(pass, node + 1, (qn_site){list, i, i * node[1].size, NULL});
        }
    }
}

static qn_entity index_link_data(qn_entity remote, void *context) {
    indexer *pass = context;
    add_reference(pass, remote, pass->index->members.count - 1);
    return remote;
}

static void index_members(indexer *pass, const net_item *item, net_section section) {
    qn_sites *index = pass->index;
    for (uint64_t *link = section.cells; link < section.cells + section.length;) {
        // No server of ours lists an entity twice. If another does, the first counts.
        if (qn_sites_member(index, section.item, qn_entity_slot(*link)) != NULL) {
            link = qn_net_pass_link(item, link, NULL, NULL);
            continue;
        }
        qn_list_member member = {
            .remote = *link, .item = section.item, .start = (uint32_t)(link - section.cells)};
        if (!qn_sites_add_member(pass->world, index, member)) {
            pass->has_failed = true;
            return;
        }
        link = qn_net_pass_link(item, link, index_link_data, pass);
    }
}

qn_sites *qn_net_sites_create(const qn_world *world, const net_schema *schema,
                              const net_version *version) {
    qn_sites *index = qn_memory_zeroed(world, sizeof *index);
    if (index == NULL) {
        return NULL;
    }
    NET_FOR_SECTIONS(section, version) {
        const net_item *item = &schema->items.items[section.item];
        if (!item->refers || !net_is_long(section)) {
            continue;
        }
        indexer pass = {
            .world = world, .index = index, .item = section.item, .cells = section.cells};
        if (item->kind == NET_LINKS || item->kind == NET_ORDER) {
            index_members(&pass, item, section);
        } else {
            index_value(&pass, item->plan, (qn_site){0});
        }
        if (pass.has_failed) {
            qn_net_sites_destroy(world, index);
            return NULL;
        }
    }
    return index;
}

void qn_net_sites_destroy(const qn_world *world, qn_sites *sites) {
    if (sites != NULL) {
        qn_sites_free(world, sites);
        qn_memory_free(world, sites);
    }
}
