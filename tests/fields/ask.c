#include "ask.h"

#include "inspect/calls/routes.h"

#include <string.h>

bool ask_inspector(qn_world *world, qn_inspector *inspector, const char *call, const char *body,
                   const char *part) {
    qn_reply reply = {.world = world};
    bool holds = qn_call_answer(inspector, call, body, strlen(body), &reply) == QN_OK &&
                 strstr(reply.text.buffer, part) != NULL;
    qn_reply_free(&reply);
    return holds;
}
