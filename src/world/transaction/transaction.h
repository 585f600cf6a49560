// The transaction: a list of changes that are made all or not at all, in four steps.
//
// 1. Reserve all the memory that they need. Only this can fail, and it changes nothing that shows.
// 2. Notify the remove and unlink observers, while the values are still there.
// 3. Commit: move rows, store values, stamp them and write the journal.
// 4. Announce the result to the add, set and link observers.
//
// Whoever changes the world checks the arguments, lists the changes and runs the transaction,
// between qn_call_begin and qn_call_end. The lists are the caller's, on the stack or in scratch
// memory, and so are the items that are left in them afterwards.
//
// The steps are inlined because most callers fill only one list. The compiler then drops the loops
// over the others, so a single change costs what it would if it were written out by hand.
#ifndef QUOIN_WORLD_TRANSACTION_TRANSACTION_H
#define QUOIN_WORLD_TRANSACTION_TRANSACTION_H

#include "world/core/history_hooks.h"
#include "world/observer/observer.h"
#include "world/transaction/change.h"
#include "world/transaction/despawn.h"
#include "world/transaction/in_place.h"
#include "world/transaction/link_change.h"
#include "world/transaction/splice_change.h"

// The lists stand in the order in which they are committed.
typedef struct qn_transaction {
    qn_arena *arena; // for the defaults that changes and new links need, and for old values
    const qn_link_cut *cuts;
    size_t cut_count;
    bool despawns;      // all that has been gathered; see gather.h
    qn_change *changes; // of distinct entities
    size_t change_count;
    qn_overwrite *overwrites;
    size_t overwrite_count;
    const qn_quiet_overwrites *quiet;
    size_t quiet_count;
    const qn_origin *origins;
    size_t origin_count;
    qn_link_change *links;
    size_t link_count;
    bool any_symmetric; // of `links`, which then hold both directions; see edit/symmetry.h
    const qn_order_change *orders;
    size_t order_count;
    qn_source_splice *splice; // or null
} qn_transaction;

// An uninitialised list that lasts until the next command begins, or null.
QN_INLINE void *qn_scratch_array(qn_core *core, size_t count, size_t size) {
    if (QN_UNLIKELY(count > PTRDIFF_MAX / size)) {
        return NULL;
    }
    return qn_arena_take(&core->store.heap, &core->calls.scratch, count * size, sizeof(uint64_t));
}

// Gives back the slots that the changes took, and frees the defaults that were made for them.
QN_COLD void qn_changes_cancel(qn_core *core, qn_change *changes, size_t count);

// Gives up a transaction that has not been committed. A second time it does nothing.
QN_INLINE void qn_transaction_cancel(qn_core *core, const qn_transaction *t) {
    if (t->despawns) {
        qn_gather_end(core);
    }
    if (t->change_count > 0) {
        qn_changes_cancel(core, t->changes, t->change_count);
    }
    if (t->overwrite_count > 0) {
        qn_overwrites_cancel(&core->store, t->overwrites, t->overwrite_count);
    }
    if (t->splice != NULL) {
        qn_splice_cancel(t->splice);
    }
}

QN_INLINE bool qn_transaction_reserve_links(qn_store *store, const qn_transaction *t) {
    for (size_t i = 0; i < t->cut_count; i++) {
        if (!qn_journal_claim_for(store, t->cuts[i].info, t->cuts[i].count)) {
            return false;
        }
    }
    for (size_t i = 0; i < t->link_count; i++) {
        if (!qn_link_change_reserve(store, t->arena, &t->links[i])) {
            return false;
        }
        if (t->any_symmetric && !qn_journal_claim_for(store, t->links[i].data->info, 1)) {
            return false;
        }
    }
    for (size_t i = 0; i < t->order_count; i++) {
        if (!qn_journal_claim_for(store, t->orders[i].info, 1)) {
            return false;
        }
    }
    return t->splice == NULL || qn_splice_reserve(t->splice, t->arena);
}

QN_INLINE qn_status qn_transaction_reserve_all(qn_core *core, const qn_transaction *t) {
    qn_store *store = &core->store;
    // Two changes may need a row of one table, so what each claims is added up from here on.
    qn_store_begin_claims(store);
    for (size_t i = 0; i < t->change_count; i++) {
        qn_change *change = &t->changes[i];
        if (change->entity == 0 && qn_change_take_slot(core, change) != QN_OK) {
            return QN_ERROR_LIMIT;
        }
        if (!qn_change_reserve(core, t->arena, change)) {
            return qn_fail_memory(&core->root);
        }
    }
    if (t->despawns && !qn_despawn_reserve(core)) {
        return qn_fail_memory(&core->root);
    }
    if (!qn_transaction_reserve_links(store, t)) {
        return qn_fail_memory(&core->root);
    }
    if (t->overwrite_count > 0 &&
        !qn_overwrites_reserve(store, t->arena, t->overwrites, t->overwrite_count)) {
        return qn_fail_memory(&core->root);
    }
    if (t->origin_count > 0 && !qn_origins_reserve(store, t->origins, t->origin_count)) {
        return qn_fail_memory(&core->root);
    }
    if (QN_UNLIKELY(store->recording)) {
        // If the hook saw `t` itself, the compiler would cease to know which lists are empty.
        // A copy of the whole would likewise have it build `t` in memory, on every path.
        const qn_transaction copy = {
            t->arena,        t->cuts,         t->cut_count,       t->despawns,   t->changes,
            t->change_count, t->overwrites,   t->overwrite_count, t->quiet,      t->quiet_count,
            t->origins,      t->origin_count, t->links,           t->link_count, t->any_symmetric,
            t->orders,       t->order_count,  t->splice};
        if (!core->undo.hooks->keep_transaction(core, &copy)) {
            return qn_failure(&core->root);
        }
    }
    return QN_OK;
}

// Step 1. On failure it has reported why and cancelled the transaction.
QN_INLINE qn_status qn_transaction_reserve(qn_core *core, const qn_transaction *t) {
    // Hooks and observers run in the middle of it, so what they change must be queued.
    assert(core->calls.depth > 0);
    qn_status status = qn_transaction_reserve_all(core, t);
    if (QN_UNLIKELY(status != QN_OK)) {
        qn_transaction_cancel(core, t);
    }
    return status;
}

// Raises the unlink events, but for the links of despawned entities, which are reported with those.
void qn_cuts_notify(qn_core *core, const qn_link_cut *cuts, size_t count);

QN_INLINE void qn_transaction_notify(qn_core *core, const qn_transaction *t) {
    if (t->despawns) {
        qn_despawn_notify(core);
    }
    for (size_t i = 0; i < t->change_count; i++) {
        qn_change_notify(core, &t->changes[i]);
    }
    if (t->cut_count > 0) {
        qn_cuts_notify(core, t->cuts, t->cut_count);
    }
    if (t->splice != NULL) {
        qn_splice_notify(t->splice);
    }
}

QN_INLINE void qn_transaction_commit(qn_core *core, const qn_transaction *t) {
    qn_store *store = &core->store;
    // Cuts name their links by number, so they come before a despawn could free that number.
    for (size_t i = 0; i < t->cut_count; i++) {
        qn_link_cut_commit(store, &t->cuts[i]);
    }
    if (t->despawns) {
        qn_despawn_commit(core);
    }
    for (size_t i = 0; i < t->change_count; i++) {
        qn_change_commit(core, &t->changes[i]);
    }
    // What follows may be aimed at the entities that have just been spawned.
    if (t->overwrite_count > 0) {
        qn_overwrites_commit(store, t->overwrites, t->overwrite_count);
    }
    for (size_t i = 0; i < t->quiet_count; i++) {
        qn_quiet_overwrites_commit(store, t->quiet[i]);
    }
    if (t->origin_count > 0) {
        qn_origins_commit(store, t->origins, t->origin_count);
    }
    for (size_t i = 0; i < t->link_count; i++) {
        qn_link_change_commit(store, &t->links[i]);
    }
    if (t->any_symmetric) {
        qn_link_changes_align(store, t->links, t->link_count);
    }
    for (size_t i = 0; i < t->order_count; i++) {
        qn_order_commit(store, &t->orders[i]);
    }
    if (t->splice != NULL) {
        qn_splice_commit(t->splice);
    }
}

QN_INLINE void qn_transaction_announce(qn_core *core, const qn_transaction *t) {
    for (size_t i = 0; i < t->change_count; i++) {
        qn_change_announce(core, &t->changes[i]);
    }
    if (t->overwrite_count > 0) {
        qn_overwrites_announce(core, t->overwrites, t->overwrite_count);
    }
    for (size_t i = 0; i < t->link_count; i++) {
        qn_link_change_announce(core, &t->links[i]);
    }
    if (t->splice != NULL) {
        qn_splice_announce(t->splice);
    }
}

// Steps 2 to 4, for a transaction that has been reserved.
QN_INLINE void qn_transaction_finish(qn_core *core, const qn_transaction *t) {
    // The old values that were kept end in step 4, even if the last observer has left by then.
    bool observed = core->observers.count > 0;
    if (observed) {
        qn_transaction_notify(core, t);
    }
    qn_transaction_commit(core, t);
    if (observed || core->observers.count > 0) {
        qn_transaction_announce(core, t);
    }
}

// All four steps.
QN_INLINE qn_status qn_transaction_run(qn_core *core, const qn_transaction *t) {
    qn_status status = qn_transaction_reserve(core, t);
    if (QN_LIKELY(status == QN_OK)) {
        qn_transaction_finish(core, t);
    }
    return status;
}

// The same for a transaction of one change, in scratch memory.
qn_status qn_transaction_run_change(qn_core *core, qn_change *change);

#endif
