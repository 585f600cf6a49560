#include "net/codec/delta.h"

#include "net/codec/stretch.h"

#define GROUP 8
#define MOST_LIST_BYTES ((size_t)64 << 20)

// A group's code, read from the lowest bit.
enum {
    ALIKE = 1,     // 1: one width for all its cells
    EACH = 2,      // 01: a width for each cell that changed
    UNCHANGED = 0, // 00: a run of groups
};

QN_INLINE uint64_t base_at(net_section base, size_t index) {
    return index < base.length ? base.cells[index] : 0;
}

// It takes and gives the writer by value, so that its caller's can stay in registers.
static net_writer put_each(net_writer out, const uint64_t *codes, size_t count) {
    net_put(&out, EACH, 2);
    for (size_t i = 0; i < count; i++) {
        net_put(&out, codes[i] != 0, 1);
        if (codes[i] != 0) {
            unsigned below = net_top_bit(codes[i]);
            net_put_width(&out, below);
            net_put_long(&out, codes[i] ^ UINT64_C(1) << below, below);
        }
    }
    return out;
}

QN_INLINE unsigned cost_of_each(uint64_t code) {
    unsigned below = net_top_bit(code);
    return 1 + (code != 0 ? net_width_cost(below) + below : 0);
}

// `all` has every bit that any code has, and `each` is what they would take one by one.
QN_INLINE void put_group(net_writer *out, const uint64_t *codes, size_t count, uint64_t all,
                         unsigned each) {
    unsigned width = net_top_bit(all) + 1;
    unsigned alike = (unsigned)count * width;
    assert(all != 0 && count <= GROUP);
    if (1 + each < net_width_cost(width) + alike) {
        *out = put_each(*out, codes, count);
    } else if (width < 15 && alike <= 51) {
        // The code, the width and all the cells fit in one write.
        uint64_t word = 0;
        while (count > 0) {
            word = word << width | codes[--count];
        }
        net_put(out, ALIKE | width << 1 | word << 5, alike + 5);
    } else {
        net_put(out, ALIKE, 1);
        net_put_width(out, width);
        for (size_t i = 0; i < count; i++) {
            net_put_long(out, codes[i], width);
        }
    }
}

static void put_cells(net_writer *out, net_section base, const uint64_t *cells, size_t length) {
    size_t unchanged = 0;
    for (size_t first = 0; first < length; first += GROUP) {
        size_t count = QN_MIN(length - first, GROUP);
        uint64_t codes[GROUP];
        uint64_t all = 0;
        unsigned each = 0;
        for (size_t i = 0; i < count; i++) {
            codes[i] = net_zigzag(cells[first + i], base_at(base, first + i));
            all |= codes[i];
            each += cost_of_each(codes[i]);
        }
        if (all == 0) {
            unchanged++;
        }
        // A run of unchanged groups is written when it ends.
        if (unchanged > 0 && (all != 0 || first + count == length)) {
            net_put(out, UNCHANGED, 2);
            net_put_count(out, unchanged - 1);
            unchanged = 0;
        }
        if (all != 0) {
            put_group(out, codes, count, all, each);
        }
    }
}

// The baseline's cells from one of them on.
static net_section section_from(net_section base, uint32_t from) {
    if (from >= base.length) {
        return (net_section){0};
    }
    return (net_section){base.cells + from, base.length - from, base.item};
}

// `last` is the stretch before, and empty at first.
static void put_stretch(net_writer *out, net_section base, const uint64_t *cells, net_stretch last,
                        net_stretch stretch) {
    assert(stretch.length > 0 && stretch.from <= base.length);
    net_put(out, 1, 1);
    net_put_count(out, stretch.length - 1);
    net_put_count(out, net_zigzag(stretch.from, last.from + last.length));
    put_cells(out, section_from(base, stretch.from), cells, stretch.length);
}

static void put_links(net_writer *out, const net_item *item, net_section base,
                      net_section section) {
    net_link_pairing pairing = qn_net_pair_links(item, base, section);
    const uint64_t *cells = section.cells;
    net_stretch last = {0};
    for (net_stretch stretch; qn_net_next_stretch(&pairing, &stretch);) {
        put_stretch(out, base, cells, last, stretch);
        cells += stretch.length;
        last = stretch;
    }
    net_put(out, 0, 1);
}

// A value that grew or shrank takes its tail from the end of the old one, so an insertion is cheap.
void qn_net_put_section(net_writer *out, uint32_t fixed, net_section base, net_section section) {
    if (fixed != NET_VARIES) {
        put_cells(out, base, section.cells, section.length);
        return;
    }
    uint32_t most = base.length == section.length ? 0 : QN_MIN(base.length, section.length);
    uint32_t same = 0;
    while (same < most &&
           base.cells[base.length - 1 - same] == section.cells[section.length - 1 - same]) {
        same++;
    }
    net_stretch head = {0, section.length - same};
    if (head.length > 0) {
        put_stretch(out, base, section.cells, (net_stretch){0}, head);
    }
    if (same > 0) {
        put_stretch(out, base, section.cells + head.length, head,
                    (net_stretch){base.length - same, same});
    }
    net_put(out, 0, 1);
}

static void put_item_cells(net_writer *out, const net_item *item, net_section base,
                           net_section section) {
    if (item->kind == NET_LINKS || item->kind == NET_ORDER) {
        put_links(out, item, base, section);
    } else {
        qn_net_put_section(out, item->cells, base, section);
    }
}

QN_INLINE void put_item(net_writer *out, uint32_t skipped, bool is_present) {
    net_put(out, is_present ? 3 : 1, 2);
    net_put_count(out, skipped);
}

// Goes on after the `count` sections that have been written.
static uint32_t put_sections(net_writer *out, const net_schema *schema, net_pairing pair,
                             net_bit_count *sizes, uint32_t count) {
    while (net_next_pair(&pair)) {
        if (net_same_section(pair.old, pair.new)) {
            continue;
        }
        size_t start = out->bits;
        uint32_t item = pair.new.item;
        put_item(out, count == 0 ? item : item - sizes[count - 1].item - 1, pair.new.cells != NULL);
        if (pair.new.cells != NULL) {
            put_item_cells(out, &schema->items.items[item], pair.old, pair.new);
        }
        sizes[count++] = (net_bit_count){item, (uint32_t)(out->bits - start)};
    }
    net_put(out, 0, 1);
    return count;
}

// Mostly the two versions have the same sections, of one group each, and this loop does it all.
uint32_t qn_net_put_delta(net_writer *out, const net_schema *schema, const net_version *base,
                          const net_version *version, net_bit_count *sizes) {
    net_writer writer = *out;
    uint32_t count = 0;
    size_t at = 0;
    size_t end = base != NULL && base->count == version->count ? version->count : 0;
    for (uint32_t next = 0; at < end && base->cells[at] == version->cells[at];) {
        net_section section = net_section_at(version, at);
        // A section whose length varies counts as long, as NET_VARIES is large.
        if (schema->items.items[section.item].cells > GROUP) {
            break;
        }
        uint64_t codes[GROUP];
        uint64_t all = 0;
        unsigned each = 0;
        for (size_t i = 0; i < section.length; i++) {
            codes[i] = net_zigzag(section.cells[i], base->cells[at + 1 + i]);
            all |= codes[i];
            each += cost_of_each(codes[i]);
        }
        if (all != 0) {
            size_t start = writer.bits;
            put_item(&writer, section.item - next, true);
            put_group(&writer, codes, section.length, all, each);
            sizes[count++] = (net_bit_count){section.item, (uint32_t)(writer.bits - start)};
            next = section.item + 1;
        }
        at += 1 + section.length;
    }
    if (end > 0 && at == end) {
        net_put(&writer, 0, 1);
        *out = writer;
        return count;
    }
    *out = writer;
    return put_sections(out, schema,
                        (net_pairing){.from = base, .to = version, .from_at = at, .to_at = at},
                        sizes, count);
}

static uint64_t get_each(net_reader *in) {
    if (qn_net_get(in, 1) == 0) {
        return 0;
    }
    unsigned below = qn_net_get_width(in);
    if (below >= 64) {
        qn_net_fault(in, "a number is too wide");
        return 0;
    }
    return UINT64_C(1) << below | qn_net_get(in, below);
}

// `cells` hold the baseline's, or are null.
static void get_cells(net_reader *in, uint64_t *cells, uint64_t length) {
    for (uint64_t first = 0; first < length; first += GROUP) {
        if (in->fault != NULL) {
            return;
        }
        bool alike = qn_net_get(in, 1) != 0;
        if (!alike && qn_net_get(in, 1) == 0) {
            first += qn_net_get_count(in) * GROUP;
            if (first >= length) {
                qn_net_fault(in, "a run is longer than its section");
            }
            continue;
        }
        unsigned width = alike ? qn_net_get_width(in) : 0;
        for (uint64_t i = first; i < QN_MIN(first + GROUP, length); i++) {
            uint64_t code = alike ? qn_net_get(in, width) : get_each(in);
            if (cells != NULL) {
                cells[i] = net_unzigzag(code, cells[i]);
            }
        }
    }
}

// Appends so many cells, which lie against those of `base`, unless `cells` is null.
static bool get_stretch(const qn_world *world, net_reader *in, net_section base, uint32_t length,
                        net_cells *cells) {
    if (cells == NULL) {
        get_cells(in, NULL, length);
        return in->fault == NULL;
    }
    if (!qn_vector_reserve_more(world, cells, length)) {
        return false;
    }
    uint64_t *stretch = cells->items + cells->count;
    for (size_t i = 0; i < length; i++) {
        stretch[i] = base_at(base, i);
    }
    cells->count += length;
    get_cells(in, stretch, length);
    return in->fault == NULL;
}

bool qn_net_get_section(const qn_world *world, net_reader *in, uint32_t fixed, net_section base,
                        size_t most, net_cells *cells) {
    // Even a section without cells must not have null ones, which would make it absent.
    if (cells != NULL && !qn_vector_reserve_more(world, cells, 1)) {
        return false;
    }
    if (fixed != NET_VARIES) {
        if (fixed > most) {
            return qn_net_fault(in, "a section is too long");
        }
        return get_stretch(world, in, base, fixed, cells);
    }
    uint64_t end = 0; // of the last stretch, in the baseline
    while (qn_net_get(in, 1) != 0) {
        uint64_t length = qn_net_get_count(in) + 1;
        uint64_t from = net_unzigzag(qn_net_get_count(in), end);
        if (length > most) {
            return qn_net_fault(in, "a section is too long");
        }
        // A record that is only read past has no baseline to check against.
        if (cells != NULL && from > base.length) {
            return qn_net_fault(in, "it builds on cells that its baseline does not have");
        }
        if (!get_stretch(world, in, section_from(base, (uint32_t)from), (uint32_t)length, cells)) {
            return false;
        }
        most -= (size_t)length;
        end = from + length;
    }
    return in->fault == NULL;
}

static bool is_valid(const net_item *item, const uint64_t *cells, size_t length) {
    net_unchecked in = {cells, cells + length, MOST_LIST_BYTES};
    if (item->kind == NET_ORDER) {
        return true;
    }
    if (item->kind != NET_LINKS) {
        return qn_net_check(item->plan, &in) && in.cells == in.end;
    }
    size_t links = 0;
    for (; in.cells < in.end; links++) {
        in.cells++;
        if (!qn_net_check(item->plan, &in)) {
            return false;
        }
    }
    return links == 1 || (links > 1 && item->info->is.many);
}

// Copies the baseline's sections that come before an item, and moves `old` past them.
static bool keep_sections(const qn_world *world, const net_version *base, net_section *old,
                          uint32_t item, net_cells *cells) {
    for (; old->cells != NULL && old->item < item; *old = net_section_after(base, *old)) {
        if (!qn_vector_reserve_more(world, cells, (size_t)old->length + 1)) {
            return false;
        }
        memcpy(cells->items + cells->count, old->cells - 1,
               ((size_t)old->length + 1) * sizeof(uint64_t));
        cells->count += old->length + 1;
    }
    return true;
}

static bool get_new_section(const qn_world *world, net_reader *in, const net_item *item,
                            net_section old, net_cells *cells) {
    if (cells == NULL) {
        return qn_net_get_section(world, in, item->cells, old, NET_MAX_CELLS, NULL);
    }
    uint32_t start = cells->count + 1;
    size_t most = NET_MAX_CELLS - QN_MIN(start, NET_MAX_CELLS);
    if (!qn_vector_push(world, cells, 0) ||
        !qn_net_get_section(world, in, item->cells, old, most, cells)) {
        return false;
    }
    cells->items[start - 1] = net_section_head(old.item, cells->count - start);
    return is_valid(item, cells->items + start, cells->count - start) ||
           qn_net_fault(in, "a value does not suit its type");
}

bool qn_net_get_delta(const qn_world *world, net_reader *in, const net_schema *schema,
                      const net_version *base, net_cells *cells, uint64_t *bits) {
    net_section old = net_section_at(cells != NULL ? base : NULL, 0);
    if (cells != NULL) {
        cells->count = 0;
    }
    size_t start = in->at;
    for (uint64_t item = 0; qn_net_get(in, 1) != 0; item++) {
        bool is_present = qn_net_get(in, 1) != 0;
        item += qn_net_get_count(in);
        if (item >= schema->items.count) {
            return qn_net_fault(in, "it names a component that is not in the schema");
        }
        if (!keep_sections(world, base, &old, (uint32_t)item, cells)) {
            return false;
        }
        net_section replaced = {NULL, 0, (uint32_t)item};
        if (old.item == item) {
            replaced = old;
            old = net_section_after(base, old);
        }
        if (is_present &&
            !get_new_section(world, in, &schema->items.items[item], replaced, cells)) {
            return false;
        }
        bits[item] += in->at - start;
        start = in->at;
    }
    if (in->fault != NULL || !keep_sections(world, base, &old, NET_NO_ITEM, cells)) {
        return false;
    }
    if (cells != NULL && cells->count > NET_MAX_CELLS) {
        return qn_net_fault(in, "an entity is too large");
    }
    return true;
}

uint64_t qn_net_bytes_of(const net_schema *schema, const net_cells *bits, qn_component component) {
    uint64_t sum = 0;
    for (uint32_t i = 0; i < QN_MIN(bits->capacity, schema->items.count); i++) {
        if (schema->items.items[i].info->component.id == component.id) {
            sum += bits->items[i];
        }
    }
    return (sum + 7) / 8;
}
