// The rules that show an entity to single peers, or hide it from them. They are pairs of cells: a
// peer's id and its qn_visibility, by rising id. Null stands for none.
#ifndef QUOIN_NET_SERVER_AUDIENCE_RULES_H
#define QUOIN_NET_SERVER_AUDIENCE_RULES_H

#include "net/server/core/server.h"

qn_visibility qn_net_rule_for(const net_version *rules, uint64_t peer);

QN_INLINE net_section net_rule_cells(const net_version *rules) {
    if (rules == NULL) {
        return (net_section){0};
    }
    return (net_section){(uint64_t *)rules->cells, rules->count, 0};
}

// Gives the caller a hold on the rules of `over`, and of `under` for the peers that those leave
// out. A rule of QN_VISIBLE_BY_GROUP in `over` takes one away.
bool qn_net_merge_rules(qn_server *server, net_section over, const net_version *under,
                        bool inherits_shown, net_version **merged);

#endif
