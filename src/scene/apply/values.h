// Telling what a file has changed in a value, and putting just that into the live one.
#ifndef QUOIN_SCENE_APPLY_VALUES_H
#define QUOIN_SCENE_APPLY_VALUES_H

#include "scene/apply/patch.h"

// Turns the placeholders of these values, or of all the links, into `targets`.
void qn_patch_translate(const qn_scene_patch *patch, qn_range values);
void qn_patch_translate_links(const qn_scene_patch *patch);

// What a file used to say and now says, in one layout. Without `before`, all of it is new.
typedef struct qn_comparison {
    const qn_type *type;
    const char *before;
    const char *after;
    const qn_overrides *spared; // null, unless an instance's spawn gave this component
} qn_comparison;

// Whether the bytes alone show that a value has not changed. `encoded` is where the new record has
// it. References rule that out, as placeholders shift with edits.
static inline bool qn_patch_is_encoded_alike(const qn_scene_patch *patch, qn_kept_value old,
                                             const qn_described_value *value, uint32_t encoded) {
    if (old.data == QN_NO_INDEX || value->implied) {
        return old.data == QN_NO_INDEX && value->implied;
    }
    const qn_type *type = qn_described_type_of(patch->description, value);
    if (!patch->old_types[old.type].same || (type->traits & QN_TRAIT_ENTITIES) != 0) {
        return false;
    }
    // Of two values of one type, neither's encoding can be the beginning of the other's.
    const qn_bytes before = qn_record_bytes(&patch->old, old.data);
    const qn_bytes after = qn_record_bytes(&patch->made, encoded);
    return value->encoded_length <= before.length &&
           memcmp(before.data, after.data, value->encoded_length) == 0;
}

// Whether the file has changed a value. `encoded` is where the new record has it.
bool qn_patch_compare(qn_scene_patch *patch, qn_kept_value old, const qn_described_value *value,
                      uint32_t encoded, qn_comparison *comparison);

// One of the old record's types as it was then, without hooks. Null after a problem.
const qn_type *qn_patch_old_type(qn_scene_patch *patch, uint32_t index);

// Whether a live value is the one that the record has, in the same type.
bool qn_patch_equals_recorded(qn_scene_patch *patch, qn_kept_value old, const qn_type *type,
                              const void *live);

// The file's value, for the world to take.
qn_value qn_patch_file_value(const qn_scene_patch *patch, const qn_described_value *value);

// The live value with the file's changes in it. False if there is nothing to write.
bool qn_patch_merge(const qn_scene_patch *patch, const qn_described_value *value,
                    qn_comparison comparison, const void *live, qn_value *merged);

// The bit for a struct's field in qn_scene_change.fields.
static inline uint64_t qn_patch_field_bit(size_t index) {
    return UINT64_C(1) << QN_MIN(index, 63);
}

// Those bits for the fields in which a merged value differs. Zero if nobody hears of changes.
uint64_t qn_patch_changed_fields(const qn_scene_patch *patch, qn_value merged, const void *live);

#endif
