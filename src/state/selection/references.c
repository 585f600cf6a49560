#include "state/selection/references.h"

typedef struct noting {
    qn_referrers *referrers;
    qn_referrer referrer;
    bool noted;
} noting;

// NOLINTNEXTLINE(readability-non-const-parameter)
static void note_reference(qn_entity *reference, void *context) {
    noting *n = context;
    if (n->noted && *reference != 0) {
        n->noted = qn_referrers_note(n->referrers, n->referrer, *reference);
    }
}

bool qn_selection_note_references(qn_selection *selection, qn_referrer referrer,
                                  const void *value) {
    noting n = {selection->waiting.referrers, referrer, true};
    qn_value_visit_entities(selection->schema->parts[referrer.part].wire.type, (void *)value,
                            note_reference, &n);
    return n.noted;
}
