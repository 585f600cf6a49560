#include "lua/scene/changes.h"
#include "lua/call/results.h"

#include <string.h>

static void free_changes(qn_world *world, void *memory) {
    qn_lua_scene_changes *changes = memory;
    qn_heap_free(qn_world_heap(world), changes->list.items);
    qn_arena_free(qn_world_heap(world), &changes->keys);
}

qn_lua_scene_changes *qn_lua_scratch_changes(qn_lua_call *call) {
    qn_lua_scene_changes *changes = qn_lua_scratch(call, 1, sizeof *changes, free_changes);
    changes->world = call->world;
    return changes;
}

void qn_lua_note_change(const qn_scene_change *change, void *context) {
    qn_lua_scene_changes *changes = context;
    const qn_heap *heap = qn_world_heap(changes->world);
    qn_scene_change copy = *change;
    if (change->key != NULL) {
        copy.key = qn_arena_string(heap, &changes->keys, change->key, strlen(change->key));
        if (copy.key == NULL) {
            qn_world_out_of_memory(changes->world);
            return;
        }
    }
    if (!qn_push(heap, &changes->list, copy)) {
        qn_world_out_of_memory(changes->world);
    }
}

void qn_lua_push_changes(lua_State *L, const qn_lua_scene_changes *changes) {
    lua_newtable(L);
    for (size_t i = 0; i < changes->list.count; i++) {
        const qn_scene_change *change = &changes->list.items[i];
        lua_newtable(L);
        qn_lua_put_text(L, "kind", qn_scene_change_name(change->kind));
        qn_lua_put_text(L, "key", change->key);
        qn_lua_put_text(L, "component", change->component.name);
        qn_lua_put_entity(L, "entity", change->entity);
        qn_lua_put_entity(L, "target", change->target);
        lua_rawseti(L, -2, (lua_Integer)i + 1);
    }
}
