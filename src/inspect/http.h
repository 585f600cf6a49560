// The web server, and the guards that a request must pass.
#ifndef QUOIN_INSPECT_HTTP_H
#define QUOIN_INSPECT_HTTP_H

#include "inspect/core/inspector.h"

// A port of zero becomes the one that was taken.
bool qn_http_start(qn_inspector *inspector, uint16_t *port);
void qn_http_stop(qn_inspector *inspector);
void qn_http_run(qn_inspector *inspector, double wait);

#endif
