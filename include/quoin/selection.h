// What a sender has chosen to send, and what of that has changed. Diffs are built on this.
// Link with quoin-state.
#ifndef QUOIN_SELECTION_H
#define QUOIN_SELECTION_H

#include "monitor.h"
#include "wire.h"

QN_BEGIN_DECLARATIONS

typedef struct qn_selection qn_selection;

typedef struct qn_selection_desc {
    const char *filter;            // as a monitor's; Disabled entities count like any other
    const char *const *components; // "Health", "ChildOf", "res Time"; ends with null
} qn_selection_desc;

// As for a monitor: use it on the stepping thread, outside observers, and destroy it before or
// after its world. Destroying null is ignored.
QN_API qn_selection *qn_selection_create(qn_world *world, const qn_selection_desc *desc);
QN_API void qn_selection_destroy(qn_selection *selection);

// A poll calls `on_begin`, then the others for one item of the schema after another. They must not
// change the world. Each returns false after a failure that it has reported.
typedef struct qn_selection_visitor {
    // With `afresh`, forget all that was reported before: everything is about to be reported anew,
    // perhaps under another schema. The schema lasts until the next poll.
    bool (*on_begin)(const qn_schema *schema, const qn_turnover *turnover, bool afresh,
                     void *context);

    // An array of values that may have changed, or whose references have. Null `values`: these
    // entities lack the component. A resource has the null entity. An entity may come twice. The
    // arrays may be shallow copies, which last only for the call.
    bool (*on_values)(size_t item, const qn_entity *entities, const void *values, size_t count,
                      void *context);

    // First the links that are gone, with null `data`, among them some that were never selected.
    // Then the new ones, each once, each last at both its ends unless `on_list` follows.
    bool (*on_link)(size_t item, qn_entity source, qn_entity target, const void *data,
                    void *context);

    // After those: the order of an entity's sources may differ, or the order or data of its
    // targets.
    bool (*on_list)(size_t item, qn_entity entity, bool of_sources, void *context);
    void *context;
} qn_selection_visitor;

// Reports what has changed since the last poll. It begins afresh the first time, when asked to,
// after a migration of anything listed, after a poll that failed, and after a pause so long that
// one of its logs has fallen behind.
QN_API qn_status qn_selection_poll(qn_selection *selection, bool afresh,
                                   const qn_selection_visitor *visitor);

// An entity's id as of the last poll, which is its qn_monitor_stay: zero unless it is selected.
QN_API uint64_t qn_selection_id(const qn_selection *selection, qn_entity entity);

// The same, for qn_image_capture.
QN_API qn_translator qn_selection_translator(qn_selection *selection);

QN_END_DECLARATIONS

#endif
