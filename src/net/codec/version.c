#include "net/codec/version.h"

void qn_net_pool_clear(net_pool *pool) {
    for (size_t count = 0; count < NET_POOLED; count++) {
        while (pool->spares[count].count > 0) {
            qn_memory_free(pool->world, net_take_spare(&pool->spares[count]));
        }
    }
}

uint64_t *qn_net_pass_link(const net_item *item, uint64_t *cells, net_translate *translate,
                           void *context) {
    return item->kind == NET_ORDER ? cells + 1
                                   : qn_net_translate(item->plan, cells + 1, translate, context);
}

bool qn_net_references_differ(const net_schema *schema, const net_version *a,
                              const net_version *b) {
    for (net_pairing pair = {.from = a, .to = b}; net_next_pair(&pair);) {
        if (schema->items.items[pair.new.item].refers && !net_same_section(pair.old, pair.new)) {
            return true;
        }
    }
    return false;
}

typedef struct reference_notes {
    qn_referrers *referrers;
    qn_referrer source;
    bool done;
} reference_notes;

static qn_entity note(qn_entity entity, void *context) {
    reference_notes *notes = context;
    notes->done =
        notes->done && qn_referrers_note(notes->referrers, notes->source, qn_entity_slot(entity));
    return entity;
}

bool qn_net_note_references(const net_schema *schema, const net_version *version, bool orders_too,
                            qn_referrers *referrers, uint32_t source) {
    reference_notes notes = {referrers, net_referrer(source), true};
    qn_referrers_forget(referrers, notes.source);
    NET_FOR_SECTIONS(section, version) {
        const net_item *item = &schema->items.items[section.item];
        if (item->kind == NET_VALUE || item->kind == NET_RESOURCE) {
            qn_net_translate(item->plan, section.cells, note, &notes);
        } else if (item->kind == NET_LINKS || orders_too) {
            for (uint64_t *at = section.cells; at < section.cells + section.length;) {
                note(*at, &notes);
                at = qn_net_pass_link(item, at, note, &notes);
            }
        }
    }
    return notes.done;
}
