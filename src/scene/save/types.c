#include "scene/save/types.h"
#include "scene/common/dictionary.h"
#include "scene/record/record.h"
#include "scene/save/fields.h"
#include "scene/save/values.h"

#include <stdio.h>

enum {
    MAX_SUFFIX = sizeof "_4294967295" - 1
};

// A struct under `types`. Components come with their names; a struct inside one may need another.
typedef struct named_struct {
    const char *name;
    const qn_type *type;
} named_struct;

typedef struct type_writer {
    qn_saver *saver;
    qn_dictionary by_name; // named_struct
    QN_VECTOR(named_struct *) structs;
} type_writer;

// Whether one description serves both: the same saved fields, whatever the layout and defaults.
static bool same_shape(const qn_type *a, const qn_type *b) {
    if (a->kind != b->kind) {
        return false;
    }
    if (a->kind == QN_KIND_ARRAY || a->kind == QN_KIND_LIST) {
        return a->count == b->count && same_shape(a->element, b->element);
    }
    if (a->kind != QN_KIND_STRUCT) {
        return a->kind == QN_KIND_STRING || qn_type_same_layout(a, b);
    }
    for (size_t i = 0, j = 0;;) {
        const qn_field *x = qn_next_saved_field(a, &i);
        const qn_field *y = qn_next_saved_field(b, &j);
        if (x == NULL || y == NULL) {
            return x == y;
        }
        if (strcmp(x->name, y->name) != 0 || !same_shape(x->type, y->type)) {
            return false;
        }
    }
}

// A load registers each struct that it is told of, and a field's type is first read as a primitive.
static bool is_taken_word(const char *name) {
    static const char *const words[] = {"Entity", "mut",     "res",      "has",  "any", "except",
                                        "allow",  "sources", "children", "from", "id",  "was"};
    bool taken = qn_is_library_component(qn_component_id(name, strlen(name)));
    for (size_t i = 0; i < sizeof words / sizeof *words; i++) {
        taken |= strcmp(name, words[i]) == 0;
    }
    for (int kind = QN_KIND_BOOL; kind <= QN_KIND_STRING; kind++) {
        const qn_type *primitive = qn_type_primitive((qn_kind)kind);
        taken |= primitive != NULL && strcmp(name, primitive->name) == 0;
    }
    return taken;
}

static const named_struct *name_struct(type_writer *work, const qn_type *type);

static void name_nested_structs(type_writer *work, const qn_type *type) {
    size_t index = 0;
    for (const qn_field *field; (field = qn_next_saved_field(type, &index)) != NULL;) {
        if (qn_innermost_type(field->type)->kind == QN_KIND_STRUCT) {
            name_struct(work, qn_innermost_type(field->type));
        }
    }
}

// Null on failure.
static const named_struct *add_struct(type_writer *work, const char *name, const qn_type *type) {
    qn_load *load = &work->saver->load;
    named_struct *added = qn_dictionary_get(&work->by_name, name);
    if (added != NULL) {
        return added;
    }
    name = qn_load_copy_text(load, &load->scratch, name, strlen(name));
    added = QN_SCRATCH(load, named_struct, 1);
    if (name == NULL || added == NULL) {
        return NULL;
    }
    *added = (named_struct){name, type};
    if (!qn_load_push(load, &work->structs, added) ||
        !qn_dictionary_set(load, &work->by_name, name, added)) {
        return NULL;
    }
    name_nested_structs(work, type);
    return added;
}

// The type that would go by this name: a component, a struct named earlier, or else `type` itself.
// Null if none can.
static const qn_type *holder_of(const type_writer *work, const char *name, const qn_type *type) {
    const qn_saved_kind *kind = qn_saver_find_kind(work->saver, name);
    const named_struct *earlier = qn_dictionary_get(&work->by_name, name);
    if (is_taken_word(name) ||
        (kind && (kind->info->is.relation || qn_find_opaque(kind->info->type)))) {
        return NULL;
    }
    if (kind != NULL) {
        return kind->info->type;
    }
    return earlier != NULL ? earlier->type : type;
}

// Gives a nested struct the first of `Name`, `Name_2`, ... that is free or describes its like.
static const named_struct *name_struct(type_writer *work, const qn_type *type) {
    char name[QN_MAX_NAME + 1];
    (void)snprintf(name, sizeof name, "%s", type->name != NULL ? type->name : "Struct");
    const char *stem =
        type->name && strlen(name) + MAX_SUFFIX < sizeof name ? type->name : "Struct";
    for (unsigned number = 2; !work->saver->load.stopped; number++) {
        const qn_type *holder = holder_of(work, name, type);
        if (holder != NULL && same_shape(holder, type)) {
            return add_struct(work, name, holder);
        }
        (void)snprintf(name, sizeof name, "%s_%u", stem, number);
    }
    return NULL;
}

// Whether what is saved of the value is what a description without defaults would give.
static bool is_blank(const qn_type *type, const char *value) {
    size_t index = 0;
    switch (type->kind) {
    case QN_KIND_STRUCT:
        for (const qn_field *field; (field = qn_next_saved_field(type, &index)) != NULL;) {
            if (!is_blank(field->type, value + field->offset)) {
                return false;
            }
        }
        return true;
    case QN_KIND_ARRAY:
        for (; index < type->count; index++) {
            if (!is_blank(type->element, value + index * type->element->size)) {
                return false;
            }
        }
        return true;
    case QN_KIND_LIST:
        return qn_list_view(type, value).count == 0;
    case QN_KIND_ENTITY:
        return true;
    default:
        return qn_value_equal(type, value, type->defaults);
    }
}

// Whether a field of this type, without a default of its own, would load with a blank one.
static bool starts_blank(type_writer *work, const qn_type *type) {
    while (type->kind == QN_KIND_ARRAY) {
        type = type->element;
    }
    const named_struct *named = type->kind == QN_KIND_STRUCT ? name_struct(work, type) : NULL;
    return named == NULL || is_blank(named->type, named->type->defaults);
}

static void write_enumerators(qn_emitter *out, const qn_type *type) {
    bool numbered = false;
    for (size_t i = 0; i < type->count; i++) {
        numbered |= type->enumerators[i].value != (int32_t)i;
    }
    qn_emit_key(out, "enum");
    if (numbered) {
        qn_emit_map(out, QN_ONE_LINE);
        for (size_t i = 0; i < type->count; i++) {
            char number[sizeof "-2147483648"];
            (void)snprintf(number, sizeof number, "%d", (int)type->enumerators[i].value);
            qn_emit_key(out, type->enumerators[i].name);
            qn_emit_word(out, number);
        }
    } else {
        qn_emit_sequence(out, QN_ONE_LINE);
        for (size_t i = 0; i < type->count; i++) {
            qn_emit_text(out, type->enumerators[i].name);
        }
    }
    qn_emit_end(out);
}

static void write_type(type_writer *work, const qn_type *type) {
    qn_emitter *out = &work->saver->out;
    if (type->enumerators != NULL) {
        qn_emit_map(out, QN_ONE_LINE);
        write_enumerators(out, type);
        qn_emit_end(out);
    } else if (type->kind == QN_KIND_ARRAY || type->kind == QN_KIND_LIST) {
        qn_emit_sequence(out, QN_ONE_LINE);
        write_type(work, type->element);
        if (type->kind == QN_KIND_ARRAY) {
            char length[sizeof "18446744073709551615"];
            (void)snprintf(length, sizeof length, "%zu", type->count);
            qn_emit_word(out, length);
        }
        qn_emit_end(out);
    } else if (type->kind == QN_KIND_STRUCT) {
        const named_struct *named = name_struct(work, type);
        qn_emit_text(out, named != NULL ? named->name : "");
    } else {
        qn_emit_text(out, type->name);
    }
}

static void write_field(type_writer *work, const qn_field *field, const char *defaults) {
    qn_emitter *out = &work->saver->out;
    const char *value = defaults + field->offset;
    bool has_default = !is_blank(field->type, value) || !starts_blank(work, field->type);
    qn_emit_key(out, field->name);
    if (!has_default && field->was == NULL) {
        write_type(work, field->type);
        return;
    }
    qn_emit_map(out, QN_ONE_LINE);
    if (field->type->enumerators != NULL) {
        write_enumerators(out, field->type);
    } else {
        qn_emit_key(out, "type");
        write_type(work, field->type);
    }
    if (has_default) {
        qn_emit_key(out, "default");
        qn_saver_write_value(work->saver, field->type, value);
    }
    if (field->was != NULL) {
        qn_emit_key(out, "was");
        qn_emit_text(out, field->was);
    }
    qn_emit_end(out);
}

static void write_fields(type_writer *work, const qn_type *type) {
    qn_emit_map(&work->saver->out, QN_LINE_EACH);
    size_t index = 0;
    for (const qn_field *field; (field = qn_next_saved_field(type, &index)) != NULL;) {
        write_field(work, field, type->defaults);
    }
    qn_emit_end(&work->saver->out);
}

static void write_relation(type_writer *work, const qn_component_info *info) {
    static const char *const names[] = {"many", "owned", "acyclic", "symmetric"};
    const bool flags[] = {info->is.many, info->is.owned, info->is.acyclic, info->is.symmetric};
    qn_emitter *out = &work->saver->out;
    qn_emit_map(out, QN_LINE_EACH);
    for (size_t i = 0; i < QN_COUNT_OF(flags); i++) {
        if (flags[i]) {
            qn_emit_key(out, names[i]);
            qn_emit_word(out, "true");
        }
    }
    if (qn_next_saved_field(info->type, &(size_t){0}) != NULL) {
        qn_emit_key(out, "fields");
        write_fields(work, info->type);
    }
    qn_emit_end(out);
}

static bool is_built_in(const char *name) {
    return strcmp(name, "Name") == 0 || strcmp(name, "ChildOf") == 0 ||
           strcmp(name, "Disabled") == 0;
}

// A whole world keeps its unused types too, so that they can still be queried for. One that cannot
// be described is a problem only if it is used.
static bool is_described(qn_saver *saver, const qn_saved_kind *kind) {
    const qn_component_info *info = kind->info;
    const qn_type *opaque = qn_find_opaque(info->type);
    const qn_field *to = info->is.relation ? qn_type_field(info->type, "to", 2) : NULL;
    bool hides_target = to != NULL && !to->not_saved;
    if (kind->used && opaque != NULL) {
        qn_load_fail(&saver->load, QN_NOWHERE, QN_ERROR_INVALID,
                     "%s cannot be saved, as %s is opaque; list its fields, make it transient or "
                     "deny it",
                     info->name, opaque->name != NULL ? opaque->name : "a struct in it");
    } else if (kind->used && hides_target) {
        qn_load_fail(&saver->load, QN_NOWHERE, QN_ERROR_INVALID,
                     "%s cannot be saved, as a scene needs its field's name 'to' for the target",
                     info->name);
    }
    return (kind->used || (kind->on_entities && qn_saver_is_whole(saver))) && opaque == NULL &&
           !hides_target && !is_built_in(info->name);
}

static int by_name(const void *a, const void *b, void *context) {
    (void)context;
    return strcmp((*(named_struct *const *)a)->name, (*(named_struct *const *)b)->name);
}

// Returns how many it wrote.
static size_t write_structs(type_writer *work) {
    qn_emitter *out = &work->saver->out;
    named_struct **structs = work->structs.items;
    size_t written = 0;
    named_struct **scratch = QN_SCRATCH(&work->saver->load, named_struct *, work->structs.count);
    if (scratch == NULL) {
        return 0;
    }
    qn_sort(&(qn_sorter){sizeof(named_struct *), by_name, NULL, scratch}, structs,
            work->structs.count);
    for (size_t i = 0; i < work->structs.count; i++) {
        if (!is_built_in(structs[i]->name)) {
            qn_emit_entry(out, "types", &written, structs[i]->name);
            write_fields(work, structs[i]->type);
        }
    }
    qn_emit_end_entries(out, written);
    return written;
}

void qn_saver_write_types(qn_saver *saver) {
    type_writer work = {.saver = saver};
    for (size_t i = 0; i < saver->kind_count; i++) {
        const qn_component_info *info = saver->kinds[i].info;
        if (!is_described(saver, &saver->kinds[i])) {
            continue;
        }
        if (info->is.relation) {
            name_nested_structs(&work, info->type);
        } else {
            add_struct(&work, info->name, info->type);
        }
    }
    size_t types = qn_load_failed(&saver->load) ? 0 : write_structs(&work);
    size_t relations = 0;
    for (size_t i = 0; i < saver->kind_count; i++) {
        if (qn_load_failed(&saver->load)) {
            break;
        }
        const qn_component_info *info = saver->kinds[i].info;
        if (info->is.relation && is_described(saver, &saver->kinds[i])) {
            qn_emit_entry(&saver->out, "relations", &relations, info->name);
            write_relation(&work, info);
        }
    }
    qn_emit_end_entries(&saver->out, relations);
    if (types + relations > QN_MAX_SCENE_TYPES) {
        qn_load_fail(&saver->load, QN_NOWHERE, QN_ERROR_LIMIT,
                     "a scene may describe at most %d types and relations", QN_MAX_SCENE_TYPES);
    }
    qn_dictionary_free(saver->load.heap, &work.by_name);
    qn_heap_free(saver->load.heap, work.structs.items);
}
