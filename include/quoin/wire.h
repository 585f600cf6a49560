// Values as they are sent, for diffs and for any other protocol. Link with quoin-state.
// docs/internals/diff-format.md gives the bytes.
//
// A schema lists what is sent, each component, relation or resource as one item. An image is one
// value as the receiver will have it: its replicated fields, quantised, with ids for references.
// Two values need no update between them exactly when their images are the same bytes. Both ends
// keep images, and what travels is their difference.
#ifndef QUOIN_WIRE_H
#define QUOIN_WIRE_H

#include "component.h"
#include "encode.h"

QN_BEGIN_DECLARATIONS

// The most items of a schema.
#define QN_MAX_SCHEMA_PARTS 4096

// Bytes that grow in a world's memory: `qn_buffer out = {.world = world};`. Once it has failed to
// grow, which is reported, it takes no more until it is freed.
typedef struct qn_buffer {
    const qn_world *world;
    uint8_t *data;
    size_t length;
    size_t capacity;
    bool failed;
} qn_buffer;

QN_API bool qn_buffer_reserve(qn_buffer *buffer, size_t more);
QN_API void qn_buffer_free(qn_buffer *buffer); // leaves it empty, and fit for use

// How a value, or a field or element within one, is sent.
//
// An image is the images of those in turn, little-endian and unaligned. A bool, number or enum has
// its own size, a reference eight bytes, a string ends in a zero byte, and a list begins with its
// count in four bytes.
typedef struct qn_wire {
    const qn_type *type;         // this world's
    size_t offset;               // of a field, in this world's struct
    double step;                 // of a float, which takes that of the nearest field around it
    size_t size;                 // of its image, unless that `varies`
    bool varies;                 // it has a string or a list
    bool refers;                 // it has a reference
    size_t count;                // of a struct's replicated fields, or of an array's elements
    const struct qn_wire *parts; // those fields in the sender's order, or the one element
} qn_wire;

// An item of a schema.
typedef struct qn_schema_part {
    const qn_component_info *info;
    bool resource;
    qn_wire wire;
} qn_schema_part;

// It may be used only while qn_component_revision equals `revision`; then make it again. Images
// stay valid from one schema to another with the same `encoded` bytes.
typedef struct qn_schema {
    const qn_schema_part *parts; // its items
    size_t count;
    qn_bytes encoded;
    uint64_t revision;
} qn_schema;

// Each name is a component's, a relation's, or "res Name". It refuses a transient component, a
// type whose fields are not listed, and a name given twice.
QN_API const qn_schema *qn_schema_create(qn_world *world, const char *const *names, size_t count);

// Reads a sender's `encoded`, and checks it against this world by names and field types.
QN_API const qn_schema *qn_schema_decode(qn_world *world, qn_bytes *bytes);
QN_API void qn_schema_destroy(const qn_world *world, const qn_schema *schema);

// Makes the world suit one or more encoded schemas, wholly or not at all. It registers the types
// that the world lacks, and migrates those that only schemas and scenes have described; their
// outermost unsent fields are left out. All such types may take 16 MiB between them.
QN_API qn_status qn_schema_learn(qn_world *world, qn_bytes schemas);

// Turns a handle into an id, or an id into a handle. It is not asked about null.
typedef struct qn_translator {
    uint64_t (*translate)(uint64_t reference, void *context);
    void *context;
} qn_translator;

// Appends a value's image.
QN_API void qn_image_capture(const qn_wire *wire, const void *value, qn_translator to_id,
                             qn_buffer *image);

QN_API size_t qn_image_length(const qn_wire *wire, const uint8_t *image);

// Writes an image into an initialised value: all of it, or what differs from the image `before`.
// After a failure some fields may be new, and the value can still be freed.
QN_API qn_status qn_image_load(const qn_world *world, const qn_wire *wire, void *value,
                               const uint8_t *before, const uint8_t *image,
                               qn_translator to_handle);

// Appends the difference from `before`, or the whole image if that is null. The difference of a
// struct with any replicated field begins with a mask byte.
QN_API void qn_image_write(const qn_wire *wire, const uint8_t *before, const uint8_t *image,
                           qn_buffer *out);

// Reads that, checking everything, and appends the image. `before` must not lie in `image`. `mask`
// is null, or that first byte if a protocol has sent it some other way.
QN_API qn_status qn_image_read(const qn_wire *wire, const uint8_t *before, const uint8_t *mask,
                               qn_bytes *bytes, qn_buffer *image);

QN_END_DECLARATIONS

#endif
