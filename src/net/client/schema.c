#include "net/client/schema.h"

#include <quoin/toggle.h>

bool qn_net_rebind(qn_client *client) {
    assert(client->connection.is_bound);
    if (client->schema.revision == qn_component_revision(client->world)) {
        return true;
    }
    net_schema schema = {0};
    if (qn_net_bind(client->world, net_description_of(client), false, &schema) != QN_OK) {
        return false;
    }
    qn_net_schema_clear(client->world, &client->schema);
    client->schema = schema;
    return true;
}

bool qn_net_register_off_tags(qn_client *client) {
    const net_items *items = &client->schema.items;
    for (uint32_t i = 0; i < items->count; i++) {
        bool is_wanted = items->items[i].kind == NET_MISSING_TAG && client->inbox.bits.items[i] > 0;
        if (is_wanted &&
            qn_toggle_register(client->world, items->items[i].info->component).id == 0) {
            return false;
        }
    }
    if (!qn_net_rebind(client)) {
        return false;
    }
    for (uint32_t i = 0; i < items->count; i++) {
        if (items->items[i].kind == NET_MISSING_TAG && client->inbox.bits.items[i] > 0) {
            qn_fail(client->world, QN_ERROR_INVALID, "the server says in two ways that %s is off",
                    items->items[i].info->name);
            return false;
        }
    }
    client->inbox.lacks_tags = false;
    return true;
}
