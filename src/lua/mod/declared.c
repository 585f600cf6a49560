#include "lua/mod/declared.h"
#include "lua/mod/rights.h"
#include "sdk/origin.h"
#include "sdk/world_memory.h"

typedef struct declaration {
    uint64_t component;
    uint64_t mark; // of the mod
} declaration;

typedef struct declaration_record {
    qn_attachment attachment;
    QN_VECTOR(declaration) all;
    qn_mod *innermost;
} declaration_record;

static void release_record(const qn_world *world, qn_attachment *attachment) {
    declaration_record *record = (declaration_record *)attachment;
    qn_vector_free(world, &record->all);
    qn_memory_free(world, record);
}

// A snapshot unregisters nothing.
static void ignore_load(const qn_world *world, qn_attachment *attachment) {
    (void)world;
    (void)attachment;
}

// Null until a mod is first loaded.
static declaration_record *find_record(const qn_world *world) {
    qn_attachment *each = *qn_attachments(world);
    while (each != NULL && each->release != release_record) {
        each = each->next;
    }
    return (declaration_record *)each;
}

bool qn_mod_inherit_declared(qn_mod *mod) {
    declaration_record *record = find_record(mod->world);
    if (record == NULL) {
        record = qn_memory_zeroed(mod->world, sizeof *record);
        if (record == NULL) {
            return false;
        }
        record->attachment = (qn_attachment){.next = *qn_attachments(mod->world),
                                             .on_loaded = ignore_load,
                                             .release = release_record};
        *qn_attachments(mod->world) = &record->attachment;
    }
    mod->innermost = &record->innermost;
    for (uint32_t i = 0; i < record->all.count; i++) {
        const declaration *made = &record->all.items[i];
        if (made->mark == mod->mark.id &&
            !qn_mod_grant(mod, (qn_component){.id = made->component}, QN_MOD_OWNS)) {
            return qn_no_memory(mod->world);
        }
    }
    return true;
}

size_t qn_mod_count_declared(const qn_mod *mod) {
    const declaration_record *record = find_record(mod->world);
    size_t count = 0;
    for (uint32_t i = 0; i < record->all.count; i++) {
        count += record->all.items[i].mark == mod->mark.id;
    }
    return count;
}

bool qn_mod_reserve_declared(qn_mod *mod) {
    if (!qn_map_reserve(qn_world_heap(mod->world), &mod->rights, (size_t)mod->rights.count + 1)) {
        return qn_no_memory(mod->world);
    }
    return qn_vector_reserve_more(mod->world, &find_record(mod->world)->all, 1);
}

void qn_mod_add_declared(qn_mod *mod, qn_component component) {
    declaration_record *record = find_record(mod->world);
    qn_vector_append(&record->all, (declaration){component.id, mod->mark.id});
    qn_map_put(&mod->rights, component.id, QN_MOD_OWNS);
}
