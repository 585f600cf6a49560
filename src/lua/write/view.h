// Writing through a view.
#ifndef QUOIN_LUA_WRITE_VIEW_H
#define QUOIN_LUA_WRITE_VIEW_H

#include "lua/view/view.h"

// The call's handle is the view. After it on the stack come a key and the value.
qn_lua_body qn_lua_write_member;

// Marks the value of a whole component's view as changed. That goes through the loop's own world,
// so that its query does not see the change.
QN_INLINE void qn_lua_mark_changed(const qn_lua_view *view) {
    qn_world *world = view->loop->it.world;
    qn_component component = view->layout->info->component;
    size_t size = view->layout->size;
    if (view->kind == QN_LUA_ITEM_COMPONENT) {
        qn_get_mut_once_(world, view->entity, component, size);
    } else if (view->kind == QN_LUA_ITEM_RESOURCE) {
        qn_get_resource_mut_id(world, component, size);
    } else {
        qn_get_link_mut_id(world, view->entity, component, qn_lua_link_target(view), size);
    }
}

// The same, but writes in a row through one view share a mark while nothing reads the changes.
// Every call and every new row forgets the view, so no other view comes to have its address.
QN_INLINE void qn_lua_mark_changed_once(const qn_lua_view *view) {
    qn_lua_runtime *runtime = view->loop->wrapper->runtime;
    if (runtime->marked_view != view ||
        qn_may_be_watched_(view->loop->it.world, view->layout->info->component,
                           view->layout->size)) {
        qn_lua_mark_changed(view);
        runtime->marked_view = view;
    }
}

#endif
