// The one log of removals, despawns and links, kept for as long as its slowest reader needs.
#ifndef QUOIN_STORAGE_JOURNAL_H
#define QUOIN_STORAGE_JOURNAL_H

#include "storage/store.h"

bool qn_journal_make_room(qn_store *store, size_t more);

// Claims room for `more` entries.
QN_INLINE bool qn_journal_claim(qn_store *store, size_t more) {
    qn_journal *journal = &store->journal;
    if (QN_LIKELY(more == 0)) {
        return true;
    }
    more = qn_claim_add(store, &journal->claim, more);
    return more <= journal->entries.capacity - journal->entries.count ||
           qn_journal_make_room(store, more);
}

// The same, if anyone reads the component's entries.
QN_INLINE bool qn_journal_claim_for(qn_store *store, const qn_info *info, size_t more) {
    return QN_LIKELY((info->flags & QN_FLAG_LOGGED) == 0) || qn_journal_claim(store, more);
}

// Appends an entry, if anyone reads the component's entries.
QN_INLINE void qn_journal_note(qn_store *store, qn_log_kind kind, const qn_info *info,
                               qn_entity entity, qn_entity target) {
    if (QN_UNLIKELY((info->flags & QN_FLAG_LOGGED) != 0)) {
        qn_journal *journal = &store->journal;
        journal->entries.items[journal->entries.count++] =
            (qn_log_entry){kind, info->about.component, entity, target};
    }
}

// Appends a spawn or a despawn, if anyone reads those.
QN_INLINE void qn_journal_note_life(qn_store *store, qn_log_kind kind, qn_entity entity) {
    qn_journal *journal = &store->journal;
    if (QN_UNLIKELY((kind == QN_LOG_SPAWN ? journal->spawn_loggers : journal->despawn_loggers) >
                    0)) {
        journal->entries.items[journal->entries.count++] =
            (qn_log_entry){.kind = kind, .entity = entity};
    }
}

// A reader's position counts all entries that there ever were, and starts at the end. It must stay
// at its address until it is dropped.
bool qn_journal_add_reader(qn_store *store, uint64_t *position);
void qn_journal_drop_reader(qn_store *store, const uint64_t *position);

// The entry at a reader's position, or null at the end.
const qn_log_entry *qn_journal_at(const qn_store *store, uint64_t position);

#endif
