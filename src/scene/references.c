// Finding what a reference in a file means.
#include "resolver.h"

#include <stdio.h>

// The entities that have one key, among those that a scope's own file lists if there are any.
typedef struct namesakes {
    const qn_layer *first;
    const qn_layer *second;
} namesakes;

static uint32_t binding_target(qn_resolver *resolver, const qn_node *node) {
    qn_load *load = resolver->load;
    qn_description *description = resolver->description;
    void **slot = qn_dictionary_put(load, &resolver->bindings, node->as.text);
    if (slot == NULL) {
        return QN_NO_INDEX;
    }
    if (*slot == NULL) {
        uint32_t *target = QN_SCRATCH(load, uint32_t, 1);
        const char *name =
            qn_region_text(load, &description->keeper.memory, node->as.text + 1, node->count - 1);
        qn_described_binding *binding =
            target && name ? QN_APPEND(load, &description->bindings, qn_described_binding) : NULL;
        if (binding == NULL) {
            return QN_NO_INDEX;
        }
        *binding = (qn_described_binding){name, {load->name, node->place}};
        *target = description->keys.entries.count + description->bindings.count - 1;
        *slot = target;
    }
    return *(const uint32_t *)*slot;
}

static void list_keys(qn_resolver *resolver, qn_scope *scope) {
    for (uint32_t i = scope->layers.first; i < scope->layers.end; i++) {
        const qn_layer *layer = qn_layer_at(resolver, i);
        void **slot = qn_dictionary_put(resolver->load, &scope->bare, layer->key->as.text);
        if (slot == NULL) {
            return;
        }
        namesakes *known = *slot;
        if (known == NULL) {
            known = QN_SCRATCH(resolver->load, namesakes, 1);
            if (known == NULL) {
                return;
            }
            *known = (namesakes){layer, NULL};
            *slot = known;
        } else if (layer->scope == scope && known->first->scope != scope) {
            *known = (namesakes){layer, NULL};
        } else if ((layer->scope == scope || known->first->scope != scope) &&
                   layer->entity != known->first->entity) {
            known->second = layer;
        }
    }
}

// Suggests the same path with the missing key mended.
static void fail_missing(qn_resolver *resolver, const qn_node *node, qn_key_match match) {
    const char *path = node->as.text;
    qn_suggestion key = {.wanted = match.rest, .length = strcspn(match.rest, "/")};
    bool bare = key.length == node->count;
    for (uint32_t i = resolver->scope->layers.first; i < resolver->scope->layers.end; i++) {
        const qn_layer *layer = qn_layer_at(resolver, i);
        if (bare ||
            qn_keys_at(&resolver->description->keys, layer->entity)->parent == match.parent) {
            qn_suggestion_offer(&key, layer->key->as.text);
        }
    }
    char mended[256];
    qn_suggestion whole = {.wanted = path, .length = node->count};
    if (key.nearest != NULL) {
        (void)snprintf(mended, sizeof mended, "%.*s%s%s", (int)(match.rest - path), path,
                       key.nearest, match.rest + key.length);
        whole.nearest = mended;
    }
    qn_load_fail_unknown(resolver->load, node->place, "entity", &whole);
}

uint32_t qn_resolve_target(qn_resolver *resolver, const qn_node *node) {
    if (node->as.text[0] == '@') {
        return binding_target(resolver, node);
    }
    const qn_keys *keys = &resolver->description->keys;
    qn_scope *scope = resolver->scope;
    qn_key_match match = qn_keys_follow(keys, scope->mount, node->as.text);
    const qn_key *bare = match.bare != QN_NO_INDEX ? qn_keys_at(keys, match.bare) : NULL;
    if (match.index != QN_NO_INDEX ||
        (bare != NULL && bare->namesake == QN_NO_INDEX && scope->mount == QN_NO_INDEX)) {
        return bare != NULL ? match.bare : match.index;
    }
    if (bare != NULL && scope->bare.count == 0) {
        list_keys(resolver, scope);
    }
    const namesakes *found =
        bare != NULL ? qn_dictionary_get(&scope->bare, qn_keys_text(keys, bare->key)) : NULL;
    if (found == NULL) {
        fail_missing(resolver, node, match);
    } else if (found->second == NULL) {
        return found->first->entity;
    } else if (found->first->scope == scope && found->first->key->place.line > 0) {
        qn_load_fail(resolver->load, node->place, QN_ERROR_CONFLICT,
                     "'%.100s' is ambiguous: the entities on lines %u and %u have that key; write "
                     "its path from the top",
                     node->as.text, (unsigned)found->first->key->place.line,
                     (unsigned)found->second->key->place.line);
    } else {
        qn_load_fail(
            resolver->load, node->place, QN_ERROR_CONFLICT,
            "'%.100s' is ambiguous: several entities have that key; write its path from the top",
            node->as.text);
    }
    return QN_NO_INDEX;
}
