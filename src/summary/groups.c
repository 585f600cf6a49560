#include "summary/groups.h"

#include "summary/rank.h"

// A power of two, so that one test of many places ORed together says whether all are within it.
enum {
    KEY_WINDOW = 256
};

static uint32_t window_for(qn_kind kind) {
    if (kind == QN_KIND_BOOL) {
        return 2;
    }
    return qn_kind_is_integer(kind) || kind == QN_KIND_ENUM ? KEY_WINDOW : 0;
}

void qn_groups_reset(qn_summary *summary) {
    for (uint32_t i = 0; i < summary->key_count; i++) {
        qn_summary_term *key = &summary->terms.items[i];
        qn_key_numbers *numbers = &key->numbers;
        numbers->window = window_for(key->kind);
        numbers->placed = false;
        numbers->values.count = 0;
        numbers->pairs.count = 0;
        qn_map_clear(&numbers->by_rank);
        qn_map_clear(&numbers->by_pair);
    }
    qn_arena_reset(&summary->strings);
}

void qn_groups_free(qn_summary *summary) {
    const qn_heap *heap = qn_summary_heap(summary);
    for (uint32_t i = 0; i < summary->key_count; i++) {
        qn_key_numbers *numbers = &summary->terms.items[i].numbers;
        qn_map_free(heap, &numbers->by_rank);
        qn_map_free(heap, &numbers->by_pair);
        qn_heap_free(heap, numbers->values.items);
        qn_heap_free(heap, numbers->pairs.items);
    }
    qn_arena_free(heap, &summary->strings);
}

static uint32_t count_numbers(const qn_key_numbers *numbers) {
    return numbers->window + 1 + numbers->values.count;
}

uint32_t qn_groups_count(const qn_summary *summary) {
    if (summary->key_count == 0) {
        return 1;
    }
    const qn_key_numbers *last = &summary->terms.items[summary->key_count - 1].numbers;
    return summary->key_count == 1 ? count_numbers(last) : last->pairs.count;
}

// Ids tend to be small, or else close to each other.
static void place_window(qn_key_numbers *numbers, qn_term_values values) {
    uint64_t first = qn_whole_at(values.array.kind, values.array.first);
    numbers->base = first < KEY_WINDOW ? 0 : first - KEY_WINDOW / 2;
    numbers->placed = true;
}

// Narrow kinds are subtracted in 32 bits, which vectorises well. Either way it may wrap around.
QN_INLINE uint32_t find_places_at(uint32_t *restrict places, const char *restrict first,
                                  size_t stride, size_t count, uint64_t base, qn_kind kind) {
    uint32_t all = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t place = qn_whole_at(kind, first + i * stride) - base;
        if (kind == QN_KIND_I64 || kind == QN_KIND_U64) {
            place = QN_MIN(place, KEY_WINDOW);
        }
        places[i] = (uint32_t)place;
        all |= (uint32_t)place;
    }
    return all;
}

#define PLACES_CASE(kind, size)                                                  \
    case kind:                                                                   \
        if (array.stride == (size)) {                                            \
            return find_places_at(places, array.first, size, count, base, kind); \
        }                                                                        \
        return find_places_at(places, array.first, array.stride, count, base, kind);

// Writes each value's distance from the window's start, and returns all of those ORed together.
static uint32_t find_window_places(uint32_t *places, qn_strided array, size_t count,
                                   uint64_t base) {
    switch (array.kind) {
        QN_WHOLE_KINDS(PLACES_CASE)
    default:
        assert(false);
        return UINT32_MAX;
    }
}

static qn_scalar value_in_window(const qn_summary_term *key, uint32_t place) {
    uint64_t bits = key->numbers.base + place;
    switch (key->kind) {
    case QN_KIND_BOOL:
        return qn_scalar_bool(bits != 0);
    case QN_KIND_U64:
        return qn_rank_value(QN_KIND_U64, bits);
    case QN_KIND_I64:
        return qn_scalar_int((int64_t)bits);
    case QN_KIND_U32:
        return qn_scalar_int((uint32_t)bits);
    default:
        return qn_scalar_int((int32_t)bits);
    }
}

// Each of the next three returns a value's place among those outside the window, or QN_NO_INDEX if
// memory runs out.
static uint32_t add_key_value(const qn_summary *summary, qn_key_numbers *numbers, uint64_t rank,
                              qn_scalar value) {
    const qn_heap *heap = qn_summary_heap(summary);
    uint32_t place = numbers->values.count;
    if (!qn_map_reserve(heap, &numbers->by_rank, (size_t)place + 1) ||
        !qn_push(heap, &numbers->values, value)) {
        return QN_NO_INDEX;
    }
    qn_map_put(&numbers->by_rank, rank, place);
    return place;
}

QN_INLINE uint32_t find_key_rank(const qn_summary *summary, qn_summary_term *key, uint64_t rank) {
    uint32_t place = qn_map_get(&key->numbers.by_rank, rank);
    if (QN_LIKELY(place != QN_NO_INDEX)) {
        return place;
    }
    return add_key_value(summary, &key->numbers, rank, qn_rank_value(key->kind, rank));
}

static uint32_t find_key_string(qn_summary *summary, qn_key_numbers *numbers, uint64_t hash,
                                const char *string) {
    // A string whose hash another has taken goes under the next that is free.
    for (;; hash++) {
        uint32_t place = qn_map_get(&numbers->by_rank, hash);
        if (place == QN_NO_INDEX) {
            break;
        }
        if (strcmp(numbers->values.items[place].as.string, string) == 0) {
            return place;
        }
    }
    const char *copy =
        qn_arena_string(qn_summary_heap(summary), &summary->strings, string, strlen(string));
    return copy == NULL ? QN_NO_INDEX
                        : add_key_value(summary, numbers, hash, qn_scalar_string(copy));
}

// Numbers the rows that have no place in the window.
static bool number_the_rest(qn_summary *summary, qn_summary_term *key, qn_term_values values,
                            uint32_t *out) {
    const uint32_t window = key->numbers.window;
    uint64_t *ranks = summary->space->ranks;
    qn_rank_all(ranks, values);
    for (size_t i = 0; i < values.count; i++) {
        if (values.absent != NULL && values.absent[i]) {
            out[i] = window;
            continue;
        }
        if (window > 0 && out[i] < window) {
            continue;
        }
        uint32_t place;
        if (key->kind == QN_KIND_STRING) {
            const char *string = qn_string_load(qn_term_value_at(values, i));
            place = find_key_string(summary, &key->numbers, ranks[i], string);
        } else {
            place = find_key_rank(summary, key, ranks[i]);
        }
        if (place == QN_NO_INDEX) {
            return false;
        }
        out[i] = window + 1 + place;
    }
    return true;
}

static bool number_values(qn_summary *summary, qn_summary_term *key, qn_summary_chunk chunk,
                          uint32_t *out) {
    qn_key_numbers *numbers = &key->numbers;
    qn_term_values values = qn_summary_read(key, chunk, summary->space);
    if (numbers->window > 0) {
        if (!numbers->placed) {
            place_window(numbers, values);
        }
        uint32_t all = find_window_places(out, values.array, values.count, numbers->base);
        if (all < numbers->window && values.absent == NULL) {
            summary->space->group_limit = all + 1;
            return true;
        }
    }
    const bool numbered = number_the_rest(summary, key, values, out);
    summary->space->group_limit = count_numbers(numbers);
    return numbered;
}

// Replaces each row's group by the part of it that has the row's value of one more key.
static bool divide_groups(const qn_summary *summary, qn_key_numbers *numbers, size_t count) {
    const qn_heap *heap = qn_summary_heap(summary);
    qn_summary_space *space = summary->space;
    for (size_t i = 0; i < count; i++) {
        uint64_t pair = qn_pair(space->groups[i], space->numbers[i]);
        uint32_t part = qn_map_get(&numbers->by_pair, pair);
        if (QN_UNLIKELY(part == QN_NO_INDEX)) {
            part = numbers->pairs.count;
            if (!qn_map_reserve(heap, &numbers->by_pair, (size_t)part + 1) ||
                !qn_push(heap, &numbers->pairs, pair)) {
                return false;
            }
            qn_map_put(&numbers->by_pair, pair, part);
        }
        space->groups[i] = part;
    }
    space->group_limit = numbers->pairs.count;
    return true;
}

bool qn_groups_find(qn_summary *summary, qn_summary_chunk chunk) {
    assert(summary->key_count > 0);
    qn_summary_term *keys = summary->terms.items;
    if (!number_values(summary, &keys[0], chunk, summary->space->groups)) {
        return false;
    }
    for (uint32_t i = 1; i < summary->key_count; i++) {
        if (!number_values(summary, &keys[i], chunk, summary->space->numbers) ||
            !divide_groups(summary, &keys[i].numbers, chunk.count)) {
            return false;
        }
    }
    return true;
}

qn_scalar qn_groups_key(const qn_summary *summary, uint32_t group, uint32_t key) {
    const qn_summary_term *keys = summary->terms.items;
    for (uint32_t later = summary->key_count - 1; later > key; later--) {
        group = (uint32_t)(keys[later].numbers.pairs.items[group] >> 32);
    }
    const qn_key_numbers *numbers = &keys[key].numbers;
    uint32_t number = key == 0 ? group : (uint32_t)numbers->pairs.items[group];
    if (number < numbers->window) {
        return value_in_window(&keys[key], number);
    }
    if (number == numbers->window) {
        return (qn_scalar){.kind = QN_SCALAR_NULL};
    }
    return numbers->values.items[number - numbers->window - 1];
}
