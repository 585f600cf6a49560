#include "scene/apply/entities.h"
#include "scene/match/records.h"
#include "scene/record/last_save.h"

// Two more outcomes, which exist only until decide_spawns is done.
#define OUTCOME_WANTED (QN_OUTCOME_UNBORN + 1) // to be spawned if its parent will be there
#define OUTCOME_OPEN (QN_OUTCOME_UNBORN + 2)   // on the chain of parents that is being followed

// Moves the saved entities that the old record lists from `targets` into the matching.
static void match_saved(qn_scene_patch *patch, const qn_sorted_list *listed) {
    qn_matching *matching = &patch->matching;
    // A record that lacks a saved entity is older than the save, which may have given its keys to
    // other entities. Any other record may know of later edits, so its matches stand.
    const uint32_t count = patch->made.keys.entries.count;
    bool is_older = false;
    for (uint32_t i = 0; i < count; i++) {
        qn_entity entity = patch->targets[i];
        is_older |= entity != 0 && qn_sorted_find(listed, entity, 0, 0) == QN_NO_INDEX;
    }
    for (uint32_t i = 0; i < count; i++) {
        if (patch->targets[i] == 0) {
            continue;
        }
        if (is_older) {
            qn_matching_unpair(matching, i);
        }
        uint32_t old = qn_sorted_find(listed, patch->targets[i], 0, 0);
        if (old == QN_NO_INDEX) {
            continue;
        }
        if (is_older && matching->new_of[old] != QN_NO_INDEX) {
            qn_matching_unpair(matching, matching->new_of[old]);
        }
        qn_matching_pair(matching, i, old);
        patch->targets[i] = 0;
    }
}

// Finds the file's entities among those that were last saved over it and are in the world. One that
// the record lists is matched with that entry, and any other gets its handle in `targets`.
static bool recognise_saved(qn_scene_patch *patch) {
    qn_load *load = patch->load;
    const qn_last_save *save = qn_last_save_find(load->world, patch->scene, &patch->old);
    if (save == NULL) {
        return true;
    }
    qn_matching with_save;
    if (!qn_match_records(load, qn_last_save_record(save), &patch->made, &with_save) ||
        !qn_last_save_locate(load, save, with_save.old_of, patch->made.keys.entries.count,
                             patch->targets)) {
        return false;
    }
    qn_sorted_list listed = {0};
    for (uint32_t i = 0; i < patch->old.keys.entries.count; i++) {
        qn_sorted_add(load, &listed, qn_keys_at(&patch->old.keys, i)->entity, 0, 0, i);
    }
    qn_sorted_sort(&listed);
    match_saved(patch, &listed);
    qn_heap_free(load->heap, listed.items);
    return !qn_load_failed(load);
}

// Gives a matched entity its old handle, and says what its past alone makes of it.
static uint8_t outcome_by_past(qn_scene_patch *patch, uint32_t index) {
    bool was_spawned = false;
    if (patch->matching.old_of[index] != QN_NO_INDEX) {
        const qn_key *old = qn_keys_at(&patch->old.keys, patch->matching.old_of[index]);
        patch->targets[index] = old->entity;
        was_spawned = !old->unborn;
    }
    if (qn_alive(patch->load->world, patch->targets[index])) {
        return QN_OUTCOME_KEPT;
    }
    // What the game has despawned stays away, unless the reload is to undo the game's changes.
    if (was_spawned && !patch->desc->reset) {
        return QN_OUTCOME_DEAD;
    }
    return OUTCOME_WANTED;
}

static uint32_t parent_of(const qn_scene_patch *patch, uint32_t index) {
    return qn_patch_link_target(
        patch, qn_described_link_at(patch->description, patch->parent_links[index]));
}

// A wanted entity is spawned unless the first of its ancestors that is not wanted is gone. Parents
// may come later in the file. A cycle among them is left for the links to find.
static void decide_spawns(qn_scene_patch *patch) {
    const uint32_t count = patch->description->keys.entries.count;
    for (uint32_t i = 0; i < count; i++) {
        // Marking the chain on the way up ends the climb even in a cycle.
        uint32_t above = i;
        while (above < count && patch->outcomes[above] == OUTCOME_WANTED) {
            patch->outcomes[above] = OUTCOME_OPEN;
            above = parent_of(patch, above);
        }
        // The whole chain shares one outcome, so no entity is climbed through again.
        qn_outcome outcome =
            qn_patch_is_gone(patch, above) ? QN_OUTCOME_UNBORN : QN_OUTCOME_SPAWNED;
        above = i;
        while (above < count && patch->outcomes[above] == OUTCOME_OPEN) {
            patch->outcomes[above] = (uint8_t)outcome;
            above = parent_of(patch, above);
        }
    }
}

bool qn_patch_entities(qn_scene_patch *patch) {
    qn_load *load = patch->load;
    const qn_keys *keys = &patch->description->keys;
    for (uint32_t i = 0; i < keys->entries.count; i++) {
        patch->targets[i] = 0;
    }
    if (!qn_match_records(load, &patch->old, &patch->made, &patch->matching) ||
        !recognise_saved(patch)) {
        return false;
    }
    return qn_patch_matched_entities(patch);
}

bool qn_patch_matched_entities(qn_scene_patch *patch) {
    qn_load *load = patch->load;
    const qn_keys *keys = &patch->description->keys;
    for (uint32_t i = 0; i < keys->entries.count; i++) {
        patch->outcomes[i] = outcome_by_past(patch, i);
    }
    decide_spawns(patch);
    for (uint32_t i = 0; i < keys->entries.count; i++) {
        assert(patch->outcomes[i] <= QN_OUTCOME_UNBORN);
        if (patch->outcomes[i] == QN_OUTCOME_SPAWNED) {
            patch->targets[i] = qn_edit_spawn(patch->edit);
            if (patch->targets[i] == 0) {
                return qn_load_fail_from_core(load, QN_NOWHERE, NULL);
            }
            qn_patch_add_change(patch, (qn_scene_change){.kind = QN_SCENE_SPAWN}, i);
        }
        qn_key *key = qn_keys_at(keys, i);
        key->entity = patch->targets[i];
        key->unborn = patch->outcomes[i] == QN_OUTCOME_UNBORN;
        patch->any_unborn |= key->unborn;
    }
    return !qn_load_failed(load);
}
