#include "world/component/spare_values.h"

#include "type/build.h"
#include "type/life.h"

typedef struct qn_spares {
    struct qn_spares *next;
    uint64_t id;
    uint64_t revision; // of the component
    size_t size;
    size_t count;
    // A copy, since the component's own may be replaced. No hook of it ever runs.
    const qn_type *type;
    char *values;
    const void **pointers;
    qn_arena arena;
} qn_spares;

static void free_spares(const qn_heap *heap, qn_spares *spares) {
    // The program may have set strings and lists in them.
    if (spares->type != NULL) {
        for (size_t i = 0; i < spares->count; i++) {
            qn_life_unmake(heap, spares->type, spares->values + i * spares->size, QN_BIRTH_RAW);
        }
    }
    qn_type_free(heap, spares->type);
    qn_arena_free(heap, &spares->arena);
    qn_heap_free(heap, spares);
}

static bool fill(const qn_heap *heap, qn_spares *spares, const qn_info *info, size_t count) {
    if (info != NULL) {
        qn_error unused;
        spares->type =
            qn_type_build(heap, &(qn_type_source){.description = info->about.type}, &unused);
        if (spares->type == NULL) {
            return false;
        }
    }
    // In C a tag is a struct of one byte.
    size_t stride = QN_MAX(spares->size, 1);
    if (stride > SIZE_MAX / count) {
        return false;
    }
    spares->values = qn_arena_take(heap, &spares->arena, count * stride, QN_MAX_TYPE_ALIGN);
    spares->pointers = qn_arena_zeroed(heap, &spares->arena, count, sizeof *spares->pointers);
    if (spares->values == NULL || spares->pointers == NULL) {
        return false;
    }
    memset(spares->values, 0, count * stride);
    for (; spares->count < count; spares->count++) {
        char *value = spares->values + spares->count * spares->size;
        spares->pointers[spares->count] = value;
        if (info != NULL && qn_life_copy(heap, spares->type, value, spares->type->defaults,
                                         QN_BIRTH_RAW) != QN_OK) {
            return false;
        }
    }
    return true;
}

static const qn_spares *find_or_make(const qn_world *world, qn_component component, size_t size,
                                     size_t count) {
    const qn_info *info = qn_store_info(qn_store_of(world), component);
    if (info != NULL && info->size != size) {
        info = NULL;
    }
    uint64_t revision = info == NULL ? 0 : info->revision;
    qn_scope *scope = world->scope_;
    for (const qn_spares *had = scope->spares; had != NULL; had = had->next) {
        if (had->id == component.id && had->size == size && had->revision == revision) {
            if (had->count >= count) {
                return had;
            }
            // Doubling keeps all the smaller ones together below the size of the newest.
            count = QN_MAX(count, 2 * had->count);
            break;
        }
    }
    const qn_heap *heap = qn_heap_of(world);
    qn_spares *spares = qn_heap_zeroed(heap, 1, sizeof *spares);
    if (spares == NULL) {
        return NULL;
    }
    *spares =
        (qn_spares){.next = scope->spares, .id = component.id, .revision = revision, .size = size};
    if (!fill(heap, spares, info, QN_MAX(count, 1))) {
        free_spares(heap, spares);
        return NULL;
    }
    scope->spares = spares;
    return spares;
}

void *qn_spare_values(const qn_world *world, qn_component component, size_t size, size_t count) {
    const qn_spares *spares = find_or_make(world, component, size, count);
    return spares == NULL ? NULL : spares->values;
}

const void *const *qn_spare_pointers(const qn_world *world, qn_component component, size_t size,
                                     size_t count) {
    const qn_spares *spares = find_or_make(world, component, size, count);
    return spares == NULL ? NULL : spares->pointers;
}

void qn_spare_values_free(const qn_heap *heap, qn_scope *scope) {
    while (scope->spares != NULL) {
        qn_spares *next = scope->spares->next;
        free_spares(heap, scope->spares);
        scope->spares = next;
    }
}
