#include "net/realtime/trailer.h"

#include "net/codec/delta.h"
#include "net/realtime/inputs.h"
#include "net/realtime/timeline.h"

// No honest clock gets this far, and below it no sum of times overflows.
#define MOST_TIME (UINT64_C(1) << 52)

size_t qn_net_request_bound(const net_request *request) {
    return 64 + request->count * net_delta_bound(request->width) + NET_SLACK;
}

static net_section input_at(const uint64_t *cells, uint32_t width, uint32_t index) {
    return (net_section){(uint64_t *)cells + (size_t)index * width, width, 0};
}

static net_section input_before(const uint64_t *cells, uint32_t width, uint32_t index) {
    return index > 0 ? input_at(cells, width, index - 1) : (net_section){0};
}

void qn_net_put_request(net_writer *out, const net_request *request) {
    net_put(out, 1, 1);
    net_put(out, request->wants_step, 1);
    net_put_count(out, request->width);
    if (request->width == 0) {
        net_put_number(out, request->shown);
        return;
    }
    net_put_number(out, request->stamp);
    net_put_number(out, request->newest);
    net_put_count(out, request->count);
    for (uint32_t i = 0; i < request->count; i++) {
        qn_net_put_section(out, request->width, input_before(request->cells, request->width, i),
                           input_at(request->cells, request->width, i));
    }
}

// Padding is zeros, so a trailer begins with a one.
static bool has_trailer(net_reader *in) {
    net_reader ahead = *in;
    if (in->fault != NULL || in->at == in->bytes.length * 8 || qn_net_get(&ahead, 1) == 0) {
        return false;
    }
    *in = ahead;
    return true;
}

static uint64_t get_time(net_reader *in) {
    uint64_t time = qn_net_get_number(in);
    return time < MOST_TIME ? time : qn_net_fault(in, "a time is out of range");
}

bool qn_net_get_request(const qn_world *world, net_reader *in, net_cells *cells,
                        net_request *request) {
    *request = (net_request){.is_present = has_trailer(in)};
    if (!request->is_present) {
        return in->fault == NULL;
    }
    request->wants_step = qn_net_get(in, 1) != 0;
    uint64_t width = qn_net_get_count(in);
    if (width == 0) {
        request->shown = get_time(in);
        return in->fault == NULL;
    }
    request->stamp = get_time(in);
    request->newest = get_time(in);
    uint64_t count = qn_net_get_count(in);
    if (width > NET_MAX_INPUT_CELLS || count > QN_MIN(request->newest, NET_MOST_SENT_INPUTS)) {
        return qn_net_fault(in, "it has too many inputs, or too large ones");
    }
    request->width = (uint32_t)width;
    request->count = (uint32_t)count;
    // Each input is read against the one before, so the cells must not move meanwhile.
    cells->count = 0;
    if (!qn_vector_reserve(world, cells, (size_t)(count + 2) * width + 8)) {
        return false;
    }
    request->cells = cells->items;
    for (uint32_t i = 0; i < request->count; i++) {
        net_section base = input_before(cells->items, request->width, i);
        if (!qn_net_get_section(world, in, request->width, base, request->width, cells)) {
            return false;
        }
        assert(cells->items == request->cells);
    }
    return in->fault == NULL;
}

void qn_net_put_report(net_writer *out, const net_report *report) {
    size_t start = out->bits;
    net_put(out, 1, 1);
    net_put(out, report->step != 0, 1);
    if (report->step != 0) {
        uint64_t bits;
        memcpy(&bits, &report->step, sizeof bits);
        net_put_long(out, bits, 64);
    }
    net_put_count(out, report->whole);
    net_put(out, report->has_sample, 1);
    if (report->has_sample) {
        net_put_number(out, qn_zigzag(report->distance));
        net_put_number(out, report->newest);
    }
    assert(out->bits - start < NET_MOST_REPORT_BITS);
    (void)start;
}

bool qn_net_get_report(net_reader *in, net_report *report) {
    *report = (net_report){.is_present = has_trailer(in)};
    if (!report->is_present) {
        return in->fault == NULL;
    }
    if (qn_net_get(in, 1) != 0) {
        uint64_t bits = qn_net_get(in, 64);
        memcpy(&report->step, &bits, sizeof bits);
        if (!(report->step >= NET_LEAST_STEP && report->step <= NET_MOST_STEP)) {
            return qn_net_fault(in, "its step is out of range");
        }
    }
    uint64_t whole = qn_net_get_count(in);
    report->whole = whole <= UINT16_MAX ? (uint32_t)whole : 0;
    report->has_sample = qn_net_get(in, 1) != 0;
    if (report->has_sample) {
        report->distance = qn_unzigzag(qn_net_get_number(in));
        report->newest = get_time(in);
    }
    return in->fault == NULL;
}

void qn_net_put_start(net_writer *out, net_start start) {
    assert(start.skipped < QN_MAX_DATAGRAM * 8 && start.moving <= NET_MOST_MOVING);
    net_put_count(out, start.moving);
    if (start.moving != 0) {
        net_put_count(out, start.skipped);
    }
}

net_start qn_net_get_start(net_reader *in) {
    uint64_t moving = qn_net_get_count(in);
    uint64_t skipped = moving != 0 ? qn_net_get_count(in) : 0;
    if (moving > NET_MOST_MOVING || skipped >= (uint64_t)QN_MAX_DATAGRAM * 8) {
        qn_net_fault(in, "the start of a move is out of range");
    }
    if (in->fault != NULL) {
        return (net_start){0};
    }
    return (net_start){(uint32_t)skipped, (uint32_t)moving};
}
