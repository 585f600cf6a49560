#include "tracker.h"

static void track_init(void *value, void *context) {
    tracker *counts = context;
    ((Tracked *)value)->home = value;
    counts->living++;
}

static bool track_copy(void *to, const void *from, void *context) {
    (void)from;
    if (((tracker *)context)->refuse_copies) {
        return false;
    }
    track_init(to, context);
    return true;
}

static void track_free(void *value, void *context) {
    tracker *counts = context;
    Tracked *tracked = value;
    counts->faults += tracked->home != value;
    tracked->home = NULL;
    counts->living--;
}

static void track_move(void *to, void *from, void *context) {
    track_free(from, context);
    track_init(to, context);
    ((tracker *)context)->moves++;
}

qn_hooks tracker_hooks(tracker *counts) {
    return (qn_hooks){track_init, track_copy, track_move, track_free, counts};
}
