#include "net/client/mentions.h"

// A pass over one section.
typedef struct indexer {
    const qn_world *world;
    net_mentions *index;
    uint32_t item;
    uint64_t *cells; // the next to be read
    bool has_failed;
} indexer;

static uint64_t key_of(uint32_t item, qn_entity remote) {
    return (uint64_t)item << 32 | qn_entity_slot(remote);
}

static void add_mention(indexer *pass, qn_entity remote, uint32_t at) {
    net_mentions *index = pass->index;
    uint64_t key = key_of(pass->item, remote);
    net_mention mention = {remote, at, (uint32_t)qn_id_map_get(&index->to_mention, key)};
    if (qn_id_map_reserve(pass->world, &index->to_mention, 1) &&
        net_push(pass->world, &index->mentions, mention)) {
        qn_id_map_set(&index->to_mention, key, index->mentions.count);
    } else {
        pass->has_failed = true;
    }
}

static uint32_t add_site(indexer *pass, net_site site) {
    pass->has_failed |= !net_push(pass->world, &pass->index->sites, site);
    return pass->index->sites.count - 1;
}

static void index_value(indexer *pass, const net_node *node, net_site site) {
    if (!node->refers || node->cells == 0 || (node->kind == QN_KIND_LIST && node[1].cells == 0)) {
        pass->cells = qn_net_translate(node, pass->cells, NULL, NULL);
    } else if (node->kind == QN_KIND_ENTITY) {
        qn_entity remote = *pass->cells++;
        if (remote != 0) {
            add_mention(pass, remote, add_site(pass, site));
        }
    } else if (node->kind == QN_KIND_STRUCT) {
        for (const net_node *field = node + 1; field < node + node->span; field += field->span) {
            index_value(pass, field,
                        (net_site){site.list, site.index, site.offset + field->offset});
        }
    } else if (node->kind == QN_KIND_ARRAY) {
        for (uint32_t i = 0; i < node->count; i++) {
            index_value(pass, node + 1, site);
            site.offset += node[1].size;
        }
    } else {
        uint32_t count = (uint32_t)*pass->cells++;
        uint32_t list = add_site(pass, site) + 1;
        for (uint32_t i = 0; i < count; i++) {
            index_value(pass, node + 1, (net_site){list, i, i * node[1].size});
        }
    }
}

static qn_entity index_link_data(qn_entity remote, void *context) {
    indexer *pass = context;
    add_mention(pass, remote, pass->index->members.count - 1);
    return remote;
}

static void index_members(indexer *pass, const net_item *item, net_section section) {
    net_mentions *index = pass->index;
    for (uint64_t *link = section.cells; link < section.cells + section.length;) {
        uint64_t key = key_of(section.item, *link);
        // No server of ours lists an entity twice. If another does, the first counts.
        if (qn_id_map_get(&index->to_member, key) != 0) {
            link = qn_net_pass_link(item, link, NULL, NULL);
            continue;
        }
        net_member member = {
            .remote = *link, .item = section.item, .cell = (uint32_t)(link - section.cells)};
        if (!qn_id_map_reserve(pass->world, &index->to_member, 1) ||
            !net_push(pass->world, &index->members, member)) {
            pass->has_failed = true;
            return;
        }
        qn_id_map_set(&index->to_member, key, index->members.count);
        link = qn_net_pass_link(item, link, index_link_data, pass);
    }
}

net_mentions *qn_net_mentions_create(const qn_world *world, const net_schema *schema,
                                     const net_version *version) {
    net_mentions *index = qn_net_zeroed(world, sizeof *index);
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
            index_value(&pass, item->plan, (net_site){0});
        }
        if (pass.has_failed) {
            qn_net_mentions_destroy(world, index);
            return NULL;
        }
    }
    return index;
}

void qn_net_mentions_destroy(const qn_world *world, net_mentions *mentions) {
    if (mentions != NULL) {
        qn_id_map_free(world, &mentions->to_member);
        qn_id_map_free(world, &mentions->to_mention);
        NET_FREE(world, mentions->members.items, mentions->sites.items, mentions->mentions.items,
                 mentions);
    }
}

net_member *qn_net_find_member(const net_mentions *mentions, uint32_t item, qn_entity remote) {
    uint64_t found = qn_id_map_get(&mentions->to_member, key_of(item, remote));
    if (found == 0 || mentions->members.items[found - 1].remote != remote) {
        return NULL;
    }
    return &mentions->members.items[found - 1];
}

static const net_mention *mention_at(const net_mentions *mentions, uint64_t number) {
    return number == 0 ? NULL : &mentions->mentions.items[number - 1];
}

const net_mention *qn_net_first_mention(const net_mentions *mentions, uint32_t item,
                                        qn_entity remote) {
    return mention_at(mentions, qn_id_map_get(&mentions->to_mention, key_of(item, remote)));
}

const net_mention *qn_net_next_mention(const net_mentions *mentions, const net_mention *mention) {
    return mention_at(mentions, mention->next);
}

void *qn_net_find_site(const net_mentions *mentions, uint32_t site, void *value) {
    const net_site *found = &mentions->sites.items[site];
    if (found->list == 0) {
        return (char *)value + found->offset;
    }
    const void *head = qn_net_find_site(mentions, found->list - 1, value);
    qn_list list = {0};
    if (head != NULL) {
        memcpy(&list, head, sizeof list);
    }
    return found->index < list.count ? (char *)list.items + found->offset : NULL;
}
