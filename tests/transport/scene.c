#include "scene.h"

#include <stdio.h>
#include <stdlib.h>

int scene_set_up(void **state) {
    scene *s = *state = calloc(1, sizeof(scene));
    assert_non_null(s);
    fixture_open(&s->home, NULL);
    QN_REGISTER(s->home.world, Count);
    s->server = qn_server_create(s->home.world,
                                 &(qn_server_desc){.messages = (const char *[]){"Count", NULL}});
    assert_ok(qn_key_make(s->home.world, &s->key));
    return 0;
}

int scene_tear_down(void **state) {
    scene *s = *state;
    for (end *each = s->ends; each < s->ends + s->end_count; each++) {
        qn_transport_destroy(each->transport);
        qn_client_destroy(each->client);
        fixture_close(&each->test);
    }
    qn_transport_destroy(s->listener);
    relay_destroy(s->relay);
    qn_server_destroy(s->server);
    fixture_close(&s->home);
    free(s);
    return 0;
}

void listen_with(scene *s, qn_transport_desc desc) {
    if (desc.address == NULL) {
        desc.address = s->address[0] != 0 ? s->address : "0";
    }
    s->listener = qn_transport_listen(s->home.world, s->server, &desc);
    assert_non_null(s->listener);
    (void)snprintf(s->address, sizeof s->address, "127.0.0.1:%u", qn_transport_port(s->listener));
}

void listen_with_key(scene *s) {
    listen_with(s, (qn_transport_desc){.key = s->key.text});
}

relay *add_relay(scene *s) {
    s->relay = relay_create(qn_transport_port(s->listener));
    (void)snprintf(s->address, sizeof s->address, "%u", s->relay->front.port);
    return s->relay;
}

qn_secret token_for(const scene *s, const char *user) {
    qn_secret token;
    qn_token_desc desc = {.key = s->key.text, .user = user, .seconds = 3600};
    assert_ok(qn_token_make(s->home.world, &desc, &token));
    return token;
}

end *connect_with(scene *s, qn_transport_desc desc) {
    assert_in_range(s->end_count, 0, COUNT_OF(s->ends) - 1);
    end *added = &s->ends[s->end_count++];
    fixture_open(&added->test, NULL);
    QN_REGISTER(added->test.world, Count);
    added->client = qn_client_create(added->test.world, NULL);
    desc.address = s->address;
    added->transport = qn_transport_connect(added->test.world, added->client, &desc);
    assert_non_null(added->transport);
    return added;
}

end *connect_as(scene *s, const char *user) {
    qn_secret token = token_for(s, user);
    return connect_with(s, (qn_transport_desc){.token = token.text});
}

void disconnect(end *leaver) {
    qn_transport_destroy(leaver->transport);
    leaver->transport = NULL;
}

void step(scene *s) {
    s->now += 1.0 / 60;
    if (s->listener != NULL) {
        assert_ok(qn_transport_receive(s->listener, s->now));
        while (qn_transport_next(s->listener, &s->event)) {
            ++*(s->event.joined ? &s->joins : &s->leaves);
            (void)snprintf(s->reason, sizeof s->reason, "%s", s->event.reason);
            (void)snprintf(s->user, sizeof s->user, "%s", s->event.user);
        }
        assert_ok(qn_server_capture(s->server));
        assert_ok(qn_transport_send(s->listener, s->now));
    }
    relay_carry(s->relay);
    for (end *each = s->ends; each < s->ends + s->end_count; each++) {
        if (each->transport != NULL) {
            assert_ok(qn_transport_receive(each->transport, s->now));
            assert_ok(qn_transport_send(each->transport, s->now));
        }
    }
    relay_carry(s->relay);
}

void run_for(scene *s, double seconds) {
    for (double until = s->now + seconds; s->now < until;) {
        step(s);
    }
}

int count_at(const end *at, qn_entity remote) {
    qn_entity copy = qn_client_entity(at->client, remote);
    return copy != 0 ? qn_get(at->test.world, copy, Count)->n : -1;
}

bool has_joined(const end *at) {
    return qn_client_get_stats(at->client).state == QN_NET_JOINED;
}

bool has_ended(const end *at) {
    return stats_of(at).state == QN_TRANSPORT_ENDED;
}

qn_transport_stats stats_of(const end *at) {
    return qn_transport_get_stats(at->transport);
}
