#include "scene/live/copy.h"
#include "scene/apply/prefab.h"
#include "scene/resolve/type/catalog.h"

bool qn_prefab_copy_fill(const qn_world *world, qn_prefab_copy *copy, const qn_record *record,
                         const qn_prefab_state *state) {
    assert(!copy->is_filled);
    if (qn_value_copy(world, copy->types.record, &copy->record, record) != QN_OK) {
        return false;
    }
    if (qn_value_copy(world, copy->types.state, &copy->state, state) != QN_OK) {
        qn_value_free(world, copy->types.record, &copy->record);
        return false;
    }
    copy->is_filled = true;
    return true;
}

void qn_prefab_copy_clear(const qn_world *world, qn_prefab_copy *copy) {
    if (copy->is_filled) {
        qn_value_free(world, copy->types.record, &copy->record);
        qn_value_free(world, copy->types.state, &copy->state);
        copy->is_filled = false;
    }
}

typedef struct compiled_type {
    const qn_component_info *info; // null until it is first needed
    const qn_type *recorded;       // null if the world's type is still encoded alike
} compiled_type;

typedef struct prefab_compiler {
    qn_load *load;
    const qn_record *record;
    const qn_prefab_state *state;
    qn_value_pool pool;
    compiled_type *types; // by the record's type
    QN_VECTOR(qn_template_value) values;
} prefab_compiler;

static const compiled_type *compile_type(prefab_compiler *c, uint32_t index) {
    qn_load *load = c->load;
    const qn_kept_type *kept = &c->record->types.items[index];
    compiled_type *type = &c->types[index];
    if (type->info != NULL) {
        return type;
    }
    type->info = qn_find_registered(load->world, kept->name);
    if (type->info == NULL) {
        qn_load_fail(load, QN_NOWHERE, QN_ERROR_NOT_FOUND,
                     "the prefab's component %.100s is not registered", kept->name);
    } else if (!qn_record_has_schema(load, c->record, kept->schema, type->info->type)) {
        qn_bytes schema = qn_record_bytes(c->record, kept->schema);
        type->recorded = qn_value_pool_adopt_type(load, &c->pool, QN_NOWHERE,
                                                  qn_type_decode(load->world, &schema));
    }
    return qn_load_failed(load) ? NULL : type;
}

static qn_entity template_target(const prefab_compiler *c, uint32_t target) {
    const qn_record *record = c->record;
    if (target == QN_TARGET_HOST) {
        return c->state->host;
    }
    if (target < record->keys.entries.count) {
        return qn_placeholder(qn_root_first(target, c->state->root));
    }
    target -= record->keys.entries.count;
    return target < record->bindings.count ? record->bindings.items[target].entity : 0;
}

static void retarget(qn_entity *reference, void *compiler) {
    if (qn_is_placeholder(*reference)) {
        *reference = template_target(compiler, qn_entity_generation(*reference));
    }
}

// The value in the world's present type, or null after a problem.
static void *compile_data(prefab_compiler *c, const compiled_type *type, uint32_t offset) {
    const qn_type *present = type->info->type;
    const qn_type *recorded = type->recorded != NULL ? type->recorded : present;
    void *data =
        qn_value_pool_decode(c->load, &c->pool, recorded, qn_record_bytes(c->record, offset));
    if (data == NULL) {
        return NULL;
    }
    qn_value_visit_entities(recorded, data, retarget, c);
    if (recorded == present) {
        return data;
    }
    data = qn_value_pool_convert(c->load, &c->pool, QN_NOWHERE, present, recorded, data);
    if (data == NULL) {
        qn_load_fail_from_core(c->load, QN_NOWHERE, present->name);
    }
    return data;
}

// `number` counts the record's values, and then its links.
static void compile_value(prefab_compiler *c, qn_template_value made, qn_kept_value kept,
                          uint32_t number) {
    const compiled_type *type = qn_load_failed(c->load) ? NULL : compile_type(c, kept.type);
    if (type == NULL) {
        return;
    }
    made.value = (qn_value){type->info->component, type->info->type->size, NULL};
    if (!c->state->bare.items[number] && kept.data != QN_NO_INDEX && made.value.size > 0) {
        made.value.data = compile_data(c, type, kept.data);
    }
    qn_load_push(c->load, &c->values, made);
}

static void compile_values(prefab_compiler *c, bool founds) {
    const qn_record *record = c->record;
    const uint32_t count = record->keys.entries.count;
    for (uint32_t owner = 0; owner < count; owner++) {
        const qn_range range = qn_values_of(&record->keys, record->first_resource,
                                            qn_root_first(owner, c->state->root));
        for (uint32_t i = range.first; i < range.end; i++) {
            compile_value(c, (qn_template_value){.owner = owner}, record->values.items[i], i);
        }
    }
    if (founds) {
        const qn_value own[] = {{qn_record_component(), sizeof *record, record},
                                {qn_prefab_component(), sizeof *c->state, c->state}};
        for (size_t i = 0; i < QN_COUNT_OF(own); i++) {
            qn_load_push(c->load, &c->values, (qn_template_value){count, 0, own[i]});
        }
    }
    for (uint32_t i = 0; i < record->links.count; i++) {
        const qn_kept_link *link = &record->links.items[i];
        const qn_template_value made = {.owner = qn_root_first(link->source, c->state->root),
                                        .target = template_target(c, link->target)};
        if (made.target != 0) {
            compile_value(c, made, link->value, record->values.count + i);
        }
    }
}

qn_template *qn_prefab_copy_compile(qn_world *world, const qn_prefab_copy *copy, bool founds) {
    const qn_record *record = &copy->record;
    qn_load load;
    qn_load_begin(&load, world, record->path[0] != '\0' ? record->path : "<text>");
    prefab_compiler c = {.load = &load,
                         .record = record,
                         .state = &copy->state,
                         .types = QN_SCRATCH(&load, compiled_type, record->types.count)};
    if (c.types != NULL) {
        memset(c.types, 0, record->types.count * sizeof *c.types);
        compile_values(&c, founds);
    }
    qn_template *compiled = NULL;
    if (!qn_load_failed(&load)) {
        compiled = qn_template_create(world, record->keys.entries.count + founds, c.values.items,
                                      c.values.count);
        if (compiled == NULL) {
            qn_load_fail_from_core(&load, QN_NOWHERE, NULL);
        }
    }
    qn_heap_free(load.heap, c.values.items);
    qn_value_pool_free(world, &c.pool);
    qn_load_end(&load, NULL);
    return compiled;
}
