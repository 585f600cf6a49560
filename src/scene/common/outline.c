#include "scene/common/outline.h"
#include "scene/common/dictionary.h"

#include <inttypes.h>
#include <stdio.h>

// Who has a key. One dictionary serves all the groups of siblings, which come one after another.
typedef struct key_claim {
    uint32_t group; // its first item
    uint32_t last_number;
} key_claim;

typedef struct outline_builder {
    qn_load *load;
    qn_outline_item *items;
    bool *settled;
    qn_dictionary claims;
} outline_builder;

// Returns the key's claim, and says whether it is a new one. Null on failure.
static key_claim *claim_key(outline_builder *work, uint32_t group, const char *key, bool *is_new) {
    void **slot = qn_dictionary_put(work->load, &work->claims, key);
    if (slot == NULL) {
        return NULL;
    }
    key_claim *found = *slot;
    *is_new = found == NULL || found->group != group;
    if (found == NULL) {
        found = QN_SCRATCH(work->load, key_claim, 1);
        *slot = found;
    }
    if (found != NULL && *is_new) {
        *found = (key_claim){group, 1};
    }
    return found;
}

// The first claim counts the numbers that are used up, so that many namesakes take linear time.
static bool number_key(outline_builder *work, uint32_t group, qn_outline_item *item) {
    const char *wanted = item->key;
    size_t size = strlen(wanted) + sizeof "~4294967295";
    bool is_new = false;
    key_claim *first = claim_key(work, group, wanted, &is_new);
    if (first == NULL) {
        return false;
    }
    while (!is_new) {
        char *key = QN_SCRATCH(work->load, char, size);
        if (key == NULL) {
            return false;
        }
        (void)snprintf(key, size, "%s~%" PRIu32, wanted, ++first->last_number);
        item->key = key;
        if (claim_key(work, group, key, &is_new) == NULL) {
            return false;
        }
    }
    return true;
}

// Names go first, so that one really called `door~2` keeps that key.
static bool settle_keys(outline_builder *work, uint32_t group) {
    qn_outline_item *items = work->items;
    for (uint32_t i = group; i != QN_NO_INDEX; i = items[i].next) {
        work->settled[i] = false;
        if (!items[i].stand_in && claim_key(work, group, items[i].key, &work->settled[i]) == NULL) {
            return false;
        }
    }
    for (uint32_t i = group; i != QN_NO_INDEX; i = items[i].next) {
        if (!work->settled[i] && !number_key(work, group, &items[i])) {
            return false;
        }
    }
    return true;
}

// The top, and then those that each item holds.
static bool settle_groups(outline_builder *work, uint32_t count) {
    if (!settle_keys(work, 0)) {
        return false;
    }
    for (uint32_t i = 0; i < count; i++) {
        if (!settle_keys(work, work->items[i].first)) {
            return false;
        }
    }
    return true;
}

// A whole tree goes flat, so that no ChildOf link needs more than one key to name its target.
static void choose_holders(qn_outline_item *items, uint32_t count, uint32_t *levels) {
    for (uint32_t i = 0; i < count; i++) {
        levels[i] = 1;
    }
    for (uint32_t i = count; i-- > 0;) {
        uint32_t parent = items[i].parent;
        assert(parent < i || parent == QN_NO_INDEX);
        if (parent != QN_NO_INDEX && levels[parent] <= levels[i]) {
            levels[parent] = levels[i] + 1;
        }
    }
    bool flat = false;
    for (uint32_t i = 0; i < count; i++) {
        // The items are depth first, so a root decides for all up to the next root.
        if (items[i].parent == QN_NO_INDEX) {
            flat = levels[i] > QN_OUTLINE_LEVELS;
        }
        items[i].holder = flat ? QN_NO_INDEX : items[i].parent;
        items[i].first = QN_NO_INDEX;
    }
    uint32_t top = QN_NO_INDEX;
    for (uint32_t i = count; i-- > 0;) {
        uint32_t *first = items[i].holder == QN_NO_INDEX ? &top : &items[items[i].holder].first;
        items[i].next = *first;
        *first = i;
    }
}

bool qn_outline_arrange(qn_load *load, qn_outline_item *items, uint32_t count) {
    outline_builder work = {.load = load, .items = items, .settled = QN_SCRATCH(load, bool, count)};
    uint32_t *levels = QN_SCRATCH(load, uint32_t, count);
    if (work.settled == NULL || levels == NULL) {
        return false;
    }
    choose_holders(items, count, levels);
    bool settled = count == 0 || settle_groups(&work, count);
    qn_dictionary_free(load->heap, &work.claims);
    return settled;
}

bool qn_outline_add_step(qn_load *load, qn_char_list *path, const char *key) {
    char *to = QN_EXTEND(load, path, 2 * strlen(key) + 2);
    if (to == NULL) {
        return false;
    }
    if (to != path->items) {
        *to++ = '/';
    }
    for (const char *at = key; *at != '\0'; at++) {
        if (*at == '/' || *at == '\\' || (*at == '@' && at == key)) {
            *to++ = '\\';
        }
        *to++ = *at;
    }
    *to = '\0';
    path->count = (uint32_t)(to - (char *)path->items);
    return true;
}
