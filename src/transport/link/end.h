// What a listener and a client's transport have in common, and all their links share.
#ifndef QUOIN_TRANSPORT_LINK_END_H
#define QUOIN_TRANSPORT_LINK_END_H

#include "sdk/world_memory.h"
#include "transport/link/dtls.h"
#include "transport/link/frame.h"

#define END_MOST_READS 256 // of one link in one receive

typedef struct link_end {
    qn_world *world;
    dtls_context dtls;
    double now; // never goes back
    double timeout;
    qn_lossy_desc lossy;
    bool is_lossy;
    bool has_ended;
    qn_status status; // the first failure of the call at hand
    qn_transport_stats stats;
    link_reason reason; // for the statistics
} link_end;

QN_INLINE void end_note(link_end *end, qn_status status) {
    if (end->status == QN_OK) {
        end->status = status;
    }
}

// Of the failure that was just reported.
QN_INLINE void end_note_failure(link_end *end) {
    end_note(end, qn_last_failure(end->world));
}

// Sets the reason.
void qn_end_explain(link_end *end, const char *format, ...) QN_PRINTF(2, 3);

#endif
