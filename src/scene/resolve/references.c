#include "scene/resolve/references.h"
#include "scene/resolve/renames.h"

#include <stdio.h>

// Finding the key nearest to an unknown one takes a pass over all keys. Once a load has compared so
// many pairs of letters in such passes, it begins no further one.
#define MAX_SUGGESTION_WORK (UINT64_C(1) << 25)

// Who has the better claim to a bare key.
typedef enum key_priority {
    PRIORITY_FORMER, // a nested file's `was`
    PRIORITY_NESTED,
    PRIORITY_OWN, // the scope's own file lists it
} key_priority;

// The entities that have the best claim to one key.
typedef struct key_owners {
    const qn_layer *first;
    const qn_layer *second;
    key_priority priority;
} key_owners;

static uint32_t binding_target(qn_resolver *resolver, const qn_doc_node *node) {
    qn_load *load = resolver->load;
    qn_description *description = resolver->description;
    void **slot = qn_dictionary_put(load, &resolver->bindings, node->as.text);
    if (slot == NULL) {
        return QN_NO_INDEX;
    }
    if (*slot == NULL) {
        uint32_t *target = QN_SCRATCH(load, uint32_t, 1);
        const char *name =
            qn_load_copy_text(load, &description->pool.memory, node->as.text + 1, node->count - 1);
        const qn_described_binding binding = {name, {load->name, node->place}};
        if (target == NULL || name == NULL ||
            !qn_load_push(load, &description->bindings, binding)) {
            return QN_NO_INDEX;
        }
        *target = description->keys.entries.count + description->bindings.count - 1;
        *slot = target;
    }
    return *(const uint32_t *)*slot;
}

static void add_owner(qn_resolver *resolver, qn_file_scope *scope, const char *key,
                      key_owners offer) {
    void **slot = qn_dictionary_put(resolver->load, &scope->bare, key);
    if (slot == NULL) {
        return;
    }
    key_owners *known = *slot;
    if (known == NULL) {
        known = QN_SCRATCH(resolver->load, key_owners, 1);
        if (known != NULL) {
            *known = offer;
        }
        *slot = known;
    } else if (offer.priority > known->priority) {
        *known = offer;
    } else if (offer.priority == known->priority && offer.first->entity != known->first->entity) {
        known->second = offer.first;
    }
}

// The last key of a path, or null on failure.
static const char *last_key(qn_load *load, const char *path) {
    const char *key = qn_keys_take_step(load, &path);
    while (key != NULL && path != NULL) {
        key = qn_keys_take_step(load, &path);
    }
    return key;
}

static void list_keys(qn_resolver *resolver, qn_file_scope *scope) {
    for (uint32_t i = scope->layers.first; i < scope->layers.end; i++) {
        const qn_layer *layer = qn_layer_at(resolver, i);
        const bool own = layer->scope == scope;
        add_owner(resolver, scope, layer->key->as.text,
                  (key_owners){layer, NULL, own ? PRIORITY_OWN : PRIORITY_NESTED});
        const char *was = own ? NULL : qn_layer_was(layer);
        const char *former = was != NULL ? last_key(resolver->load, was) : NULL;
        if (former != NULL) {
            add_owner(resolver, scope, former, (key_owners){layer, NULL, PRIORITY_FORMER});
        }
    }
}

// Those that a reference may mean as a bare key. Null if it is a longer path, or none has that key.
static const key_owners *find_bare(qn_resolver *resolver, const char *reference) {
    qn_file_scope *scope = resolver->scope;
    const char *key = qn_keys_take_step(resolver->load, &reference);
    if (key == NULL || reference != NULL) {
        return NULL;
    }
    if (scope->bare.entries.count == 0) {
        list_keys(resolver, scope);
    }
    return qn_dictionary_get(&scope->bare, key);
}

// Offers the children of `parent`, or every key in the scope if the reference is a bare key.
static void offer_keys(qn_resolver *resolver, qn_suggestion *key, bool bare, uint32_t parent) {
    if (resolver->suggestion_work > MAX_SUGGESTION_WORK) {
        return;
    }
    const qn_range layers = resolver->scope->layers;
    resolver->suggestion_work += layers.end - layers.first;
    for (uint32_t i = layers.first; i < layers.end; i++) {
        const qn_layer *layer = qn_layer_at(resolver, i);
        if (bare || qn_keys_at(&resolver->description->keys, layer->entity)->parent == parent) {
            qn_suggestion_offer(key, layer->key->as.text);
            resolver->suggestion_work += (uint64_t)key->length * layer->key->count;
        }
    }
}

// Suggests the same path with the missing key mended.
static void fail_missing(qn_resolver *resolver, const qn_doc_node *node, qn_key_match match) {
    const char *path = node->as.text;
    qn_suggestion key = {.wanted = match.rest, .length = strcspn(match.rest, "/")};
    offer_keys(resolver, &key, key.length == node->count, match.parent);
    char mended[256];
    qn_suggestion whole = {.wanted = path, .length = node->count};
    if (key.nearest != NULL) {
        (void)snprintf(mended, sizeof mended, "%.*s%s%s", (int)(match.rest - path), path,
                       key.nearest, match.rest + key.length);
        whole.nearest = mended;
    }
    qn_load_fail_unknown(resolver->load, node->place, "entity", &whole);
}

static uint32_t find_target(qn_resolver *resolver, const qn_doc_node *node) {
    if (node->as.text[0] == '@') {
        return binding_target(resolver, node);
    }
    const qn_keys *keys = &resolver->description->keys;
    qn_file_scope *scope = resolver->scope;
    // A path from the file's top comes first, then a key that only one entity has, then a former
    // path.
    qn_key_match match = qn_keys_follow(keys, scope->mount, node->as.text);
    if (match.index != QN_NO_INDEX) {
        return match.index;
    }
    // After a rename, an override's key is not its entity's, so only the layers can tell.
    const bool any_renames = resolver->steps.entries.count > 0;
    if (!any_renames && scope->mount == QN_NO_INDEX && match.bare != QN_NO_INDEX &&
        qn_keys_at(keys, match.bare)->namesake == QN_NO_INDEX) {
        return match.bare;
    }
    const key_owners *found = find_bare(resolver, node->as.text);
    if (found == NULL && any_renames) {
        uint32_t renamed = qn_renames_follow(resolver, node->as.text);
        if (renamed != QN_NO_INDEX) {
            return renamed;
        }
    }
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

uint32_t qn_resolve_target(qn_resolver *resolver, const qn_doc_node *node) {
    const uint32_t target = find_target(resolver, node);
    if (resolver->hooks.on_reference != NULL && target != QN_NO_INDEX) {
        resolver->hooks.on_reference(resolver->hooks.context, resolver, node, target);
    }
    return target;
}
