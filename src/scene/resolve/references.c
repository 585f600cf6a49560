// Finding what a reference in a file means.
#include "scene/resolve/renames.h"
#include "sdk/text.h"

#include <stdio.h>

// Who has the better claim to a bare key.
typedef enum claim {
    CLAIM_FORMER, // a nested file's `was`
    CLAIM_NESTED,
    CLAIM_OWN, // the scope's own file lists it
} claim;

// The entities that have the best claim to one key.
typedef struct namesakes {
    const qn_layer *first;
    const qn_layer *second;
    claim claim;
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

static void add_claim(qn_resolver *resolver, qn_scope *scope, const char *key, namesakes offer) {
    void **slot = qn_dictionary_put(resolver->load, &scope->bare, key);
    if (slot == NULL) {
        return;
    }
    namesakes *known = *slot;
    if (known == NULL) {
        known = QN_SCRATCH(resolver->load, namesakes, 1);
        if (known != NULL) {
            *known = offer;
        }
        *slot = known;
    } else if (offer.claim > known->claim) {
        *known = offer;
    } else if (offer.claim == known->claim && offer.first->entity != known->first->entity) {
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

static void list_keys(qn_resolver *resolver, qn_scope *scope) {
    for (uint32_t i = scope->layers.first; i < scope->layers.end; i++) {
        const qn_layer *layer = qn_layer_at(resolver, i);
        const bool own = layer->scope == scope;
        add_claim(resolver, scope, layer->key->as.text,
                  (namesakes){layer, NULL, own ? CLAIM_OWN : CLAIM_NESTED});
        const char *was = own ? NULL : qn_layer_was(layer);
        const char *former = was != NULL ? last_key(resolver->load, was) : NULL;
        if (former != NULL) {
            add_claim(resolver, scope, former, (namesakes){layer, NULL, CLAIM_FORMER});
        }
    }
}

// Those that a reference may mean as a bare key. Null if it is a longer path, or none has that key.
static const namesakes *find_bare(qn_resolver *resolver, const char *reference) {
    qn_scope *scope = resolver->scope;
    const char *key = qn_keys_take_step(resolver->load, &reference);
    if (key == NULL || reference != NULL) {
        return NULL;
    }
    if (scope->bare.count == 0) {
        list_keys(resolver, scope);
    }
    return qn_dictionary_get(&scope->bare, key);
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
    if (match.index != QN_NO_INDEX) {
        return match.index;
    }
    // After a rename, an override's key is not its entity's, so only the layers can tell.
    const bool any_renames = resolver->steps.count > 0;
    if (!any_renames && scope->mount == QN_NO_INDEX && match.bare != QN_NO_INDEX &&
        qn_keys_at(keys, match.bare)->namesake == QN_NO_INDEX) {
        return match.bare;
    }
    const namesakes *found = find_bare(resolver, node->as.text);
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
