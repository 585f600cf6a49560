#include "storage/tracking/journal.h"

#include <assert.h>

// How far a reader may be behind, on top of two entries for each slot. Catching up loses nothing
// by itself, so this only weighs memory against copying.
enum {
    LEAST_LAG = 16 * 1024
};

static bool hurry_readers(qn_store *store) {
    qn_journal *journal = &store->journal;
    uint64_t most_lag = LEAST_LAG + 2 * (uint64_t)store->slots.capacity;
    for (uint32_t i = 0; i < journal->readers.count; i++) {
        qn_journal_reader *reader = journal->readers.items[i];
        if (qn_journal_end(journal) - reader->position <= most_lag) {
            continue;
        }
        if (!reader->catch_up(reader)) {
            return false;
        }
        assert(reader->position == qn_journal_end(journal));
    }
    return true;
}

static void drop_what_all_have_read(qn_journal *journal) {
    uint64_t read = journal->entries.count;
    for (uint32_t i = 0; i < journal->readers.count; i++) {
        read = QN_MIN(read, journal->readers.items[i]->position - journal->first);
    }
    if (read > 0) {
        journal->first += read;
        journal->entries.count -= (uint32_t)read;
        memmove(journal->entries.items, journal->entries.items + read,
                journal->entries.count * sizeof(qn_log_entry));
    }
}

bool qn_journal_grow(qn_store *store, size_t more) {
    qn_journal *journal = &store->journal;
    if (!hurry_readers(store)) {
        return false;
    }
    drop_what_all_have_read(journal);
    // Twice what is kept, so that the cost of moving it is spread over as many new entries.
    return qn_reserve(&store->heap, &journal->entries, 2 * (size_t)journal->entries.count + more);
}

bool qn_journal_add_reader(qn_store *store, qn_journal_reader *reader) {
    qn_journal *journal = &store->journal;
    reader->position = qn_journal_end(journal);
    return qn_push(&store->heap, &journal->readers, reader);
}

void qn_journal_drop_reader(qn_store *store, const qn_journal_reader *reader) {
    qn_journal *journal = &store->journal;
    for (uint32_t i = 0; i < journal->readers.count; i++) {
        if (journal->readers.items[i] == reader) {
            qn_erase(&journal->readers, i);
        }
    }
    if (journal->readers.count == 0) {
        qn_heap_free(&store->heap, journal->entries.items);
        journal->first = qn_journal_end(journal);
        journal->entries.items = NULL;
        journal->entries.count = 0;
        journal->entries.capacity = 0;
    }
}

const qn_log_entry *qn_journal_at(const qn_store *store, uint64_t position) {
    const qn_journal *journal = &store->journal;
    uint64_t index = position - journal->first;
    return index < journal->entries.count ? &journal->entries.items[index] : NULL;
}
