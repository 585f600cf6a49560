// The inside of a writer, which keeps what its readers have.
#ifndef QUOIN_STATE_DIFF_WRITE_SENT_H
#define QUOIN_STATE_DIFF_WRITE_SENT_H

#include "state/diff/format.h"
#include "state/diff/images.h"
#include "state/wire/buffer.h"

typedef struct qn_sent_part {
    qn_images images; // by slot; of a relation, by the link's number
    size_t words;     // if a value begins with its image, as up to eight exact fields of four bytes
    qn_buffer links;
    qn_id_map by_ends; // from the slots of a link to its number
    uint32_t free_link;
} qn_sent_part;

// Where the section that is being written stands.
typedef struct qn_section {
    size_t part;  // SIZE_MAX before the first
    int64_t slot; // the last one named
    size_t run;   // where the count of an open run lies in the output, or zero
    unsigned form;
} qn_section;

struct qn_diff_writer {
    qn_world *world;
    qn_selection *selection;
    const qn_schema *schema;
    qn_buffer parts; // qn_sent_part
    qn_buffer out;
    qn_buffer image;
    qn_buffer scratch;
    qn_section section;
    uint64_t rank; // of the link that was last put last in a list
    uint32_t sequence;
    uint32_t checksum; // of the last diff
    bool restart;      // is due
    bool starts;       // the next diff does
    bool has_written;
    bool has_turnover;
};

QN_INLINE qn_sent_part *qn_sent_part_of(const qn_diff_writer *writer, size_t part) {
    return &QN_ITEMS_OF(&writer->parts, qn_sent_part)[part];
}

#endif
