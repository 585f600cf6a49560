#include "match.h"

// In place of an old entity: the path leads to none. QN_NO_INDEX is the top level.
#define ASTRAY (QN_NO_INDEX - 1)

typedef struct matcher {
    qn_load *load;
    const qn_keys *old;
    const qn_keys *now;
    qn_matching matching;
    uint32_t unmatched; // of the new
} matcher;

// The unmatched entities that have one key.
typedef struct tally {
    uint32_t old_count;
    uint32_t new_count;
    uint32_t old_index;
} tally;

static const char *key_of(const qn_keys *keys, uint32_t index) {
    return qn_keys_text(keys, qn_keys_at(keys, index)->key);
}

static bool pair(matcher *m, uint32_t index, uint32_t old) {
    if (old >= m->old->entries.count || m->matching.heir[old] != QN_NO_INDEX ||
        m->matching.former[index] != QN_NO_INDEX) {
        return false;
    }
    m->matching.former[index] = old;
    m->matching.heir[old] = index;
    m->unmatched--;
    return true;
}

static void match_ids(matcher *m) {
    qn_dictionary ids = {0};
    for (uint32_t i = 0; i < m->old->entries.count; i++) {
        qn_key *entry = qn_keys_at(m->old, i);
        void **slot = entry->id != QN_NO_INDEX
                          ? qn_dictionary_put(m->load, &ids, qn_keys_text(m->old, entry->id))
                          : NULL;
        if (slot != NULL) {
            *slot = entry;
        }
    }
    for (uint32_t i = 0; ids.count > 0 && i < m->now->entries.count; i++) {
        uint32_t id = qn_keys_at(m->now, i)->id;
        const qn_key *entry =
            id != QN_NO_INDEX ? qn_dictionary_get(&ids, qn_keys_text(m->now, id)) : NULL;
        if (entry != NULL) {
            pair(m, i, (uint32_t)(entry - qn_keys_at(m->old, 0)));
        }
    }
    qn_dictionary_free(m->load->world, &ids);
}

// What stands for a new entity's parent among the old, by `places`, which has an entry for each.
static uint32_t old_parent(const matcher *m, const uint32_t *places, uint32_t index) {
    uint32_t parent = qn_keys_at(m->now, index)->parent;
    return parent == QN_NO_INDEX           ? QN_NO_INDEX
           : places[parent] == QN_NO_INDEX ? ASTRAY
                                           : places[parent];
}

// The old entity with the same key under that parent. Most have not even changed their index.
static uint32_t same_place(const matcher *m, const uint32_t *places, uint32_t index) {
    uint32_t parent = old_parent(m, places, index);
    const char *key = key_of(m->now, index);
    if (index < m->old->entries.count && qn_keys_at(m->old, index)->parent == parent &&
        strcmp(key_of(m->old, index), key) == 0) {
        return index;
    }
    return parent == ASTRAY ? QN_NO_INDEX : qn_keys_child(m->old, parent, key);
}

static bool had_was(const matcher *m, uint32_t old, const char *was) {
    uint32_t had = old != QN_NO_INDEX ? qn_keys_at(m->old, old)->was : QN_NO_INDEX;
    return had != QN_NO_INDEX && strcmp(qn_keys_text(m->old, had), was) == 0;
}

// A `was` that the previous file had too has done its work, and its key may be another's by now.
static void match_former_keys(matcher *m, uint32_t *places) {
    for (uint32_t i = 0; i < m->now->entries.count; i++) {
        uint32_t here = same_place(m, places, i);
        uint32_t offset = qn_keys_at(m->now, i)->was;
        const char *was = offset != QN_NO_INDEX ? qn_keys_text(m->now, offset) : NULL;
        if (was != NULL &&
            !had_was(m, here != QN_NO_INDEX ? here : qn_keys_first(m->old, key_of(m->now, i)),
                     was)) {
            uint32_t parent = old_parent(m, places, i);
            uint32_t sibling = parent != ASTRAY ? qn_keys_child(m->old, parent, was) : QN_NO_INDEX;
            pair(m, i, sibling != QN_NO_INDEX ? sibling : qn_keys_find(m->old, was));
        }
        places[i] = m->matching.former[i] != QN_NO_INDEX ? m->matching.former[i] : here;
    }
}

// First below matched parents, so that children follow a renamed one, and then as written.
static void match_paths(matcher *m, uint32_t *places) {
    for (uint32_t i = 0; i < m->now->entries.count; i++) {
        pair(m, i, same_place(m, m->matching.former, i));
    }
    for (uint32_t i = 0; m->unmatched > 0 && i < m->now->entries.count; i++) {
        places[i] = same_place(m, places, i);
        pair(m, i, places[i]);
    }
}

static void count_keys(matcher *m, qn_dictionary *tallies) {
    for (uint32_t i = 0; i < m->old->entries.count && !m->load->stopped; i++) {
        void **slot = m->matching.heir[i] == QN_NO_INDEX
                          ? qn_dictionary_put(m->load, tallies, key_of(m->old, i))
                          : NULL;
        tally *found = slot == NULL ? NULL : *slot != NULL ? *slot : QN_SCRATCH(m->load, tally, 1);
        if (found != NULL) {
            *found = (tally){*slot != NULL ? 2 : 1, 0, i};
            *slot = found;
        }
    }
    for (uint32_t i = 0; i < m->now->entries.count; i++) {
        tally *found = m->matching.former[i] == QN_NO_INDEX
                           ? qn_dictionary_get(tallies, key_of(m->now, i))
                           : NULL;
        if (found != NULL) {
            found->new_count++;
        }
    }
}

// What is matched here takes its children along, whatever their keys.
static void match_unique_keys(matcher *m) {
    qn_dictionary tallies = {0};
    count_keys(m, &tallies);
    for (uint32_t i = 0; tallies.count > 0 && i < m->now->entries.count; i++) {
        const tally *found = m->matching.former[i] == QN_NO_INDEX
                                 ? qn_dictionary_get(&tallies, key_of(m->now, i))
                                 : NULL;
        if (found != NULL && !pair(m, i, same_place(m, m->matching.former, i)) &&
            found->old_count == 1 && found->new_count == 1) {
            pair(m, i, found->old_index);
        }
    }
    qn_dictionary_free(m->load->world, &tallies);
}

static uint32_t *no_indexes(qn_load *load, size_t count) {
    uint32_t *indexes = QN_SCRATCH(load, uint32_t, count);
    return indexes != NULL ? memset(indexes, 0xFF, count * sizeof *indexes) : NULL;
}

bool qn_keys_match(qn_load *load, const qn_keys *old, const qn_keys *new_keys,
                   qn_matching *matching) {
    uint32_t count = new_keys->entries.count;
    *matching = (qn_matching){no_indexes(load, count), no_indexes(load, old->entries.count)};
    matcher m = {load, old, new_keys, *matching, count};
    uint32_t *places = old->entries.count > 0 ? no_indexes(load, count) : NULL;
    if (places != NULL && matching->former != NULL && matching->heir != NULL) {
        match_ids(&m);
        match_former_keys(&m, places);
        match_paths(&m, places);
        if (m.unmatched > 0) {
            match_unique_keys(&m);
        }
    }
    return !load->stopped;
}
