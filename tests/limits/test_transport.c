#include "trial.h"

#include <quoin/transport.h>

static bool peers(fixture *test, size_t size) {
    qn_server *server = qn_server_create(test->world, NULL);
    const qn_transport_desc desc = {.address = "127.0.0.1:0", .max_peers = (uint32_t)size};
    qn_transport *listener = qn_transport_listen(test->world, server, &desc);
    const bool worked = listener != NULL && qn_transport_receive(listener, 0) == QN_OK;
    qn_transport_destroy(listener);
    qn_server_destroy(server);
    return worked;
}

int main(void) {
    return trials_run(&(limit){"Peers of a transport", 4095, peers, "at most 4095 peers", 8, 0}, 1);
}
