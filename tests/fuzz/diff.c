// An input is a series of steps. Each is a byte of options, and a diff's body up to SEPARATOR,
// which is given its frame and its place in the stream.
#include "fuzz.h"
#include "state/diff/format.h"
#include "state/ends.h"
#include "state/snapshot/format.h"
#include "state/worlds.h"

#include <stdlib.h>

#define SEPARATOR "DIFF"

enum {
    STARTS = 1 << 0,
    HAS_HEADER = 1 << 1, // only the length and the checksum are put right
    MEDDLES = 1 << 2,    // the receiver first changes an entity of its own accord
    IS_SPARSE = 1 << 3,  // of the first step
    IS_RELAYED = 1 << 4, // likewise: a third world follows the second
};

typedef struct position {
    uint32_t sequence;
    uint32_t checksum;
} position;

static qn_bytes take_framed(qn_bytes *input, uint8_t options, position at) {
    const size_t gap = strlen(SEPARATOR);
    size_t length = 0;
    while (length < input->length &&
           (length + gap > input->length || memcmp(input->data + length, SEPARATOR, gap) != 0)) {
        length++;
    }
    const size_t header = options & HAS_HEADER && length >= QN_DIFF_HEADER ? 0 : QN_DIFF_HEADER;
    const size_t whole = header + length + QN_DIFF_TRAILER;
    uint8_t *bytes = calloc(whole, 1);
    assert_non_null(bytes);
    for (size_t i = 0; i < QN_DIFF_AT_VERSION; i++) {
        bytes[i] = (uint8_t)QN_DIFF_MAGIC[i];
    }
    bytes[QN_DIFF_AT_VERSION] = QN_DIFF_VERSION;
    bytes[QN_DIFF_AT_FLAGS] = options & STARTS;
    qn_store_little(bytes + QN_DIFF_AT_SEQUENCE, at.sequence, 4);
    qn_store_little(bytes + QN_DIFF_AT_PREVIOUS, at.checksum, 4);
    memcpy(bytes + header, input->data, length);
    mirror_seal(bytes, whole);
    free((void *)fuzz_take(input, length + gap).data);
    return (qn_bytes){bytes, whole};
}

static void meddle(qn_world *world, unsigned how) {
    const qn_entity entity = (qn_entity)1 << 32 | how % 4;
    if (qn_alive(world, entity)) {
        assert_ok(how < 3   ? qn_despawn(world, entity)
                  : how < 6 ? qn_remove(world, entity, Spot)
                            : qn_unlink_all(world, entity, ChildOf));
    }
}

static bool apply(fixture *test, qn_diff_reader *reader, qn_bytes diff, position *at) {
    const uint64_t before = hash_of(test->world);
    assert_int_equal(qn_diff_length(diff), diff.length);
    fuzz_begin(test);
    const bool accepted = fuzz_end(test, qn_diff_apply(reader, diff) == QN_OK);
    if (accepted) {
        *at = (position){at->sequence + 1,
                         qn_diff_checksum(diff.data, diff.length - QN_DIFF_TRAILER)};
    } else {
        assert_int_equal(hash_of(test->world), before);
    }
    return accepted;
}

bool fuzz_diff(qn_bytes input) {
    const uint8_t first = input.length > 0 ? input.data[0] : 0;
    ends both;
    fixture *test = &both.from;
    if (first & IS_RELAYED) {
        fixture_open(&both.to, NULL);
        ends_register(both.to.world, false);
    }
    fixture_open(test, NULL);
    ends_register(test->world, first & IS_SPARSE);
    if (first & IS_RELAYED) {
        both.stream = MIRROR(test->world, both.to.world, NULL, "Force", "Spot", "Aim", "Likes",
                             "ChildOf", "res Force");
    }
    qn_diff_reader *reader =
        qn_diff_reader_create(test->world, &(qn_diff_reader_desc){.max_entities = 4096});
    bool accepted = false;
    for (position at = {0}; input.length > 0;) {
        const uint8_t options = fuzz_take_byte(&input);
        const qn_bytes diff = take_framed(&input, options, at);
        if (options & MEDDLES) {
            meddle(test->world, options >> 5);
        }
        accepted |= apply(test, reader, diff, &at);
        free((void *)diff.data);
        if (first & IS_RELAYED) {
            mirror_sync(&both.stream);
        }
    }
    qn_diff_reader_destroy(reader);
    if (first & IS_RELAYED) {
        mirror_close(&both.stream);
        fixture_close(&both.to);
    }
    if (accepted) {
        fuzz_check_sound(test);
    }
    fixture_close(test);
    return accepted;
}
