#include "net/codec/shown.h"

typedef struct net_foreign_value {
    struct net_foreign_value *next;
    const qn_component_info *info;
    size_t size;
    void *value;
} net_foreign_value;

const void *qn_net_show(net_shown *shown, net_inflater with, const net_item *item,
                        const uint64_t *cells) {
    with.arena = &shown->arena;
    const qn_type *type = item->info->type;
    if (type->foreign == NULL) {
        return qn_net_inflate(&with, item->plan, cells, NULL);
    }
    net_foreign_value *made =
        qn_memory_take(with.world, with.arena, sizeof *made, _Alignof(net_foreign_value));
    void *value =
        made == NULL ? NULL : qn_memory_take(with.world, with.arena, type->size, type->align);
    if (value == NULL || qn_value_init(with.world, type, value) != QN_OK) {
        return NULL;
    }
    *made = (net_foreign_value){shown->foreign, item->info, type->size, value};
    shown->foreign = made;
    return qn_net_inflate_over(&with, item->plan, cells, value) ? value : NULL;
}

// A value ends under its component's newest functions, as the old ones may have gone with their
// library. After a migration there are none that know it.
static void end_values(const qn_world *world, net_shown *shown) {
    for (const net_foreign_value *made = shown->foreign; made != NULL; made = made->next) {
        const qn_type *type = made->info->type;
        if (type->foreign != NULL && type->size == made->size) {
            qn_value_free(world, type, made->value);
        }
    }
    shown->foreign = NULL;
}

void qn_net_shown_reset(const qn_world *world, net_shown *shown) {
    end_values(world, shown);
    qn_net_arena_reset(world, &shown->arena);
}

void qn_net_shown_free(const qn_world *world, net_shown *shown) {
    end_values(world, shown);
    qn_arena_free(qn_world_heap(world), &shown->arena);
}
