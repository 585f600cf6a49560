#include "net/client/apply/links.h"
#include "net/client/apply/values.h"

#include "net/client/apply/order.h"
#include "net/client/apply/symmetry.h"
#include "state/replica/links.h"

// A pass in which the old section's targets have `was_marked`, and the new one's `is_marked`.
typedef struct cutting {
    qn_client *client;
    const net_replica *source;
    uint32_t item;
    uint64_t mark;
    bool *has_failed;
} cutting;

// If so, the other end is written again, as the link may hold data from the source.
static bool is_kept_by_other_end(const cutting *pass, net_replica *other) {
    bool lists = false;
    if (!qn_net_lists(pass->client, other, pass->item, pass->source, &lists)) {
        *pass->has_failed = true;
    }
    if (lists) {
        net_enlist(pass->client, NET_BLOCKED, other);
    }
    return lists;
}

static bool is_stale(qn_entity source, qn_entity entity, const void *context) {
    (void)source;
    const cutting *pass = context;
    net_replica *target = net_replica_behind(pass->client, entity);
    if (target == NULL || target->is_marked == pass->mark) {
        return false;
    }
    if (target->was_marked != pass->mark && !pass->source->is_unknown) {
        return false;
    }
    return !pass->client->schema.items.items[pass->item].info->is.symmetric ||
           !is_kept_by_other_end(pass, target);
}

// Cuts the links that only the old section has. In an entity that is unknown, any other link to a
// replica may be left from an earlier version.
static bool cut_section(qn_client *client, const net_replica *replica, net_section old,
                        net_section new) {
    const net_item *item = &client->schema.items.items[new.item];
    uint64_t mark = ++client->writer.marks;
    NET_FOR_LINKS(link, item, old) {
        net_replica *target = net_replica_of(client, *link);
        if (target != NULL) {
            target->was_marked = mark;
        }
    }
    NET_FOR_LINKS(link, item, new) {
        net_replica *target = net_replica_of(client, *link);
        if (target != NULL) {
            target->is_marked = mark;
        }
    }
    bool has_failed = false;
    cutting pass = {client, replica, new.item, mark, &has_failed};
    return qn_replica_cut_links(&client->writer.edit, replica->copy.local, item->info->component,
                                is_stale, &pass) &&
           !has_failed;
}

static bool cut_links(qn_client *client, const net_replica *replica) {
    const net_items *items = &client->schema.items;
    if (replica->is_unknown) {
        for (uint32_t i = 0; i < items->count; i++) {
            if (items->items[i].kind == NET_LINKS &&
                !cut_section(client, replica, (net_section){0},
                             net_find_section(replica->applying, i))) {
                return false;
            }
        }
        return true;
    }
    for (net_pairing pair = {.from = replica->applied, .to = replica->applying};
         net_next_pair(&pair);) {
        if (items->items[pair.new.item].kind == NET_LINKS && net_section_is_new(replica, &pair) &&
            !cut_section(client, replica, pair.old, pair.new)) {
            return false;
        }
    }
    return true;
}

// Whether either end of a symmetric link has no room for the other yet.
static bool must_wait(qn_client *client, net_replica *replica, const net_item *item,
                      net_replica *target, bool *waits) {
    if (!item->info->is.symmetric || item->info->is.many) {
        return true;
    }
    uint32_t index = (uint32_t)(item - client->schema.items.items);
    if (!qn_net_is_taken(client, replica, index, target, waits)) {
        return false;
    }
    return *waits || qn_net_is_taken(client, target, index, replica, waits);
}

static const void *make_link_data(qn_client *client, const net_item *item, const uint64_t *cells,
                                  const void *current) {
    const qn_type *type = item->info->type;
    if (type->foreign != NULL) {
        return qn_net_make_foreign(client, item, cells, current);
    }
    net_inflater with = {client->world, &client->writer.edit.arena, qn_net_to_edited, client};
    return qn_net_inflate(&with, item->plan, cells,
                          (type->traits & QN_TRAIT_OWNS) == 0 ? current : NULL);
}

// Makes the link that starts at these cells, or gives it its data. Sets `is_made` for the former.
static bool write_link(qn_client *client, net_replica *replica, const net_item *item,
                       const uint64_t *link, bool *is_made) {
    net_replica *target = net_replica_of(client, *link);
    if (target == NULL || !net_has_entity(client, target)) {
        return true;
    }
    bool waits = false;
    if (!must_wait(client, replica, item, target, &waits)) {
        return false;
    }
    if (waits) {
        net_enlist(client, NET_BLOCKED, replica);
        return true;
    }
    const qn_type *type = item->info->type;
    const void *current = qn_replica_link_data(&client->writer.edit, replica->copy.local,
                                               item->info, target->copy.local);
    const void *data = make_link_data(client, item, link + 1, current);
    if (data == NULL) {
        return false;
    }
    if (qn_net_is_unchanged(type, data, current)) {
        return true;
    }
    qn_value value = {item->info->component, type->size, type->size > 0 ? data : NULL};
    qn_status status =
        qn_replica_try_link(&client->writer.edit, replica->copy.local, value, target->copy.local);
    if (status == QN_ERROR_CYCLE) {
        net_enlist(client, NET_BLOCKED, replica);
        return true;
    }
    if (status != QN_OK || current != NULL) {
        return status == QN_OK;
    }
    *is_made = true;
    // The commit would add the way back, but too late for it to be put in its place.
    if (item->info->is.symmetric &&
        !qn_replica_link(&client->writer.edit, target->copy.local, value, replica->copy.local)) {
        return false;
    }
    return qn_net_note_source(client, target, item, replica->copy.remote);
}

static bool write_section(qn_client *client, net_replica *replica, net_section section) {
    const net_item *item = &client->schema.items.items[section.item];
    uint64_t mark = ++client->writer.marks;
    NET_FOR_LINKS(link, item, section) {
        net_replica *target = net_replica_of(client, *link);
        // An edit refuses a link that is given twice, which only a faulty server would do.
        if (target == NULL || target->is_marked == mark) {
            continue;
        }
        target->is_marked = mark;
        if (!write_link(client, replica, item, link, &(bool){false})) {
            return false;
        }
    }
    if (item->info->is.many) {
        replica->has_unsorted_targets = true;
        net_enlist(client, NET_UNSORTED, replica);
    }
    return true;
}

static bool write_member(qn_client *client, net_replica *replica, net_section section,
                         qn_list_member *member) {
    if (member->written == client->writer.edits) {
        return true;
    }
    member->written = client->writer.edits;
    bool is_made = false;
    return write_link(client, replica, &client->schema.items.items[section.item],
                      section.cells + member->start, &is_made) &&
           (!is_made || qn_net_note_unplaced(client, replica, member));
}

// Of a long section, only the links are written whose targets, or whose data's, have come or gone.
static bool patch_section(qn_client *client, net_replica *replica, net_section section) {
    const qn_sites *sites = qn_net_sites_of(client, replica);
    if (sites == NULL) {
        return false;
    }
    NET_FOR_WAKEUPS(wakeup, client, replica) {
        uint32_t slot = (uint32_t)wakeup->target;
        qn_list_member *member = qn_sites_member(sites, section.item, slot);
        if (member != NULL && !write_member(client, replica, section, member)) {
            return false;
        }
        QN_FOR_SITE_REFERENCES(reference, sites, section.item, slot) {
            if (!write_member(client, replica, section, &sites->members.items[reference->at])) {
                return false;
            }
        }
    }
    return true;
}

static bool make_links(qn_client *client, net_replica *replica) {
    for (net_pairing pair = {.from = replica->applied, .to = replica->applying};
         net_next_pair(&pair);) {
        if (client->schema.items.items[pair.new.item].kind != NET_LINKS) {
            continue;
        }
        bool done = true;
        if (replica->needs_links || net_section_is_new(replica, &pair) ||
            (replica->is_woken && net_goes_whole(replica, pair.new))) {
            done = write_section(client, replica, pair.new);
        } else if (replica->is_woken) {
            done = patch_section(client, replica, pair.new);
        }
        if (!done) {
            return false;
        }
    }
    return true;
}

// All cuts come first, so that a link which has been turned round does not look like a cycle.
bool qn_net_apply_links(qn_client *client) {
    NET_FOR_LISTED(replica, client, NET_RELINKED) {
        if (!replica->is_spawning && !cut_links(client, replica)) {
            return false;
        }
    }
    NET_FOR_LISTED(replica, client, NET_RELINKED) {
        if (!make_links(client, replica)) {
            return false;
        }
    }
    return true;
}
