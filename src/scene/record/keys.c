#include "scene/record/keys.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// In place of a parent: look among all entities.
#define ANY_PARENT (QN_NO_INDEX - 1)

// A key as it is stored, or as one step of a path, where it ends at a slash and has escapes.
typedef struct key_cursor {
    const char *at;
    bool in_path;
} key_cursor;

// Gives zero at the key's end, and stays there.
static char next_byte(key_cursor *key) {
    if (key->at[0] == '\0' || (key->in_path && key->at[0] == '/')) {
        return '\0';
    }
    if (key->in_path && key->at[0] == '\\' && key->at[1] != '\0' && strchr("/\\@", key->at[1])) {
        key->at++;
    }
    return *key->at++;
}

static bool spells(key_cursor key, const char *text) {
    for (char byte = next_byte(&key); byte == *text; byte = next_byte(&key)) {
        if (*text++ == '\0') {
            return true;
        }
    }
    return false;
}

// The tables are saved with the record, so this must not change.
static size_t hash_of(key_cursor key, uint32_t parent) {
    uint64_t hash = qn_hash_step(QN_HASH_START, parent);
    for (char byte = next_byte(&key); byte != '\0'; byte = next_byte(&key)) {
        hash = qn_hash_step(hash, (unsigned char)byte);
    }
    return (uint32_t)(hash ^ (hash >> 32));
}

// The key's slot, or the empty one where it would go. Null only in a damaged map: qn_scene_find
// searches one that a snapshot has brought, and cannot afford to check all of it first.
static uint32_t *probe(const qn_keys *keys, key_cursor key, uint32_t parent) {
    const qn_index_list *table = parent == ANY_PARENT ? &keys->by_key : &keys->by_parent;
    const size_t home = hash_of(key, parent);
    for (size_t step = 0; step < table->count; step++) {
        uint32_t *slot = &table->items[(home + step) & (table->count - 1)];
        if (*slot == QN_NO_INDEX) {
            return slot;
        }
        if (*slot >= keys->entries.count || qn_keys_at(keys, *slot)->key >= keys->text.count) {
            return NULL;
        }
        const qn_key *entry = qn_keys_at(keys, *slot);
        if ((parent == ANY_PARENT || entry->parent == parent) &&
            spells(key, qn_keys_text(keys, entry->key))) {
            return slot;
        }
    }
    return NULL;
}

static uint32_t look_up(const qn_keys *keys, key_cursor key, uint32_t parent) {
    const uint32_t *slot = probe(keys, key, parent);
    return slot != NULL ? *slot : QN_NO_INDEX;
}

uint32_t qn_keys_add_text(qn_load *load, qn_keys *keys, const char *text) {
    uint32_t offset = keys->text.count;
    size_t size = strlen(text) + 1;
    uint8_t *copy = QN_EXTEND(load, &keys->text, size);
    if (copy == NULL) {
        return QN_NO_INDEX;
    }
    memcpy(copy, text, size);
    return offset;
}

// Begins a label that has a mount. It is not UTF-8, so a text hardly ever does.
#define MOUNT_MARK '\xFF'

const char *qn_scoped_label(qn_load *load, uint32_t mount, const char *text) {
    if (mount == QN_NO_INDEX && text[0] != MOUNT_MARK) {
        return text;
    }
    size_t size = sizeof "#4294967295:" + strlen(text);
    char *label = QN_SCRATCH(load, char, size);
    if (label != NULL) {
        (void)snprintf(label, size, "%c%lu:%s", MOUNT_MARK, (unsigned long)mount, text);
    }
    return label;
}

qn_key_label qn_keys_label(const qn_keys *keys, uint32_t offset) {
    const char *label = offset != QN_NO_INDEX ? qn_keys_text(keys, offset) : NULL;
    if (label == NULL || label[0] != MOUNT_MARK) {
        return (qn_key_label){QN_NO_INDEX, label};
    }
    char *end = NULL;
    uint32_t mount = (uint32_t)strtoul(label + 1, &end, 10);
    return (qn_key_label){mount, end + (*end == ':')};
}

uint64_t qn_rounded_bits(double number) {
    double rounded = round(number * 1024) + 0.0; // adding zero takes the sign off a negative zero
    uint64_t bits = 0;
    memcpy(&bits, &rounded, sizeof bits);
    return bits;
}

// Begins a mesh's text. Saved games hold qn_key as it is, so that has no field to point to one.
#define MESH_MARK '\xFE'

const char *qn_mesh_text(qn_load *load, qn_mesh_fingerprint mesh) {
    char text[sizeof "#0123456789abcdef"];
    (void)snprintf(text, sizeof text, "%c%08" PRIx32 "%08" PRIx32, MESH_MARK, mesh.geometry,
                   mesh.name);
    return qn_load_copy_text(load, &load->scratch, text, strlen(text));
}

qn_mesh_fingerprint qn_keys_mesh(const qn_keys *keys, uint32_t index) {
    uint32_t key = qn_keys_at(keys, index)->key;
    uint32_t next = key + (uint32_t)strlen(qn_keys_text(keys, key)) + 1;
    if (next >= keys->text.count || qn_keys_text(keys, next)[0] != MESH_MARK) {
        return (qn_mesh_fingerprint){0};
    }
    uint64_t both = strtoull(qn_keys_text(keys, next) + 1, NULL, 16);
    return (qn_mesh_fingerprint){(uint32_t)(both >> 32), (uint32_t)both};
}

static key_cursor stored_key(const qn_keys *keys, uint32_t index) {
    return (key_cursor){qn_keys_text(keys, qn_keys_at(keys, index)->key), false};
}

static bool make_table(qn_load *load, qn_index_list *table, size_t entry_count) {
    uint32_t size = 1;
    while (size < 2 * entry_count) {
        size *= 2;
    }
    if (!qn_load_reserve(load, table, size)) {
        return false;
    }
    table->count = size;
    memset(table->items, 0xFF, size * sizeof *table->items); // QN_NO_INDEX throughout
    return true;
}

// Most keys occur once, so `by_key` finds them whatever their parent. Only the later entities of a
// repeated key need the second table.
bool qn_keys_index(qn_load *load, qn_keys *keys) {
    if (!make_table(load, &keys->by_key, keys->entries.count)) {
        return false;
    }
    size_t repeats = 0;
    for (uint32_t i = 0; i < keys->entries.count; i++) {
        uint32_t *first = probe(keys, stored_key(keys, i), ANY_PARENT);
        assert(first != NULL);
        if (*first == QN_NO_INDEX) {
            *first = i;
        } else {
            qn_keys_at(keys, *first)->namesake = i;
            qn_keys_at(keys, i)->namesake = *first;
            repeats++;
        }
    }
    if (!make_table(load, &keys->by_parent, repeats)) {
        return false;
    }
    for (uint32_t i = 0; i < keys->entries.count; i++) {
        const qn_key *entry = qn_keys_at(keys, i);
        if (entry->namesake < i) {
            uint32_t *slot = probe(keys, stored_key(keys, i), entry->parent);
            assert(slot != NULL);
            *slot = i;
        }
    }
    return true;
}

void qn_keys_free(const qn_world *world, qn_keys *keys) {
    qn_heap_free(qn_world_heap(world), keys->entries.items);
    qn_heap_free(qn_world_heap(world), keys->text.items);
    qn_heap_free(qn_world_heap(world), keys->by_parent.items);
    qn_heap_free(qn_world_heap(world), keys->by_key.items);
    *keys = (qn_keys){0};
}

static const char *end_of(key_cursor key) {
    while (next_byte(&key) != '\0') {
    }
    return key.at;
}

const char *qn_keys_take_step(qn_load *load, const char **path) {
    key_cursor key = {*path, true};
    const char *end = end_of(key);
    char *copy = QN_SCRATCH(load, char, (size_t)(end - *path) + 1);
    if (copy == NULL) {
        return NULL;
    }
    char *to = copy;
    do {
        *to = next_byte(&key);
    } while (*to++ != '\0');
    *path = *end != '\0' ? end + 1 : NULL;
    return copy;
}

static uint32_t find_child(const qn_keys *keys, key_cursor key, uint32_t parent) {
    uint32_t first = look_up(keys, key, ANY_PARENT);
    if (first == QN_NO_INDEX || qn_keys_at(keys, first)->parent == parent) {
        return first;
    }
    return look_up(keys, key, parent);
}

uint32_t qn_keys_child(const qn_keys *keys, uint32_t parent, const char *key) {
    return find_child(keys, (key_cursor){key, false}, parent);
}

uint32_t qn_keys_first(const qn_keys *keys, const char *key) {
    return look_up(keys, (key_cursor){key, false}, ANY_PARENT);
}

qn_key_match qn_keys_follow(const qn_keys *keys, uint32_t top, const char *reference) {
    qn_key_match match = {QN_NO_INDEX, QN_NO_INDEX, reference, top};
    const char *end = NULL;
    for (;;) {
        key_cursor key = {match.rest, true};
        end = end_of(key);
        match.index = find_child(keys, key, match.parent);
        if (match.index == QN_NO_INDEX || *end == '\0') {
            break;
        }
        match.parent = match.index;
        match.rest = end + 1;
    }
    if (match.index == QN_NO_INDEX && match.rest == reference && *end == '\0') {
        match.bare = look_up(keys, (key_cursor){reference, true}, ANY_PARENT);
    }
    return match;
}

uint32_t qn_keys_find(const qn_keys *keys, const char *reference) {
    // Without a zero byte at the end, comparing a key could run past it.
    if (keys->text.count == 0 || keys->text.items[keys->text.count - 1] != '\0') {
        return QN_NO_INDEX;
    }
    qn_key_match match = qn_keys_follow(keys, QN_NO_INDEX, reference);
    bool unique =
        match.bare != QN_NO_INDEX && qn_keys_at(keys, match.bare)->namesake == QN_NO_INDEX;
    return unique ? match.bare : match.index;
}
