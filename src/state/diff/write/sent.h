// The inside of a writer, which keeps what its readers have.
#ifndef QUOIN_STATE_DIFF_WRITE_SENT_H
#define QUOIN_STATE_DIFF_WRITE_SENT_H

#include "state/diff/format.h"
#include "state/diff/images.h"
#include "state/wire/id_map.h"

typedef struct qn_sent_link {
    uint64_t source; // their ids; in a free one, the number of the next
    uint64_t target;
    uint64_t ranks[2]; // by whether the list is one of sources
} qn_sent_link;

typedef struct qn_sent_item {
    qn_images images; // by slot; of a relation, by the link's number
    size_t words;     // if a value begins with its image, as up to eight exact fields of four bytes
    QN_VECTOR(qn_sent_link) links; // numbered from one
    qn_id_map by_ends;             // from the slots of a link to its number
    uint32_t free_link;
} qn_sent_item;

// Where the section that is being written stands.
typedef struct qn_section {
    size_t item;  // SIZE_MAX before the first
    int64_t slot; // the last one named
    size_t run;   // where the count of an open run lies in the output, or zero
    unsigned form;
} qn_section;

struct qn_diff_writer {
    qn_world *world;
    qn_selection *selection;
    const qn_schema *schema;
    QN_VECTOR(qn_sent_item) items; // as in the schema
    qn_buffer out;
    qn_buffer image;
    qn_buffer delta;            // of the value at hand
    QN_VECTOR(qn_entity) moved; // in the list of links at hand
    qn_section section;
    uint64_t rank; // of the link that was last put last in a list
    uint32_t sequence;
    uint32_t checksum; // of the last diff
    bool restart;      // is due
    bool starts;       // the next diff does
    bool has_written;
    bool has_turnover;
};

QN_INLINE qn_sent_item *qn_sent_item_of(const qn_diff_writer *writer, size_t item) {
    return &writer->items.items[item];
}

#endif
