#include "scene/live/in_place.h"
#include "scene/apply/overrides.h"
#include "scene/apply/values.h"

typedef struct changed_field {
    uint64_t path; // see overrides.h
    uint32_t offset;
    uint32_t size;
} changed_field;

// It is in the description's pool, which lasts until the commit.
typedef struct field_writes {
    const char *value; // the file's
    uint32_t count;
    changed_field fields[];
} field_writes;

// A component that the file has changed on one of its entities.
typedef struct changed_value {
    uint32_t key;
    qn_component component;
    size_t size;
    qn_accessor accessor;
    const field_writes *writes;
    bool is_in_root_table;  // it is the root's, and no sparse one
    qn_entity_list holders; // that take all of those writes
} changed_value;

typedef struct place_writer {
    qn_scene_patch *patch;
    qn_instance_group *group;
    QN_VECTOR(changed_field) fields; // of the value that is being compared
    QN_VECTOR(changed_value) values;
    bool has_new_edition;
    qn_entity_list *roots; // then those of the instances that need no more than these writes
} place_writer;

static bool has_same_entities(const qn_scene_patch *patch, const qn_prefab_state *state,
                              const qn_instance_group *group) {
    const qn_keys *keys = &patch->made.keys;
    if (keys->entries.count != patch->old.keys.entries.count || state->root != group->state.root ||
        patch->made.first_resource != patch->old.first_resource) {
        return false;
    }
    for (uint32_t i = 0; i < keys->entries.count; i++) {
        if (group->matching.old_of[i] != i ||
            qn_keys_at(keys, i)->first_value != qn_keys_at(&patch->old.keys, i)->first_value) {
            return false;
        }
    }
    return true;
}

// With the same entities and these, equal placeholders mean equal handles.
static bool has_same_bindings(const qn_scene_patch *patch) {
    if (patch->made.bindings.count != patch->old.bindings.count) {
        return false;
    }
    for (uint32_t i = 0; i < patch->made.bindings.count; i++) {
        if (patch->made.bindings.items[i].entity != patch->old.bindings.items[i].entity) {
            return false;
        }
    }
    return true;
}

static bool has_same_types(const qn_scene_patch *patch) {
    for (uint32_t i = 0; i < patch->old.types.count; i++) {
        if (patch->old_types[i].now != QN_NO_INDEX && !patch->old_types[i].same) {
            return false;
        }
    }
    return true;
}

static bool is_same_kind(const qn_scene_patch *patch, qn_kept_value old,
                         const qn_described_value *value) {
    return patch->old_types[old.type].now == value->type &&
           (old.data == QN_NO_INDEX) == value->implied;
}

// For two values of the same kind.
static bool has_same_bytes(const qn_scene_patch *patch, qn_kept_value old, qn_kept_value now,
                           const qn_described_value *value) {
    if (value->implied || qn_described_type_of(patch->description, value)->size == 0) {
        return true;
    }
    const qn_bytes before = qn_record_bytes(&patch->old, old.data);
    return value->encoded_length <= before.length &&
           memcmp(before.data, qn_record_bytes(&patch->made, now.data).data,
                  value->encoded_length) == 0;
}

static bool has_unchanged_links(const qn_scene_patch *patch) {
    if (patch->made.links.count != patch->old.links.count) {
        return false;
    }
    for (uint32_t i = 0; i < patch->made.links.count; i++) {
        const qn_kept_link *old = &patch->old.links.items[i];
        const qn_kept_link *now = &patch->made.links.items[i];
        const qn_described_value *value = &qn_described_link_at(patch->description, i)->value;
        if (old->source != now->source || old->target != now->target ||
            !is_same_kind(patch, old->value, value) ||
            !has_same_bytes(patch, old->value, now->value, value)) {
            return false;
        }
    }
    return true;
}

// False if one of them is more than its bytes.
static bool list_changed_fields(place_writer *w, qn_typed_path at, size_t offset,
                                const char *before, const char *after) {
    if (qn_value_equal(at.type, before + offset, after + offset)) {
        return true;
    }
    if (at.type->kind != QN_KIND_STRUCT) {
        const changed_field field = {at.path, (uint32_t)offset, (uint32_t)at.type->size};
        return (at.type->traits & (QN_TRAIT_OWNS | QN_TRAIT_ENTITIES)) == 0 &&
               qn_load_push(w->patch->load, &w->fields, field);
    }
    for (size_t i = 0; i < at.type->count; i++) {
        const qn_field *field = &at.type->fields[i];
        const qn_typed_path inner = {field->type, qn_override_path(at.path, field->name)};
        if (!list_changed_fields(w, inner, offset + field->offset, before, after)) {
            return false;
        }
    }
    return true;
}

// The writes of those fields that are not overridden. Null on failure.
static const field_writes *make_writes(const place_writer *w, const char *value,
                                       const changed_field *fields, uint32_t count,
                                       const qn_overrides *overrides) {
    field_writes *writes =
        qn_load_take(w->patch->load, &w->patch->description->pool.memory,
                     sizeof *writes + count * sizeof *fields, _Alignof(field_writes));
    if (writes == NULL) {
        return NULL;
    }
    *writes = (field_writes){.value = value};
    for (uint32_t i = 0; i < count; i++) {
        if (!qn_overrides_have(overrides, fields[i].path)) {
            writes->fields[writes->count++] = fields[i];
        }
    }
    return writes;
}

static bool add_if_changed(place_writer *w, uint32_t key, uint32_t index) {
    qn_scene_patch *patch = w->patch;
    const qn_described_value *value = &patch->description->values.items[index];
    const qn_described_type *type = qn_type_at(patch->description, value->type);
    const qn_kept_value old = patch->old.values.items[index];
    if (!is_same_kind(patch, old, value)) {
        return false;
    }
    if (has_same_bytes(patch, old, patch->made.values.items[index], value)) {
        return true;
    }
    if ((type->type->traits & QN_TRAIT_HOOKS) != 0) {
        return false;
    }
    const char *after = qn_described_data(patch->description, value);
    const char *before = qn_value_pool_decode(patch->load, &patch->description->pool, type->type,
                                              qn_record_bytes(&patch->old, old.data));
    w->fields.count = 0;
    if (before == NULL || !list_changed_fields(w, (qn_typed_path){type->type, type->component.id},
                                               0, before, after)) {
        return false;
    }
    const qn_component_info *info = qn_component_get_info(patch->load->world, type->component);
    const changed_value changed = {
        .key = key,
        .component = info->component,
        .is_in_root_table = key == w->group->state.root && !info->is.sparse,
        .size = type->type->size,
        .accessor = qn_accessor_of_id(patch->load->world, type->component),
        .writes = make_writes(w, after, w->fields.items, w->fields.count, NULL)};
    return changed.writes != NULL && qn_load_push(patch->load, &w->values, changed);
}

static bool list_changed_values(place_writer *w) {
    const qn_record *made = &w->patch->made;
    for (uint32_t key = 0; key < made->keys.entries.count; key++) {
        const qn_range range = qn_values_of(&made->keys, made->first_resource, key);
        for (uint32_t i = range.first; i < range.end; i++) {
            if (!add_if_changed(w, key, i)) {
                return false;
            }
        }
    }
    return true;
}

static void write_fields(void *value, size_t size, const void *context) {
    const field_writes *writes = context;
    (void)size;
    for (uint32_t i = 0; i < writes->count; i++) {
        const changed_field *field = &writes->fields[i];
        qn_copy_bytes((char *)value + field->offset, writes->value + field->offset, field->size);
    }
}

// The same for a single field of four bytes, as most edits have.
static void write_word(void *value, size_t size, const void *context) {
    const field_writes *writes = context;
    const uint32_t offset = writes->fields[0].offset;
    (void)size;
    memcpy((char *)value + offset, writes->value + offset, sizeof(uint32_t));
}

static bool is_one_word(const field_writes *writes) {
    return writes->count == 1 && writes->fields[0].size == sizeof(uint32_t);
}

// What tells whether some writes would change a value. A loop can keep it in registers.
typedef struct change_test {
    const field_writes *writes;
    bool is_one_word; // and then this is it:
    uint32_t offset;
    uint32_t word;
} change_test;

QN_INLINE change_test change_test_of(const field_writes *writes) {
    change_test test = {writes, is_one_word(writes), 0, 0};
    if (test.is_one_word) {
        test.offset = writes->fields[0].offset;
        memcpy(&test.word, writes->value + test.offset, sizeof test.word);
    }
    return test;
}

// A value that is not written raises no event.
QN_INLINE bool would_change(change_test test, const char *live) {
    if (test.is_one_word) {
        return memcmp(live + test.offset, &test.word, sizeof test.word) != 0;
    }
    for (uint32_t i = 0; i < test.writes->count; i++) {
        const changed_field *field = &test.writes->fields[i];
        if (memcmp(live + field->offset, test.writes->value + field->offset, field->size) != 0) {
            return true;
        }
    }
    return false;
}

// The bits of qn_scene_change.fields. A write may be of a field within a field.
static uint64_t fields_written(const place_writer *w, qn_component component,
                               const field_writes *writes) {
    const qn_type *type = qn_component_get_info(w->patch->load->world, component)->type;
    uint64_t bits = 0;
    for (uint32_t i = 0; i < writes->count; i++) {
        const changed_field *written = &writes->fields[i];
        for (size_t j = 0; j < type->count; j++) {
            const qn_field *field = &type->fields[j];
            if (written->offset < field->offset + field->type->size &&
                field->offset < written->offset + written->size) {
                bits |= qn_patch_field_bit(j);
            }
        }
    }
    return bits;
}

static void note_write(const place_writer *w, const changed_value *value, qn_entity entity,
                       uint64_t fields) {
    qn_scene_patch *patch = w->patch;
    const qn_keys *keys = &patch->description->keys;
    const char *key = qn_keys_text(keys, qn_keys_at(keys, value->key)->key);
    qn_load_push(patch->load, &patch->changes,
                 (qn_scene_change){QN_SCENE_SET, entity, key, value->component, 0, fields});
}

static bool overrides_a_write(const qn_overrides *overrides, const field_writes *writes) {
    for (uint32_t i = 0; i < writes->count; i++) {
        if (qn_overrides_have(overrides, writes->fields[i].path)) {
            return true;
        }
    }
    return false;
}

static void write_around_overrides(const place_writer *w, const changed_value *value,
                                   const qn_instance *instance, const char *live) {
    qn_scene_patch *patch = w->patch;
    const field_writes *all = value->writes;
    const field_writes *own =
        make_writes(w, all->value, all->fields, all->count, &instance->state->overrides);
    if (own == NULL || !would_change(change_test_of(own), live)) {
        return;
    }
    if (qn_edit_overwrite(patch->edit, instance->root, value->component, write_fields, own) !=
        QN_OK) {
        qn_load_fail_from_core(patch->load, QN_NOWHERE, NULL);
    }
    if (patch->desc->on_change != NULL) {
        note_write(w, value, instance->root, fields_written(w, value->component, own));
    }
}

// The instances in one table, and those of other prefabs between them.
typedef struct root_table {
    const qn_entity *roots;
    const qn_instance_state *states;
    uint32_t count;
    bool *is_passed_over; // by row: it is another prefab's, or needs more than these writes
} root_table;

static qn_instance instance_at(const place_writer *w, const root_table *table, uint32_t row) {
    return (qn_instance){table->roots[row], &w->group->record, &w->group->state,
                         &table->states[row]};
}

// The entity that has the value in an instance, or null if that has none alive.
static qn_entity holder_in(const place_writer *w, const qn_instance *instance,
                           const changed_value *value) {
    qn_entity entity = 0;
    qn_instance_entity(instance, value->key, &entity);
    return qn_alive(w->patch->load->world, entity) ? entity : 0;
}

QN_INLINE const char *live_value(const changed_value *value, qn_entity holder) {
    return qn_access_(value->accessor, holder, value->component, value->size);
}

// Hands each instance that has lost the component to the group.
static void pass_over_lacking(const place_writer *w, const root_table *table,
                              const changed_value *value) {
    if (value->is_in_root_table && live_value(value, table->roots[0]) != NULL) {
        return;
    }
    for (uint32_t row = 0; row < table->count; row++) {
        if (table->is_passed_over[row]) {
            continue;
        }
        const qn_instance instance = instance_at(w, table, row);
        const qn_entity holder = holder_in(w, &instance, value);
        if (holder != 0 && live_value(value, holder) == NULL) {
            table->is_passed_over[row] = true;
            qn_load_push(w->patch->load, &w->group->roots, instance.root);
        }
    }
}

static void list_root_holders(const place_writer *w, root_table table, changed_value *value) {
    const change_test test = change_test_of(value->writes);
    const size_t size = value->size;
    const char *column = value->is_in_root_table ? live_value(value, table.roots[0]) : NULL;
    qn_entity_list holders = value->holders;
    for (uint32_t row = 0; row < table.count; row++) {
        if (table.is_passed_over[row]) {
            continue;
        }
        const char *live =
            column != NULL ? column + row * size : live_value(value, table.roots[row]);
        const qn_overrides *overrides = &table.states[row].overrides;
        if (overrides->count > 0 && overrides_a_write(overrides, test.writes)) {
            const qn_instance instance = instance_at(w, &table, row);
            write_around_overrides(w, value, &instance, live);
        } else if (would_change(test, live)) {
            assert(holders.count < holders.capacity);
            holders.items[holders.count++] = table.roots[row];
        }
    }
    value->holders = holders;
}

static void list_member_holders(const place_writer *w, const root_table *table,
                                changed_value *value) {
    for (uint32_t row = 0; row < table->count; row++) {
        if (table->is_passed_over[row]) {
            continue;
        }
        const qn_instance instance = instance_at(w, table, row);
        const qn_entity holder = holder_in(w, &instance, value);
        if (holder != 0 && would_change(change_test_of(value->writes), live_value(value, holder))) {
            assert(value->holders.count < value->holders.capacity);
            value->holders.items[value->holders.count++] = holder;
        }
    }
}

// An instance takes all of the writes here or none, so every value is looked for first.
static void write_table(const place_writer *w, root_table table) {
    const qn_entity prefab = w->group->scene.record;
    for (uint32_t row = 0; row < table.count; row++) {
        table.is_passed_over[row] = table.states[row].prefab != prefab;
    }
    for (uint32_t i = 0; i < w->values.count; i++) {
        pass_over_lacking(w, &table, &w->values.items[i]);
    }
    for (uint32_t i = 0; i < w->values.count; i++) {
        changed_value *value = &w->values.items[i];
        if (value->key == w->group->state.root) {
            list_root_holders(w, table, value);
        } else {
            list_member_holders(w, &table, value);
        }
    }
    if (!w->has_new_edition) {
        return;
    }
    qn_entity_list roots = *w->roots;
    for (uint32_t row = 0; row < table.count; row++) {
        if (!table.is_passed_over[row]) {
            roots.items[roots.count++] = table.roots[row];
        }
    }
    *w->roots = roots;
}

static bool make_room_for_holders(const place_writer *w) {
    qn_load *load = w->patch->load;
    uint32_t most = 0;
    for (qn_holders roots = {load->world, .component = qn_instance_component()};
         qn_holders_next(&roots);) {
        most += roots.count;
    }
    for (uint32_t i = 0; i <= w->values.count; i++) {
        qn_entity *room = qn_load_take(load, &w->patch->description->pool.memory,
                                       most * sizeof *room, _Alignof(qn_entity));
        if (room == NULL) {
            return false;
        }
        qn_entity_list *list = i < w->values.count ? &w->values.items[i].holders : w->roots;
        *list = (qn_entity_list){room, 0, most};
    }
    return true;
}

static void write_instances(const place_writer *w) {
    qn_load *load = w->patch->load;
    bool *flags = QN_SCRATCH(load, bool, w->roots->capacity);
    if (flags == NULL) {
        return;
    }
    for (qn_holders roots = {load->world, .component = qn_instance_component()};
         qn_holders_next(&roots);) {
        const qn_instance_state *states = qn_instance_state_of(load->world, roots.entities[0]);
        write_table(w, (root_table){roots.entities, states, roots.count, flags});
    }
}

static void hand_over_writes(const place_writer *w, const changed_value *value) {
    qn_scene_patch *patch = w->patch;
    const qn_overwrite_batch batch = {value->component, value->holders.items, value->holders.count,
                                      is_one_word(value->writes) ? write_word : write_fields,
                                      value->writes};
    if (qn_edit_overwrite_many(patch->edit, batch) != QN_OK) {
        qn_load_fail_from_core(patch->load, QN_NOWHERE, NULL);
    }
    if (patch->desc->on_change == NULL) {
        return;
    }
    const uint64_t fields = fields_written(w, value->component, value->writes);
    for (uint32_t i = 0; i < value->holders.count; i++) {
        note_write(w, value, value->holders.items[i], fields);
    }
}

static void write_edition(void *value, size_t size, const void *context) {
    (void)size;
    ((qn_instance_state *)value)->edition = *(const uint64_t *)context;
}

// `edition` must last until the commit.
static void hand_over_edition(const place_writer *w, const uint64_t *edition) {
    const qn_overwrite_batch batch = {qn_instance_component(), w->roots->items, w->roots->count,
                                      write_edition, edition};
    if (qn_edit_overwrite_many(w->patch->edit, batch) != QN_OK) {
        qn_load_fail_from_core(w->patch->load, QN_NOWHERE, NULL);
    }
}

bool qn_patch_in_place(qn_scene_patch *patch, const qn_prefab_state *state,
                       qn_instance_group *group) {
    if (patch->desc->reset || !has_same_entities(patch, state, group) ||
        !has_same_bindings(patch) || !has_same_types(patch) || !has_unchanged_links(patch)) {
        return false;
    }
    qn_entity_list roots = {0};
    place_writer w = {.patch = patch,
                      .group = group,
                      .has_new_edition = state->edition != group->state.edition,
                      .roots = &roots};
    const bool is_plain = list_changed_values(&w);
    if (is_plain && (w.values.count > 0 || w.has_new_edition) && make_room_for_holders(&w)) {
        write_instances(&w);
        for (uint32_t i = 0; i < w.values.count; i++) {
            hand_over_writes(&w, &w.values.items[i]);
        }
        hand_over_edition(&w, &state->edition);
    }
    qn_heap_free(patch->load->heap, w.fields.items);
    qn_heap_free(patch->load->heap, w.values.items);
    return is_plain;
}
