#include "world/transaction/transaction.h"

void qn_changes_cancel(qn_core *core, qn_change *changes, size_t count) {
    // In reverse order, the free list ends up as it was, so the next spawn gets the same handle.
    for (size_t i = count; i-- > 0;) {
        if (changes[i].took_slot) {
            qn_slots_untake(&core->store, changes[i].entity);
            changes[i].took_slot = false;
            changes[i].entity = 0;
        }
    }
    for (size_t i = 0; i < count; i++) {
        qn_items_drop(&core->store.heap, changes[i].required, changes[i].required_count, true);
    }
}

void qn_cuts_notify(qn_core *core, const qn_link_cut *cuts, size_t count) {
    for (size_t i = 0; i < count; i++) {
        const qn_info *info = cuts[i].info;
        if ((info->flags & QN_FLAG_OBSERVED(QN_ON_UNLINK)) == 0) {
            continue;
        }
        uint32_t link = cuts[i].link;
        for (uint32_t done = 0; done < cuts[i].count; done++) {
            const qn_link *ends = qn_link_at(info->links, link);
            if (!qn_is_gathered(&core->store, ends->source) &&
                !qn_is_gathered(&core->store, ends->target)) {
                qn_notify_link(core, QN_ON_UNLINK, info, link);
            }
            link = qn_link_at(info->links, link)->next[QN_TARGETS];
        }
    }
}

qn_status qn_transaction_run_change(qn_core *core, qn_change *change) {
    qn_transaction transaction = {
        .arena = &core->calls.scratch, .changes = change, .change_count = 1};
    return qn_transaction_run(core, &transaction);
}
