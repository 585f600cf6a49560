#include "cli/live/inspect.h"
#include "cli/live/pace.h"

#include <stdio.h>

#define SHORTEST_WAIT 0.001 // seconds

const number_rule inspect_port_rule = {0, UINT16_MAX, 0, true,
                                       "--inspect takes a port from 0 to 65535, not"};

qn_inspector *inspect_open(qn_world *world, const qn_inspector_desc *desc) {
    qn_inspector *inspector = qn_inspector_create(world, desc);
    if (inspector != NULL) {
        (void)fprintf(stderr, "quoin: inspect at %s\n", qn_inspector_url(inspector));
    }
    return inspector;
}

void inspect_until(qn_inspector *inspector, double due) {
    (void)fflush(stdout);
    if (inspector == NULL) {
        return;
    }
    do {
        if (qn_inspector_poll(inspector, due - pace_now()) != QN_OK) {
            return;
        }
    } while (!pace_interrupted() && due - pace_now() > SHORTEST_WAIT);
}
