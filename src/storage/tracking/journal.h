// The one log of removals, despawns and links. An entry stays until every reader has had it, but a
// reader that is far behind is made to catch up, so the journal stays in proportion to the world.
#ifndef QUOIN_STORAGE_TRACKING_JOURNAL_H
#define QUOIN_STORAGE_TRACKING_JOURNAL_H

#include "storage/layout/store.h"

#include <assert.h>

// Makes room for `more` entries, first by dropping those that all readers have had.
bool qn_journal_grow(qn_store *store, size_t more);

// Claims room for `more` entries.
QN_INLINE bool qn_journal_claim(qn_store *store, size_t more) {
    qn_journal *journal = &store->journal;
    if (QN_LIKELY(more == 0)) {
        return true;
    }
    more = qn_claim_add(store, &journal->claim, more);
    return more <= journal->entries.capacity - journal->entries.count ||
           qn_journal_grow(store, more);
}

// The same, if anyone reads the component's entries.
QN_INLINE bool qn_journal_claim_for(qn_store *store, const qn_info *info, size_t more) {
    return QN_LIKELY((info->flags & QN_FLAG_LOGGED) == 0) || qn_journal_claim(store, more);
}

// The room must have been claimed.
QN_INLINE void qn_journal_append(qn_journal *journal, qn_log_entry entry) {
    assert(journal->entries.count < journal->entries.capacity);
    journal->entries.items[journal->entries.count++] = entry;
}

// Appends an entry, if anyone reads the component's entries.
QN_INLINE void qn_journal_note(qn_store *store, qn_log_kind kind, const qn_info *info,
                               qn_entity entity, qn_entity target) {
    if (QN_UNLIKELY((info->flags & QN_FLAG_LOGGED) != 0)) {
        qn_journal_append(&store->journal,
                          (qn_log_entry){kind, info->about.component, entity, target});
    }
}

// Appends a spawn or a despawn, if anyone reads those.
QN_INLINE void qn_journal_note_life(qn_store *store, qn_log_kind kind, qn_entity entity) {
    qn_journal *journal = &store->journal;
    assert(kind == QN_LOG_SPAWN || kind == QN_LOG_DESPAWN);
    uint32_t loggers = kind == QN_LOG_SPAWN ? journal->spawn_loggers : journal->despawn_loggers;
    if (QN_UNLIKELY(loggers > 0)) {
        qn_journal_append(journal, (qn_log_entry){.kind = kind, .entity = entity});
    }
}

// The position of the next entry to be made.
QN_INLINE uint64_t qn_journal_end(const qn_journal *journal) {
    return journal->first + journal->entries.count;
}

QN_INLINE void qn_journal_begin_step(qn_journal *journal) {
    journal->step_start = qn_journal_end(journal);
}

QN_INLINE void qn_journal_end_step(qn_journal *journal) {
    journal->busiest_step =
        QN_MAX(journal->busiest_step, qn_journal_end(journal) - journal->step_start);
}

// A reader starts at the end. It must stay at its address until it is dropped.
bool qn_journal_add_reader(qn_store *store, qn_journal_reader *reader);
void qn_journal_drop_reader(qn_store *store, const qn_journal_reader *reader);

// The entry at a reader's position, or null at the end.
const qn_log_entry *qn_journal_at(const qn_store *store, uint64_t position);

#endif
