#include "scene/write/plan/uses.h"
#include "scene/write/draft/places.h"

static uint32_t index_of_layer(const qn_write_back *w, uint32_t layer) {
    return w->read.entities[qn_layer_at(w->resolver, layer)->entity];
}

static bool is_mount_dropped(qn_write_back *w, const qn_file_scope *scope) {
    return qn_entity_at(w, qn_scope_mount(w, scope))->dropped;
}

// A nested file's layers follow the one that has its `from`.
static uint32_t layer_with_from(const qn_file_scope *scope) {
    assert(scope->mount != QN_NO_INDEX);
    return scope->layers.first - 1;
}

static bool can_lose_from(qn_write_back *w, const qn_file_scope *scope) {
    if (scope->mount == QN_NO_INDEX || scope->layers.first == scope->layers.end) {
        return false;
    }
    for (uint32_t i = scope->layers.first; i < scope->layers.end; i++) {
        if (!qn_entity_at(w, index_of_layer(w, i))->dropped) {
            return false;
        }
    }
    qn_file_scope *outer = qn_layer_at(w->resolver, layer_with_from(scope))->scope;
    return qn_editable_scope(w, outer) == outer;
}

bool qn_use_ends(qn_write_back *w, const qn_file_scope *scope) {
    return is_mount_dropped(w, scope) || can_lose_from(w, scope);
}

void qn_find_ended_uses(qn_write_back *w) {
    for (uint32_t i = 0; i < w->resolver->scopes.count; i++) {
        const qn_file_scope *scope = w->resolver->scopes.items[i];
        if (!qn_use_ends(w, scope)) {
            continue;
        }
        w->ends_uses = true;
        for (uint32_t layer = scope->layers.first; layer < scope->layers.end; layer++) {
            const uint32_t index = index_of_layer(w, layer);
            qn_entity_at(w, index)->leaves_with_file |= qn_home_scope(w, index) == scope;
        }
    }
}

void qn_remove_ended_uses(qn_write_back *w) {
    for (uint32_t i = 0; i < w->resolver->scopes.count; i++) {
        const qn_file_scope *scope = w->resolver->scopes.items[i];
        if (is_mount_dropped(w, scope) || !can_lose_from(w, scope)) {
            continue;
        }
        const uint32_t layer = layer_with_from(scope);
        qn_draft_file *file = qn_file_of(w, qn_layer_at(w->resolver, layer)->scope);
        qn_draft_remove_key(file, qn_open_body(w, file, qn_entry_of_layer(w, layer)), "from");
    }
}
