#include "storage/journal.h"

static void drop_what_all_have_read(qn_journal *journal) {
    uint64_t read = journal->entries.count;
    for (uint32_t i = 0; i < journal->readers.count; i++) {
        read = QN_MIN(read, *journal->readers.items[i] - journal->first);
    }
    if (read > 0) {
        journal->first += read;
        journal->entries.count -= (uint32_t)read;
        memmove(journal->entries.items, journal->entries.items + read,
                journal->entries.count * sizeof(qn_log_entry));
    }
}

bool qn_journal_make_room(qn_store *store, size_t more) {
    qn_journal *journal = &store->journal;
    drop_what_all_have_read(journal);
    // Twice what is kept, so that the cost of moving it is spread over as many new entries.
    return qn_reserve(&store->heap, &journal->entries, 2 * (size_t)journal->entries.count + more);
}

bool qn_journal_add_reader(qn_store *store, uint64_t *position) {
    qn_journal *journal = &store->journal;
    *position = journal->first + journal->entries.count;
    return qn_push(&store->heap, &journal->readers, position);
}

void qn_journal_drop_reader(qn_store *store, const uint64_t *position) {
    qn_journal *journal = &store->journal;
    for (uint32_t i = 0; i < journal->readers.count; i++) {
        if (journal->readers.items[i] == position) {
            qn_erase(&journal->readers, i);
        }
    }
    if (journal->readers.count == 0) {
        qn_heap_free(&store->heap, journal->entries.items);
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
