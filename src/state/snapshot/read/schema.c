#include "state/snapshot/read/schema.h"
#include "sdk/type.h"

#include <quoin/toggle.h>

#include <stdio.h>
#include <stdlib.h>

enum {
    LEAST_ENTRY_BYTES = 10,
    MOST_REQUIRED_DEPTH = 256, // further down, a requirement that is not registered yet is left out
};

static bool read_field_options(qn_snapshot_reader *r, qn_field *field) {
    uint64_t flags = 0;
    if (!qn_read_number(r, 1, &flags)) {
        return false;
    }
    field->not_saved = (flags & QN_FIELD_NOT_SAVED) != 0;
    field->not_replicated = (flags & QN_FIELD_NOT_REPLICATED) != 0;
    return (flags < 2 * QN_FIELD_HAS_STEP || qn_read_damaged(r, "a field has an unknown option")) &&
           ((flags & QN_FIELD_HAS_STEP) == 0 ||
            qn_value_decode(r->world, qn_type_primitive(QN_KIND_F64), &field->step, &r->left) ==
                QN_OK);
}

// A copy of the type whose fields have the options that come next.
static const qn_type *read_description(qn_snapshot_reader *r, const qn_type *type) {
    if (type->kind != QN_KIND_STRUCT && type->element == NULL) {
        return type;
    }
    size_t count = type->element == NULL ? type->count : 0;
    qn_type *copy = qn_pool_take(&r->pool, 1, sizeof *copy + count * sizeof(qn_field));
    if (copy == NULL) {
        return NULL;
    }
    *copy = *type;
    if (type->element != NULL) {
        copy->element = read_description(r, type->element);
        return copy->element == NULL ? NULL : copy;
    }
    qn_field *fields = (qn_field *)(copy + 1);
    copy->fields = count > 0 ? fields : NULL;
    for (size_t i = 0; i < count; i++) {
        fields[i] = type->fields[i];
        if (!read_field_options(r, &fields[i]) ||
            (fields[i].type = read_description(r, fields[i].type)) == NULL) {
            return NULL;
        }
    }
    return copy;
}

static bool read_defaults(qn_snapshot_reader *r, qn_entry *entry) {
    const qn_type *type = entry->whole;
    char *defaults = qn_pool_take(&r->pool, 1, type->size);
    if (defaults == NULL || qn_value_init(r->world, type, defaults) != QN_OK) {
        return false;
    }
    entry->defaults = defaults;
    if (qn_value_decode(r->world, type, defaults, &r->left) != QN_OK) {
        return false;
    }
    // A nested struct would otherwise take the defaults of a component with its name.
    qn_field *fields = (qn_field *)entry->description->fields;
    for (size_t i = 0; fields != NULL && i < type->count; i++) {
        qn_field *field = &fields[i];
        const qn_type *part = type->fields[i].type;
        if (part->kind == QN_KIND_STRUCT || part->kind == QN_KIND_ARRAY ||
            !qn_value_equal(part, defaults + field->offset,
                            (const char *)type->defaults + field->offset)) {
            field->default_value = defaults + field->offset;
        }
    }
    return true;
}

static const qn_type *read_type(qn_snapshot_reader *r) {
    const qn_type *type = qn_type_decode(r->world, &r->left);
    if (type != NULL && (type->kind != QN_KIND_STRUCT || type->name == NULL)) {
        qn_type_destroy(r->world, type);
        qn_read_damaged(r, "a component is not a struct with a name");
        return NULL;
    }
    return type;
}

static bool read_entry(qn_snapshot_reader *r, qn_entry *entry) {
    uint64_t is = 0;
    uint64_t required = 0;
    if (!qn_read_number(r, 1, &is) || (entry->saved = read_type(r)) == NULL ||
        (entry->whole = read_type(r)) == NULL ||
        (entry->description = read_description(r, entry->whole)) == NULL ||
        !read_defaults(r, entry) || !qn_read_number(r, 1, &required)) {
        return false;
    }
    entry->id = qn_component_id(entry->whole->name, strlen(entry->whole->name)).id;
    entry->is = (qn_component_options){.sparse = (is & QN_SAVED_SPARSE) != 0,
                                       .hides = (is & QN_SAVED_HIDES) != 0,
                                       .relation = (is & QN_SAVED_RELATION) != 0,
                                       .many = (is & QN_SAVED_MANY) != 0,
                                       .owned = (is & QN_SAVED_OWNED) != 0,
                                       .acyclic = (is & QN_SAVED_ACYCLIC) != 0,
                                       .symmetric = (is & QN_SAVED_SYMMETRIC) != 0};
    if (is >= 2 * (uint64_t)QN_SAVED_SYMMETRIC || required > QN_MAX_REQUIRED) {
        return qn_read_damaged(r, "a component has an unknown option");
    }
    if (entry > r->entries && entry[-1].id >= entry->id) {
        return qn_read_damaged(r, "its components are out of order");
    }
    for (size_t i = 0; i < required; i++) {
        if (!qn_read_number(r, 8, &entry->required[i])) {
            return false;
        }
    }
    return true;
}

static int by_id(const void *id, const void *entry) {
    uint64_t x = *(const uint64_t *)id;
    uint64_t y = ((const qn_entry *)entry)->id;
    return (x > y) - (x < y);
}

qn_entry *qn_find_entry(const qn_snapshot_reader *r, uint64_t id) {
    return bsearch(&id, r->entries, r->entry_count, sizeof *r->entries, by_id);
}

// A former name counts only where neither name is in both the world and the snapshot.
static void match_names(const qn_snapshot_reader *r) {
    const qn_component_info *info = NULL;
    for (int former = 0; former < 2; former++) {
        for (size_t i = 0; (info = qn_component_at(r->world, i)) != NULL; i++) {
            const char *name = former ? info->was : info->name;
            if (name == NULL || (former && qn_find_entry(r, info->component.id) != NULL)) {
                continue;
            }
            qn_entry *entry = qn_find_entry(r, qn_component_id(name, strlen(name)).id);
            if (entry != NULL && entry->info == NULL && strcmp(entry->whole->name, name) == 0) {
                entry->info = info;
            }
        }
    }
}

// The tag that says that a component is off follows that component to its new name.
static bool follow_renaming(qn_snapshot_reader *r, qn_entry *entry) {
    const char *name = entry->whole->name;
    size_t prefix = strlen(QN_OFF_TAG_PREFIX);
    if (entry->info != NULL || strncmp(name, QN_OFF_TAG_PREFIX, prefix) != 0) {
        return true;
    }
    const qn_entry *subject =
        qn_find_entry(r, qn_component_id(name + prefix, strlen(name + prefix)).id);
    if (subject == NULL || subject->info == NULL ||
        strlen(subject->info->name) > QN_MAX_TOGGLED_NAME) {
        return true;
    }
    char renamed[QN_MAX_NAME + 1];
    int length = snprintf(renamed, sizeof renamed, QN_OFF_TAG_PREFIX "%.*s", QN_MAX_TOGGLED_NAME,
                          subject->info->name);
    if (qn_find_entry(r, qn_component_id(renamed, (size_t)length).id) != NULL) {
        return true;
    }
    qn_type tag = {.kind = QN_KIND_STRUCT, .name = renamed};
    entry->info = qn_edit_register(r->edit, &(qn_component_desc){.type = &tag});
    return entry->info != NULL;
}

// Registers a component that the world lacks, after those that it requires.
static bool resolve(qn_snapshot_reader *r, qn_entry *entry, int depth) {
    if (entry->info != NULL || entry->resolving || depth > MOST_REQUIRED_DEPTH) {
        return true;
    }
    entry->resolving = true;
    qn_component required[QN_MAX_REQUIRED] = {{0}};
    for (size_t i = 0; i < QN_MAX_REQUIRED; i++) {
        qn_entry *other = qn_find_entry(r, entry->required[i]);
        if (other != NULL && !resolve(r, other, depth + 1)) {
            return false;
        }
        if (other != NULL && other->info != NULL && !other->info->is.relation) {
            required[i] = other->info->component;
        }
    }
    qn_component_desc desc = {.type = entry->description, .is = entry->is};
    memcpy(desc.required, required, sizeof required);
    entry->info = qn_edit_register(r->edit, &desc);
    return entry->info != NULL;
}

// A foreign type never has the layout of a saved one.
static bool decodes_into(const qn_type *saved, const qn_type *type) {
    return type->foreign != NULL ? qn_type_same_shape(saved, type)
                                 : qn_type_same_layout(saved, type);
}

bool qn_read_schema(qn_snapshot_reader *r) {
    uint32_t count = 0;
    if (!qn_read_count(r, LEAST_ENTRY_BYTES, &count)) {
        return false;
    }
    r->entries = qn_pool_zeroed(&r->pool, count, sizeof *r->entries);
    if (r->entries == NULL) {
        return false;
    }
    // An entry counts before it is whole, so that qn_free_schema frees what it has.
    while (r->entry_count < count) {
        if (!read_entry(r, &r->entries[r->entry_count++])) {
            return false;
        }
    }
    match_names(r);
    for (qn_entry *entry = r->entries; entry < r->entries + count; entry++) {
        if (!follow_renaming(r, entry) || !resolve(r, entry, 0)) {
            return false;
        }
        assert(entry->info != NULL);
        entry->direct = !entry->info->is.transient && decodes_into(entry->saved, entry->info->type);
    }
    return true;
}

qn_entry *qn_read_entry(qn_snapshot_reader *r, uint64_t *previous, qn_placement placement,
                        bool relation) {
    uint64_t id = 0;
    if (!qn_read_number(r, 8, &id)) {
        return NULL;
    }
    qn_entry *entry = qn_find_entry(r, id);
    if (entry == NULL || id <= *previous || entry->is.relation != relation ||
        (entry->placement != QN_UNUSED_SO_FAR && entry->placement != placement)) {
        qn_read_damaged(r, "a component is unknown, out of order or out of place");
        return NULL;
    }
    if (entry->info->is.relation != relation) {
        qn_fail(r->world, QN_ERROR_CONFLICT, "%s was saved as a %s, and is now a %s",
                entry->whole->name, relation ? "relation" : "component",
                relation ? "component" : "relation");
        return NULL;
    }
    *previous = id;
    entry->placement = placement;
    return entry;
}

static void warn(const qn_snapshot_reader *r, const char *name, const char *what, const char *why) {
    char message[QN_MAX_ERROR_TEXT];
    (void)snprintf(message, sizeof message, "%s: %s was dropped: %s", name, what, why);
    if (r->desc->on_warning != NULL) {
        r->desc->on_warning(message, r->desc->context);
    } else {
        (void)fprintf(stderr, "quoin: warning: %s\n", message);
    }
}

// The field that takes a saved one's value, as qn_value_convert matches them.
static const qn_field *successor_of(const qn_type *saved, const qn_type *type, const char *name) {
    const qn_field *successor = qn_type_field(type, name, strlen(name));
    for (size_t i = 0; successor == NULL && i < type->count; i++) {
        const qn_field *field = &type->fields[i];
        if (field->was != NULL && strcmp(field->was, name) == 0 &&
            qn_type_field(saved, field->name, strlen(field->name)) == NULL) {
            successor = field;
        }
    }
    return successor;
}

static void report_fields(const qn_snapshot_reader *r, const char *name, const char *path,
                          const qn_type *saved, const qn_type *type) {
    while (saved->element != NULL && type->element != NULL) {
        saved = saved->element;
        type = type->element;
    }
    for (size_t i = 0;
         saved->kind == QN_KIND_STRUCT && type->kind == QN_KIND_STRUCT && i < saved->count; i++) {
        char longer[QN_MAX_ERROR_TEXT / 2];
        (void)snprintf(longer, sizeof longer, "%s.%s", path, saved->fields[i].name);
        const qn_field *successor = successor_of(saved, type, saved->fields[i].name);
        if (successor == NULL) {
            warn(r, name, longer, "no field has that name, or had it");
        } else {
            report_fields(r, name, longer, saved->fields[i].type, successor->type);
        }
    }
}

void qn_report_dropped(const qn_snapshot_reader *r, const char *name) {
    for (const qn_entry *entry = r->entries; entry < r->entries + r->entry_count; entry++) {
        if (entry->placement != QN_UNUSED_SO_FAR && entry->info->is.transient) {
            warn(r, name, entry->whole->name, "it is now transient");
        } else if (entry->placement != QN_UNUSED_SO_FAR) {
            report_fields(r, name, entry->whole->name, entry->saved, entry->info->type);
        }
    }
}

void qn_free_schema(qn_snapshot_reader *r) {
    for (uint32_t i = 0; i < r->entry_count; i++) {
        const qn_entry *entry = &r->entries[i];
        if (entry->defaults != NULL) {
            qn_value_free(r->world, entry->whole, entry->defaults);
        }
        qn_type_destroy(r->world, entry->saved);
        qn_type_destroy(r->world, entry->whole);
    }
}
