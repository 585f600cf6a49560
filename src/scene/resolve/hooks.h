// How a write-back takes part in the reading of a scene's files.
#ifndef QUOIN_SCENE_RESOLVE_HOOKS_H
#define QUOIN_SCENE_RESOLVE_HOOKS_H

#include "scene/file/source.h"
#include "scene/parse/node.h"

struct qn_resolver;

// Each may be null.
typedef struct qn_resolve_hooks {
    // Puts bytes to borrow into `source` and returns true, if they stand in for that file's.
    bool (*substitute)(void *context, const char *name, qn_source *source);
    // Parses a file in the usual way's place, if there is no cache. It may take the source over.
    bool (*parse)(void *context, const char *name, qn_source *source, qn_doc_node *root);
    // Hears what a reference of the resolver's current scope means.
    void (*on_reference)(void *context, const struct qn_resolver *resolver, const qn_doc_node *node,
                         uint32_t target);
    // Hears first, from the outside in, of each field that such a reference overrides without
    // naming it, as in `Target: chief`.
    void (*on_short_override)(void *context, const char *field);
    // Sees the resolver once it has read the scene without a problem.
    void (*on_resolved)(void *context, struct qn_resolver *resolver);
    void *context;
} qn_resolve_hooks;

#endif
