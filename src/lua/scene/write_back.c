#include "lua/scene/write_back.h"
#include "lua/call/arguments.h"
#include "lua/call/permissions.h"
#include "lua/call/results.h"
#include "lua/scene/changes.h"
#include "lua/scene/save.h"

#include <quoin/write_back.h>

#include <string.h>

static qn_scene scene_of(const qn_lua_call *call) {
    return *(const qn_scene *)call->handle;
}

static qn_write_back_desc read_options(qn_lua_call *call) {
    static const char *const keys[] = {"entities", "components", "deny_components",
                                       "nested",   "adopt_all",  NULL};
    static const qn_entity nobody = 0;
    qn_lua_options(call, 2, keys);
    qn_write_back_desc desc = {.nested = qn_lua_flag_option(call, 2, "nested"),
                               .adopt_all = qn_lua_flag_option(call, 2, "adopt_all")};
    desc.components = qn_lua_save_filter(call, 2, "components", "deny_components");
    if (qn_lua_option(call->L, 2, "entities")) {
        desc.entities = qn_lua_entities(call, lua_gettop(call->L), &desc.entity_count);
        // An empty list chooses nothing, whereas none would choose everything.
        desc.entities = desc.entity_count > 0 ? desc.entities : &nobody;
    }
    return desc;
}

int qn_lua_scene_save(lua_State *L, qn_lua_call *call) {
    (void)L;
    qn_lua_forbid_in_finaliser(call);
    qn_lua_need_io(call);
    const qn_write_back_desc desc = read_options(call);
    qn_scene_write_back(call->world, scene_of(call), &desc);
    return 0;
}

static qn_status note_change(const qn_scene_change *change, void *context) {
    qn_lua_scene_changes *changes = context;
    const uint32_t count = changes->list.count;
    qn_lua_note_change(change, changes);
    return changes->list.count > count ? QN_OK : QN_ERROR_MEMORY;
}

int qn_lua_scene_list_changes(lua_State *L, qn_lua_call *call) {
    const qn_write_back_desc desc = read_options(call);
    qn_lua_scene_changes *changes = qn_lua_scratch_changes(call);
    qn_scene_changes(call->world, scene_of(call), &desc, note_change, changes);
    qn_lua_push_changes(L, changes);
    return 1;
}

// No Lua value can be made during the preview, so copies wait here until it ends.
typedef struct file_edits {
    qn_world *world;
    QN_VECTOR(qn_scene_file_edit) list;
    qn_arena texts;
} file_edits;

static void free_edits(qn_world *world, void *memory) {
    file_edits *edits = memory;
    qn_heap_free(qn_world_heap(world), edits->list.items);
    qn_arena_free(qn_world_heap(world), &edits->texts);
}

static qn_status note_edit(const qn_scene_file_edit *edit, void *context) {
    file_edits *edits = context;
    const qn_heap *heap = qn_world_heap(edits->world);
    qn_scene_file_edit copy = *edit;
    const char **const texts[] = {&copy.path, &copy.before, &copy.after, &copy.diff};
    bool copied = true;
    for (size_t i = 0; i < QN_COUNT_OF(texts); i++) {
        *texts[i] = qn_arena_string(heap, &edits->texts, *texts[i], strlen(*texts[i]));
        copied &= *texts[i] != NULL;
    }
    if (copied && qn_push(heap, &edits->list, copy)) {
        return QN_OK;
    }
    qn_world_out_of_memory(edits->world);
    return QN_ERROR_MEMORY;
}

int qn_lua_scene_preview(lua_State *L, qn_lua_call *call) {
    qn_lua_need_io(call);
    const qn_write_back_desc desc = read_options(call);
    file_edits *edits = qn_lua_scratch(call, 1, sizeof *edits, free_edits);
    edits->world = call->world;
    qn_scene_preview(call->world, scene_of(call), &desc, note_edit, edits);
    lua_newtable(L);
    for (uint32_t i = 0; i < edits->list.count; i++) {
        const qn_scene_file_edit *edit = &edits->list.items[i];
        lua_newtable(L);
        qn_lua_put_text(L, "path", edit->path);
        qn_lua_put_text(L, "before", edit->before);
        qn_lua_put_text(L, "after", edit->after);
        qn_lua_put_text(L, "diff", edit->diff);
        lua_rawseti(L, -2, (lua_Integer)i + 1);
    }
    return 1;
}

int qn_lua_scene_adopt(lua_State *L, qn_lua_call *call) {
    (void)L;
    qn_scene_adopt(call->world, scene_of(call), qn_lua_entity(call, 2));
    return 0;
}

int qn_lua_scene_revert(lua_State *L, qn_lua_call *call) {
    qn_lua_forbid_in_finaliser(call);
    const qn_entity entity = qn_lua_entity(call, 2);
    qn_component component = {0};
    if (!lua_isnoneornil(L, 3)) {
        component = qn_lua_component(call, 3)->component;
    }
    qn_scene_revert(call->world, scene_of(call), entity, component);
    return 0;
}
