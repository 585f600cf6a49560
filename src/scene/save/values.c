#include "scene/save/values.h"
#include "scene/save/fields.h"
#include "sdk/type.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

// Always the whole path, which an entity of the same name elsewhere cannot change.
static void write_path(qn_saver *saver, uint32_t index) {
    uint32_t steps[QN_OUTLINE_LEVELS];
    size_t count = 0;
    for (; index != QN_NO_INDEX; index = saver->items[index].holder) {
        assert(count < QN_OUTLINE_LEVELS);
        steps[count++] = index;
    }
    saver->path.count = 0;
    while (count-- > 0) {
        if (!qn_outline_add_step(&saver->load, &saver->path, saver->items[steps[count]].key)) {
            return;
        }
    }
    qn_emit_text(&saver->out, saver->path.items);
}

// A reference to a dead entity means none already, so it needs no warning.
static void write_reference(qn_saver *saver, qn_entity entity) {
    uint32_t index = saver->component != NULL ? qn_saver_index(saver, entity) : QN_NO_INDEX;
    if (index != QN_NO_INDEX) {
        write_path(saver, index);
        return;
    }
    if (saver->component != NULL && qn_alive(saver->world, entity)) {
        qn_saver_warn(saver, saver->owner, saver->component->name, "the reference to ", entity,
                      " is saved as null, since that is left out");
    }
    qn_emit_word(&saver->out, "null");
}

// JSON has no word for a number that is not finite, so there it is a string.
static void write_special(qn_emitter *out, const char *yaml, const char *json) {
    if (out->json) {
        qn_emit_text(out, json);
    } else {
        qn_emit_word(out, yaml);
    }
}

// Only the usual NaN has a word of its own.
static void write_non_finite(qn_emitter *out, const qn_type *type, const void *value, double real) {
    uint32_t narrow = 0;
    uint64_t bits = 0;
    memcpy(type->kind == QN_KIND_F32 ? (void *)&narrow : &bits, value, type->size);
    bits |= narrow;
    if (isnan(real) && bits != (type->kind == QN_KIND_F32 ? 0x7FC00000 : UINT64_C(0x7FF8) << 48)) {
        char text[sizeof "nan(0x0123456789abcdef)"];
        (void)snprintf(text, sizeof text, "nan(0x%" PRIx64 ")", bits);
        qn_emit_text(out, text);
    } else if (isnan(real)) {
        write_special(out, ".nan", "NaN");
    } else if (real > 0) {
        write_special(out, ".inf", "Infinity");
    } else {
        write_special(out, "-.inf", "-Infinity");
    }
}

void qn_emit_number(qn_emitter *out, const qn_type *type, const void *value) {
    qn_scalar scalar = qn_scalar_read(type, value);
    if (scalar.kind == QN_SCALAR_REAL && !isfinite(scalar.as.real)) {
        write_non_finite(out, type, value, scalar.as.real);
    } else {
        char word[QN_MAX_NAME];
        qn_scalar_format(type, value, word, sizeof word);
        qn_emit_word(out, word);
    }
}

static void write_scalar(qn_saver *saver, const qn_type *type, const void *value) {
    qn_scalar scalar = qn_scalar_read(type, value);
    if (type->kind == QN_KIND_ENTITY) {
        write_reference(saver, scalar.kind == QN_SCALAR_ENTITY ? scalar.as.entity : 0);
    } else if (qn_value_has_cut_string(type, value)) {
        qn_load_fail(&saver->load, QN_NOWHERE, QN_ERROR_INVALID, "'%.100s': " QN_CUT_STRING,
                     scalar.as.string);
    } else if (scalar.kind == QN_SCALAR_STRING) {
        qn_emit_text(&saver->out, scalar.as.string);
    } else {
        qn_emit_number(&saver->out, type, value);
    }
}

// A list of several things, other than numbers, takes a line for each, so that a diff shows which.
static qn_spread spread_of(const qn_type *type, const void *value) {
    if (type->kind == QN_KIND_LIST) {
        qn_kind kind = type->element->kind;
        bool is_number = kind >= QN_KIND_BOOL && kind <= QN_KIND_F64;
        return !is_number && qn_list_view(type, value).count > 1 ? QN_LINE_EACH : QN_ONE_LINE;
    }
    if (type->kind != QN_KIND_STRUCT) {
        return QN_ONE_LINE;
    }
    size_t index = 0;
    for (const qn_field *field; (field = qn_next_saved_field(type, &index)) != NULL;) {
        if (spread_of(field->type, (const char *)value + field->offset) == QN_LINE_EACH) {
            return QN_LINE_EACH;
        }
    }
    return QN_ONE_LINE;
}

static void write_fields(qn_saver *saver, const qn_type *type, const char *value) {
    size_t index = 0;
    for (const qn_field *field; (field = qn_next_saved_field(type, &index)) != NULL;) {
        qn_emit_key(&saver->out, field->name);
        qn_saver_write_value(saver, field->type, value + field->offset);
    }
}

void qn_saver_write_value(qn_saver *saver, const qn_type *type, const void *value) {
    if (type->kind == QN_KIND_STRUCT) {
        qn_emit_map(&saver->out, spread_of(type, value));
        write_fields(saver, type, value);
        qn_emit_end(&saver->out);
    } else if (type->kind == QN_KIND_ARRAY || type->kind == QN_KIND_LIST) {
        const char *items = value;
        size_t count = type->count;
        if (type->kind == QN_KIND_LIST) {
            const qn_list list = qn_list_view(type, value);
            items = list.items;
            count = list.count;
        }
        qn_emit_sequence(&saver->out, spread_of(type, value));
        for (size_t i = 0; i < count; i++) {
            if (saver->load.stopped) {
                break;
            }
            qn_saver_write_value(saver, type->element, items + i * type->element->size);
        }
        qn_emit_end(&saver->out);
    } else {
        write_scalar(saver, type, value);
    }
}

static void write_link(qn_saver *saver, const qn_type *type, const qn_walk *link) {
    bool has_data = qn_next_saved_field(type, &(size_t){0}) != NULL;
    if (has_data) {
        qn_emit_map(&saver->out, QN_ONE_LINE);
        qn_emit_key(&saver->out, "to");
    }
    write_reference(saver, link->entity);
    if (has_data) {
        write_fields(saver, type, link->data);
        qn_emit_end(&saver->out);
    }
}

void qn_saver_write_links(qn_saver *saver, qn_entity source, const qn_component_info *relation) {
    size_t written = 0;
    qn_walk link = qn_targets_id(saver->world, source, relation->component);
    while (qn_walk_next(&link)) {
        if (qn_saver_index(saver, link.entity) == QN_NO_INDEX) {
            qn_saver_warn(saver, source, relation->name, "the link to ", link.entity,
                          " is not saved, since that is left out");
            continue;
        }
        if (written++ == 0) {
            qn_emit_key(&saver->out, relation->name);
            if (relation->is.many) {
                qn_emit_sequence(&saver->out, QN_LINE_EACH);
            }
        }
        write_link(saver, relation->type, &link);
    }
    if (written > 0 && relation->is.many) {
        qn_emit_end(&saver->out);
    }
}
