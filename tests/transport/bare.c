#include "bare.h"

secure_link *bare_add_link(bare *b, const scene *s, uint8_t last_byte) {
    udp_socket socket;
    udp_address own = loopback(last_byte, 0);
    assert_int_equal(qn_udp_listen(&socket, &own), 0);
    secure_link *link = qn_udp_link_create(&b->end, socket);
    assert_non_null(link);
    link->route.remote = loopback(1, qn_transport_port(s->listener));
    assert_int_equal(qn_udp_link_shake(link, (qn_bytes){0}, &(bool){false}), DTLS_WAITING);
    return link;
}

void bare_end_link(secure_link *link) {
    qn_udp_close(&link->socket);
    qn_udp_link_destroy(link);
}

void bare_open(bare *b, const scene *s, uint8_t last_byte) {
    *b = (bare){0};
    fixture_open(&b->test, NULL);
    b->end.world = b->test.world;
    assert_true(qn_dtls_open_context(b->test.world, &b->end.dtls));
    b->link = bare_add_link(b, s, last_byte);
}

void bare_close(bare *b) {
    bare_end_link(b->link);
    qn_dtls_close_context(&b->end.dtls);
    fixture_close(&b->test);
}

static qn_bytes await_datagram(const bare *b, scene *s, udp_datagram *arrival) {
    udp_route from;
    RUN_UNTIL(s, qn_udp_receive(&b->link->socket, arrival, &from) == UDP_RECEIVED)
    return (qn_bytes){arrival->bytes, arrival->length};
}

void bare_shake(bare *b, scene *s) {
    while (!b->link->is_secure) {
        udp_datagram arrival;
        qn_udp_link_send_flight(b->link);
        qn_bytes answer = await_datagram(b, s, &arrival);
        assert_int_not_equal(qn_udp_link_shake(b->link, answer, &(bool){false}), DTLS_FAILED);
    }
}

link_frame bare_greet(bare *b, scene *s, uint8_t version, uint8_t client) {
    static udp_datagram plain;
    link_frame frame = {
        .kind = FRAME_GREETING, .version = version, .client = {{client}}, .attempt = 1};
    qn_udp_link_send(b->link, &frame);
    udp_datagram arrival;
    assert_true(qn_udp_link_read(b->link, await_datagram(b, s, &arrival), &plain, &frame));
    return frame;
}
