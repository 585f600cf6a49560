#include "net/server/audience/rules.h"

qn_visibility qn_net_rule_for(const net_version *rules, uint64_t peer) {
    size_t low = 0;
    size_t high = rules != NULL ? rules->count / 2 : 0;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        const uint64_t *rule = &rules->cells[2 * middle];
        if (rule[0] == peer) {
            return (qn_visibility)rule[1];
        }
        if (rule[0] < peer) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return QN_VISIBLE_BY_GROUP;
}

bool qn_net_merge_rules(qn_server *server, net_section over, const net_version *under,
                        bool inherits_shown, net_version **merged) {
    net_section below = net_rule_cells(under);
    net_cells *cells = &server->scratch.cells;
    *merged = NULL;
    cells->count = 0;
    if (!qn_vector_reserve(server->world, cells, (size_t)over.length + below.length)) {
        return false;
    }
    uint32_t at_over = 0;
    uint32_t at_below = 0;
    bool is_first = true;
    uint64_t last_peer = 0;
    while (at_over < over.length || at_below < below.length) {
        // A merge by id, in which `over` comes first on a tie.
        bool is_over = at_below == below.length ||
                       (at_over < over.length && over.cells[at_over] <= below.cells[at_below]);
        const uint64_t *rule = NULL;
        if (is_over) {
            rule = &over.cells[at_over];
            at_over += 2;
        } else {
            rule = &below.cells[at_below];
            at_below += 2;
        }
        assert(is_first || rule[0] >= last_peer);
        // Of several rules for one peer, the first decides.
        bool decides = is_first || rule[0] != last_peer;
        bool is_kept = rule[1] == QN_VISIBLE_NEVER ||
                       (rule[1] == QN_VISIBLE_ALWAYS && (is_over || inherits_shown));
        if (decides && is_kept) {
            qn_vector_append(cells, rule[0]);
            qn_vector_append(cells, rule[1]);
        }
        is_first = false;
        last_peer = rule[0];
    }
    if (cells->count == 0) {
        return true;
    }
    // Most children add nothing, and so a whole subtree shares its root's rules.
    if (net_version_is(under, cells->items, cells->count)) {
        *merged = net_hold((net_version *)under);
        return true;
    }
    *merged = net_version_make(&server->pool, cells->items, cells->count);
    return *merged != NULL;
}
