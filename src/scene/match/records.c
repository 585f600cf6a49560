#include "scene/match/records.h"
#include "scene/common/dictionary.h"
#include "scene/match/model.h"

// In place of an old entity: the path leads to none. QN_NO_INDEX is the top level.
#define NO_COUNTERPART (QN_NO_INDEX - 1)

typedef struct record_matcher {
    qn_load *load;
    const qn_keys *old;
    const qn_keys *now;
    qn_matching matching;
    qn_model_matcher nodes;
    uint32_t *places; // by new entity: the old one that stands for it as a parent
    uint32_t *rounds; // by new entity
    uint32_t round;
    qn_dictionary ids;  // the old entities, by their labels
    qn_dictionary bare; // those below some old mounts, by labels of their keys; see list_below
} record_matcher;

// The unmatched entities that have one key.
typedef struct key_count {
    uint32_t old_count;
    uint32_t new_count;
    uint32_t old_index;
} key_count;

static const char *key_of(const qn_keys *keys, uint32_t index) {
    return qn_keys_text(keys, qn_keys_at(keys, index)->key);
}

static bool pair(record_matcher *m, uint32_t index, uint32_t old) {
    return old < m->old->entries.count && qn_matching_pair(&m->matching, index, old);
}

static bool is_node(const qn_model_forest *forest, uint32_t index) {
    return forest->entities != NULL && forest->entities[index].is_node;
}

// Two glTF nodes are the same for what they hold, and not for being at the same path.
static bool are_nodes(const record_matcher *m, uint32_t index, uint32_t old) {
    return old != QN_NO_INDEX && is_node(&m->nodes.now, index) && is_node(&m->nodes.old, old);
}

static bool pair_at_same_place(record_matcher *m, uint32_t index, uint32_t old) {
    return !are_nodes(m, index, old) && pair(m, index, old);
}

// What stands for a new entity among the old, by `places`. The top level stands for itself.
static uint32_t counterpart_in(const uint32_t *places, uint32_t index) {
    if (index == QN_NO_INDEX) {
        return QN_NO_INDEX;
    }
    return places[index] != QN_NO_INDEX ? places[index] : NO_COUNTERPART;
}

// The use of a file that a new one was, by its mount.
static uint32_t old_mount(const record_matcher *m, uint32_t mount) {
    return counterpart_in(m->matching.old_of, mount);
}

static uint32_t look_up(const record_matcher *m, const qn_dictionary *entries, uint32_t mount,
                        const char *text) {
    const char *label = qn_scoped_label(m->load, mount, text);
    const qn_key *entry = label != NULL ? qn_dictionary_get(entries, label) : NULL;
    return entry != NULL ? (uint32_t)(entry - qn_keys_at(m->old, 0)) : QN_NO_INDEX;
}

static void list_ids(record_matcher *m) {
    for (uint32_t i = 0; i < m->old->entries.count; i++) {
        if (m->load->stopped) {
            return;
        }
        qn_key *entry = qn_keys_at(m->old, i);
        if (entry->id != QN_NO_INDEX) {
            qn_dictionary_set(m->load, &m->ids, qn_keys_text(m->old, entry->id), entry);
        }
    }
}

// An id counts within one use of its file, so it can match only once its mount has.
static void match_ids(record_matcher *m) {
    if (m->ids.entries.count == 0) {
        return;
    }
    for (uint32_t i = 0; i < m->now->entries.count; i++) {
        qn_key_label id = qn_keys_label(m->now, qn_keys_at(m->now, i)->id);
        if (id.text != NULL && m->matching.old_of[i] == QN_NO_INDEX) {
            pair(m, i, look_up(m, &m->ids, old_mount(m, id.mount), id.text));
        }
    }
}

// What stands for a new entity's parent among the old, by `places`, which has an entry for each.
static uint32_t old_parent(const record_matcher *m, const uint32_t *places, uint32_t index) {
    return counterpart_in(places, qn_keys_at(m->now, index)->parent);
}

// The old entity with the same key under that parent. Most have not even changed their index.
static uint32_t same_place(const record_matcher *m, const uint32_t *places, uint32_t index) {
    uint32_t parent = old_parent(m, places, index);
    const char *key = key_of(m->now, index);
    if (index < m->old->entries.count && qn_keys_at(m->old, index)->parent == parent &&
        strcmp(key_of(m->old, index), key) == 0) {
        return index;
    }
    return parent == NO_COUNTERPART ? QN_NO_INDEX : qn_keys_child(m->old, parent, key);
}

// At the first of a model's nodes, matches them all, if `places` has a counterpart for its mount.
static void match_model_from(record_matcher *m, const uint32_t *places, uint32_t index) {
    if (!is_node(&m->nodes.now, index)) {
        return;
    }
    uint32_t mount = m->nodes.now.entities[index].parent;
    if (qn_first_node_under(&m->nodes.now, mount) != index) {
        return;
    }
    if (mount == QN_NO_INDEX) {
        qn_match_model(&m->nodes, QN_NO_INDEX, QN_NO_INDEX);
    } else if (!is_node(&m->nodes.now, mount) && places[mount] != QN_NO_INDEX) {
        qn_match_model(&m->nodes, mount, places[mount]);
    }
}

// What a nested file gave follows its mount directly. A key that is there twice leads to the mount,
// and so does the empty one, to show that the work is done.
static void list_below(record_matcher *m, uint32_t mount) {
    if (look_up(m, &m->bare, mount, "") != QN_NO_INDEX) {
        return;
    }
    for (uint32_t i = mount; i < m->old->entries.count; i++) {
        uint32_t parent = qn_keys_at(m->old, i)->parent;
        bool is_below = parent >= mount && parent != QN_NO_INDEX;
        if (i != mount && !is_below) {
            return;
        }
        const char *label = qn_scoped_label(m->load, mount, i == mount ? "" : key_of(m->old, i));
        if (label == NULL) {
            return;
        }
        void **slot = qn_dictionary_put(m->load, &m->bare, label);
        if (slot == NULL) {
            return;
        }
        *slot = qn_keys_at(m->old, *slot == NULL ? i : mount);
    }
}

// A sibling's key, or else what a reference in the same file would have meant.
static uint32_t find_former(record_matcher *m, uint32_t index, qn_key_label was) {
    uint32_t parent = old_parent(m, m->places, index);
    uint32_t mount = old_mount(m, was.mount);
    uint32_t found =
        parent != NO_COUNTERPART ? qn_keys_child(m->old, parent, was.text) : QN_NO_INDEX;
    if (found != QN_NO_INDEX || mount == NO_COUNTERPART) {
        return found;
    }
    if (mount == QN_NO_INDEX) {
        return qn_keys_find(m->old, was.text);
    }
    qn_key_match match = qn_keys_follow(m->old, mount, was.text);
    if (match.bare == QN_NO_INDEX) {
        return match.index;
    }
    list_below(m, mount);
    return look_up(m, &m->bare, mount, key_of(m->old, match.bare));
}

static bool had_was(const record_matcher *m, uint32_t old, const char *was) {
    const char *had =
        old != QN_NO_INDEX ? qn_keys_label(m->old, qn_keys_at(m->old, old)->was).text : NULL;
    return had != NULL && strcmp(had, was) == 0;
}

// A `was` that the previous file had too has done its work, and its key may be another's by now.
static void match_former_keys(record_matcher *m) {
    for (uint32_t i = 0; i < m->now->entries.count; i++) {
        if (m->rounds[i] != m->round) {
            m->places[i] = m->matching.old_of[i];
            continue;
        }
        uint32_t here = same_place(m, m->places, i);
        qn_key_label was = qn_keys_label(m->now, qn_keys_at(m->now, i)->was);
        if (was.text != NULL) {
            // The entity may have moved since its `was` was written.
            uint32_t same_key =
                here != QN_NO_INDEX ? here : qn_keys_first(m->old, key_of(m->now, i));
            if (!had_was(m, same_key, was.text)) {
                pair(m, i, find_former(m, i, was));
            }
        }
        // An unmatched parent still gives its children a place to look for their former keys.
        m->places[i] = m->matching.old_of[i] != QN_NO_INDEX ? m->matching.old_of[i] : here;
    }
}

// So that children follow a renamed parent.
static void match_below_matched(record_matcher *m) {
    for (uint32_t i = 0; i < m->now->entries.count; i++) {
        if (m->rounds[i] == m->round) {
            match_model_from(m, m->matching.old_of, i);
            pair_at_same_place(m, i, same_place(m, m->matching.old_of, i));
        }
    }
}

// Follows the path as it is written, even through a parent that a label has matched elsewhere.
static void match_written_paths(record_matcher *m) {
    for (uint32_t i = 0; i < m->now->entries.count; i++) {
        if (m->matching.unmatched == 0) {
            return;
        }
        match_model_from(m, m->places, i);
        uint32_t old = same_place(m, m->places, i);
        pair_at_same_place(m, i, old);
        // The key of a glTF node proves nothing, so what hangs on it follows its real counterpart.
        m->places[i] = are_nodes(m, i, old) ? m->matching.old_of[i] : old;
    }
}

// What is below the mount of a label is matched a round later than the mount. Returns the last.
static uint32_t plan_rounds(const record_matcher *m) {
    // Nothing reads `places` before the first round writes it, so it is free to borrow.
    uint32_t *is_mount = m->places;
    memset(is_mount, 0, m->now->entries.count * sizeof *is_mount);
    for (uint32_t i = 0; i < m->now->entries.count; i++) {
        const uint32_t labels[] = {qn_keys_at(m->now, i)->id, qn_keys_at(m->now, i)->was};
        for (size_t j = 0; j < 2; j++) {
            uint32_t mount = qn_keys_label(m->now, labels[j]).mount;
            if (mount != QN_NO_INDEX) {
                assert(mount < m->now->entries.count);
                is_mount[mount] = 1;
            }
        }
    }
    uint32_t last = 0;
    for (uint32_t i = 0; i < m->now->entries.count; i++) {
        uint32_t parent = qn_keys_at(m->now, i)->parent;
        m->rounds[i] = parent != QN_NO_INDEX ? m->rounds[parent] + is_mount[parent] : 0;
        last = QN_MAX(last, m->rounds[i]);
    }
    return last;
}

static bool count_old_keys(record_matcher *m, qn_dictionary *key_counts) {
    for (uint32_t i = 0; i < m->old->entries.count; i++) {
        if (m->matching.new_of[i] != QN_NO_INDEX) {
            continue;
        }
        void **slot = qn_dictionary_put(m->load, key_counts, key_of(m->old, i));
        if (slot == NULL) {
            return false;
        }
        key_count *found = *slot;
        if (found == NULL) {
            found = QN_SCRATCH(m->load, key_count, 1);
            if (found == NULL) {
                return false;
            }
            *found = (key_count){0};
            *slot = found;
        }
        found->old_count++;
        found->old_index = i;
    }
    return true;
}

static void count_new_keys(const record_matcher *m, const qn_dictionary *key_counts) {
    for (uint32_t i = 0; i < m->now->entries.count; i++) {
        if (m->matching.old_of[i] != QN_NO_INDEX) {
            continue;
        }
        key_count *found = qn_dictionary_get(key_counts, key_of(m->now, i));
        if (found != NULL) {
            found->new_count++;
        }
    }
}

static void pair_by_counts(record_matcher *m, const qn_dictionary *key_counts) {
    for (uint32_t i = 0; i < m->now->entries.count; i++) {
        match_model_from(m, m->matching.old_of, i);
        if (m->matching.old_of[i] != QN_NO_INDEX) {
            continue;
        }
        const key_count *found = qn_dictionary_get(key_counts, key_of(m->now, i));
        if (found == NULL) {
            continue;
        }
        // A parent that this loop has matched takes its children along, even repeated keys.
        if (pair_at_same_place(m, i, same_place(m, m->matching.old_of, i))) {
            continue;
        }
        // A key such as `node7` is unique, yet says only where a node stands in the export.
        bool by_number = are_nodes(m, i, found->old_index) && m->nodes.now.entities[i].numbered;
        if (found->old_count == 1 && found->new_count == 1 && !by_number) {
            pair(m, i, found->old_index);
        }
    }
}

// An entity has moved if its key is that of just one unmatched entity on each side.
static void match_unique_keys(record_matcher *m) {
    qn_dictionary key_counts = {0};
    if (count_old_keys(m, &key_counts) && key_counts.entries.count > 0) {
        count_new_keys(m, &key_counts);
        pair_by_counts(m, &key_counts);
    }
    qn_dictionary_free(m->load->heap, &key_counts);
}

static uint32_t *no_indexes(qn_load *load, size_t count) {
    uint32_t *indexes = QN_SCRATCH(load, uint32_t, count);
    return indexes != NULL ? memset(indexes, 0xFF, count * sizeof *indexes) : NULL;
}

// A match is never undone, so the steps go from what the writer has stated to what is only likely.
static void match_all(record_matcher *m) {
    list_ids(m);
    // Labels and what hangs on them, one level of nested files at a time.
    const uint32_t last_round = plan_rounds(m);
    for (m->round = 0; m->round <= last_round; m->round++) {
        match_ids(m);
        match_former_keys(m);
        match_below_matched(m);
    }
    // Then whatever is still at the same path, and last what has moved.
    match_written_paths(m);
    if (m->matching.unmatched > 0) {
        match_unique_keys(m);
    }
}

bool qn_match_prefabs(qn_load *load, const qn_record *old, const qn_record *now, qn_root_pair roots,
                      qn_matching *matching) {
    uint32_t count = now->keys.entries.count;
    *matching =
        (qn_matching){no_indexes(load, count), no_indexes(load, old->keys.entries.count), count};
    if (old->keys.entries.count == 0 || load->stopped) {
        return !load->stopped;
    }
    record_matcher m = {.load = load, .old = &old->keys, .now = &now->keys, .matching = *matching};
    if (roots.now != QN_NO_INDEX) {
        pair(&m, roots.now, roots.old);
    }
    m.places = no_indexes(load, count);
    m.rounds = no_indexes(load, count);
    if (qn_model_matcher_begin(&m.nodes, load, old, now, &m.matching) && !load->stopped) {
        match_all(&m);
    }
    *matching = m.matching;
    qn_model_matcher_free(&m.nodes);
    qn_dictionary_free(load->heap, &m.ids);
    qn_dictionary_free(load->heap, &m.bare);
    return !qn_load_failed(load);
}

bool qn_match_records(qn_load *load, const qn_record *old, const qn_record *now,
                      qn_matching *matching) {
    return qn_match_prefabs(load, old, now, (qn_root_pair){QN_NO_INDEX, QN_NO_INDEX}, matching);
}
