#include "net/client/schema.h"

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
