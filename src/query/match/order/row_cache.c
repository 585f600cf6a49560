#include "query/match/order/row_cache.h"

#include "query/match/order/targets.h"
#include "storage/links_search.h"
#include "storage/tracking/trail.h"

enum {
    SPARE_PLACES = 8,
    SPARE_WORK = 64,
    CHUNK = 256,
    // With fewer rows than this, a batch of their own costs more than their one value saves.
    LEAST_SHARED = 32,
    PROBE =
        LEAST_SHARED / 2 // bits; such a stretch has a whole aligned group of them without a turn
};

// How far below an entity a change to it is felt.
typedef enum reach {
    REACH_NONE,
    REACH_SOURCES,
    REACH_DESCENDANTS,
} reach;

typedef struct followed_relation {
    qn_links *links;
    reach of_move;
    reach of_relink;
} followed_relation;

typedef struct target_fetch {
    const qn_binding *binding;
    bool ancestor;
} target_fetch;

typedef struct updater {
    const qn_matcher *matcher;
    qn_plan *plan;
    qn_row_cache *cache;
    const qn_store *store;
    const qn_links *order; // of the relation whose parents go first, if any
    int64_t budget;        // how many more rows are worth looking at one by one
    uint32_t fetch_count;
    uint32_t relation_count;
    target_fetch fetches[QN_MAX_TARGET_FETCHES];
    followed_relation relations[QN_MAX_TARGET_FETCHES + 1];
} updater;

// Rows that are updated together. Each step reads for all of them before it writes, since a write
// to an address that has yet to be read can hold up all later reads, and so their cache misses.
typedef struct chunk {
    uint32_t count;
    const qn_entity *entities;
    uint32_t places[CHUNK];
    uint32_t levels[CHUNK];
} chunk;

void qn_row_cache_free(const qn_heap *heap, qn_row_cache *cache) {
    qn_heap_free(heap, cache->regions.items);
    qn_heap_free(heap, cache->region_of.items);
    qn_heap_free(heap, cache->levels.items);
    qn_heap_free(heap, cache->steps.items);
    qn_heap_free(heap, cache->turns.items);
    qn_heap_free(heap, cache->stale.items);
    qn_heap_free(heap, cache->stale_words.items);
}

bool qn_row_cache_suits(const qn_matcher *m) {
    for (uint32_t i = 0; i < m->program.binding_count; i++) {
        const qn_binding *binding = &m->program.bindings[i];
        if (m->syntax.fetches[i].relation_name == NULL) {
            continue;
        }
        // No trail tells of moves in a sparse set, of toggling, or of a new order among a source's
        // targets.
        if (binding->info == NULL || qn_info_is_outside_tables(binding->info) ||
            binding->off != NULL || binding->relation == NULL || binding->relation->about.is.many) {
            return false;
        }
    }
    return m->planned && !m->program.sorted;
}

static void add_relation(updater *u, qn_links *links, reach of_move, reach of_relink) {
    uint32_t i = 0;
    while (i < u->relation_count && u->relations[i].links != links) {
        i++;
    }
    if (i == u->relation_count) {
        u->relations[u->relation_count++] = (followed_relation){.links = links};
    }
    u->relations[i].of_move = QN_MAX(u->relations[i].of_move, of_move);
    u->relations[i].of_relink = QN_MAX(u->relations[i].of_relink, of_relink);
}

static void begin_updater(updater *u, qn_matcher *m) {
    u->matcher = m;
    u->plan = &m->plan;
    u->cache = &m->plan.cache;
    u->store = &m->core->store;
    u->order = NULL;
    u->fetch_count = 0;
    u->relation_count = 0;
    if (m->program.parents_first != NULL) {
        u->order = m->program.parents_first->links;
        add_relation(u, m->program.parents_first->links, REACH_NONE, REACH_DESCENDANTS);
    }
    for (uint32_t i = 0; i < m->program.binding_count; i++) {
        const qn_binding *binding = &m->program.bindings[i];
        if (m->syntax.fetches[i].relation_name == NULL) {
            continue;
        }
        qn_links *links = binding->relation->links;
        bool ancestor = m->syntax.fetches[i].ancestor;
        u->fetches[u->fetch_count++] = (target_fetch){binding, ancestor};
        if (ancestor) {
            add_relation(u, links, REACH_DESCENDANTS, REACH_DESCENDANTS);
        } else {
            add_relation(u, links, REACH_SOURCES, REACH_NONE);
        }
    }
}

bool qn_row_cache_follow(qn_matcher *m) {
    qn_store *store = &m->core->store;
    updater u;
    begin_updater(&u, m);
    // Before the first run, the links are the best guess at the number of rows.
    uint32_t rows = u.cache->rows;
    for (uint32_t i = 0; i < u.relation_count; i++) {
        qn_links *links = u.relations[i].links;
        rows = QN_MAX(rows, links->count);
        if (!qn_trail_renew(&store->heap, &links->trail, rows / 4)) {
            return false;
        }
    }
    return qn_trail_renew(&store->heap, &store->tables.trail, rows / 4);
}

static void update_step(qn_row_cache *cache, uint32_t place) {
    uint64_t differs = cache->levels.items[place] != cache->levels.items[place - 1];
    uint64_t *word = &cache->steps.items[place / 64];
    *word = (*word & ~(UINT64_C(1) << place % 64)) | differs << place % 64;
}

static void change_level(qn_row_cache *cache, uint32_t place, uint32_t level) {
    assert(place > 0 && place + 1 < cache->levels.capacity);
    cache->levels.items[place] = level;
    update_step(cache, place);
    update_step(cache, place + 1);
    cache->reshaped = true;
}

static void find_levels(const updater *u, chunk *rows) {
    for (uint32_t i = 0; i < rows->count; i++) {
        rows->levels[i] = QN_LEVEL_LEAF;
    }
    if (u->order == NULL) {
        return;
    }
    for (uint32_t i = 0; i < rows->count; i++) {
        if (qn_links_source_count(u->order, rows->entities[i]) > 0) {
            rows->levels[i] = qn_depth_of(&u->plan->depths, u->order, rows->entities[i]) + 1;
        }
    }
}

static void update_targets(const updater *u, const target_fetch *fetch, chunk *rows) {
    const void *values[CHUNK];
    bool all = qn_plan_look_up(u->matcher, fetch->binding, fetch->ancestor, rows->entities,
                               rows->count, values);
    const void **targets = u->plan->targets[fetch->binding->target].items;
    for (uint32_t i = 0; i < rows->count; i++) {
        targets[rows->places[i]] = values[i];
    }
    if (all || !fetch->binding->by_plan) {
        return;
    }
    for (uint32_t i = 0; i < rows->count; i++) {
        if (values[i] == NULL) {
            rows->levels[i] = QN_LEVEL_LEFT_OUT;
        }
    }
}

static void update_turn(const updater *u, uint32_t place) {
    bool differs = false;
    for (uint32_t i = 0; i < u->fetch_count; i++) {
        const qn_binding *binding = u->fetches[i].binding;
        const void **targets = u->plan->targets[binding->target].items;
        differs |= binding->inherited && targets[place] != targets[place - 1];
    }
    uint64_t *word = &u->cache->turns.items[place / 64];
    uint64_t updated = (*word & ~(UINT64_C(1) << place % 64)) | (uint64_t)differs << place % 64;
    u->cache->reshaped |= updated != *word;
    *word = updated;
}

static void update_turns(const updater *u, const chunk *rows) {
    for (uint32_t i = 0; i < rows->count; i++) {
        const uint32_t place = rows->places[i];
        update_turn(u, place);
        if (i + 1 == rows->count || rows->places[i + 1] != place + 1) {
            update_turn(u, place + 1);
        }
    }
}

static void update_chunk(const updater *u, chunk *rows) {
    find_levels(u, rows);
    for (uint32_t i = 0; i < u->fetch_count; i++) {
        update_targets(u, &u->fetches[i], rows);
    }
    if (u->cache->inherits) {
        update_turns(u, rows);
    }
    const uint32_t *levels = u->cache->levels.items;
    for (uint32_t i = 0; i < rows->count; i++) {
        if (QN_UNLIKELY(levels[rows->places[i]] != rows->levels[i])) {
            change_level(u->cache, rows->places[i], rows->levels[i]);
        }
    }
}

// Updates a table's rows from `first` on, and notes how the table stands.
static void update_rows(const updater *u, qn_region *region, uint32_t first) {
    const qn_table *table = region->table;
    chunk rows;
    for (uint32_t row = first; row < table->count; row += rows.count) {
        rows.count = QN_MIN(table->count - row, (uint32_t)CHUNK);
        rows.entities = table->entities + row;
        for (uint32_t i = 0; i < rows.count; i++) {
            rows.places[i] = region->base + row + i;
        }
        update_chunk(u, &rows);
    }
    u->cache->reshaped |= region->count != table->count;
    region->count = table->count;
    region->vacated = table->vacated;
}

// Null unless it is one of the query's tables.
QN_INLINE const qn_region *region_of(const qn_row_cache *cache, uint32_t table) {
    if (table >= cache->region_of.capacity) {
        return NULL;
    }
    uint32_t index = cache->region_of.items[table];
    bool holds = index < cache->regions.count && cache->regions.items[index].number == table;
    return holds ? &cache->regions.items[index] : NULL;
}

// A stale slot's entity may be dead, or in none of the query's tables.
static void update_slots(const updater *u, const uint32_t *slots, uint32_t slot_count) {
    const qn_record_ *records = u->store->index.records;
    qn_entity entities[CHUNK];
    chunk rows;
    uint32_t count = 0;
    for (uint32_t i = 0; i < slot_count; i++) {
        const qn_record_ *record = &records[slots[i]];
        const qn_region *region = region_of(u->cache, record->table);
        if (region != NULL) {
            entities[count] = qn_entity_make(slots[i], record->generation);
            rows.places[count++] = region->base + record->row;
        }
    }
    rows.count = count;
    rows.entities = entities;
    update_chunk(u, &rows);
}

QN_INLINE void add_stale(const updater *u, uint32_t slot) {
    // An edit that was cancelled may have left the trail of a slot that never got a record.
    if (slot < u->store->index.record_count) {
        u->cache->stale.items[slot / 64] |= UINT64_C(1) << slot % 64;
        u->cache->stale_words.items[slot / 4096] |= UINT64_C(1) << slot / 64 % 64;
    }
}

// Going by slot takes each once, and in an order that the processor can fetch ahead.
static void update_stale(const updater *u) {
    qn_row_cache *cache = u->cache;
    uint32_t slots[CHUNK];
    uint32_t count = 0;
    for (size_t group = 0; group <= u->store->index.record_count / 4096; group++) {
        QN_FOR_BITS(word_bit, cache->stale_words.items[group]) {
            size_t word = group * 64 + (size_t)word_bit;
            if (count > CHUNK - 64) {
                update_slots(u, slots, count);
                count = 0;
            }
            QN_FOR_BITS(bit, cache->stale.items[word]) {
                slots[count] = (uint32_t)(word * 64 + bit);
                QN_PREFETCH(&u->store->index.records[slots[count]]);
                count++;
            }
            cache->stale.items[word] = 0;
        }
        cache->stale_words.items[group] = 0;
    }
    update_slots(u, slots, count);
}

// A walk round a cycle never ends of itself, but runs out of budget.
static void add_below(updater *u, const qn_links *links, uint32_t first_link, reach how_far) {
    qn_entity root = qn_link_at(links, first_link)->target;
    uint32_t link = first_link;
    while (link != 0 && u->budget >= 0) {
        u->budget--;
        add_stale(u, qn_entity_slot(qn_link_at(links, link)->source));
        if (how_far == REACH_SOURCES) {
            link = qn_link_at(links, link)->next[QN_SOURCES];
        } else {
            link = qn_links_next_below(links, root, link);
        }
    }
}

// Adds the slots of a trail from `first` on to the stale.
static void read_trail(const updater *u, const qn_trail *trail, uint64_t first) {
    for (uint64_t position = first; position < trail->end; position++) {
        add_stale(u, qn_trail_at(trail, position));
    }
}

// Adds those below them. It mostly finds none, and so only reads, which lets the misses overlap.
static void spread_trail(updater *u, const qn_trail *trail, uint64_t first, const qn_links *links,
                         reach how_far) {
    if (how_far == REACH_NONE) {
        return;
    }
    for (uint64_t position = first; position < trail->end; position++) {
        uint32_t link = qn_links_first(links, qn_trail_at(trail, position), QN_SOURCES);
        if (QN_UNLIKELY(link != 0)) {
            add_below(u, links, link, how_far);
        }
    }
}

static uint64_t count_relocations(const updater *u) {
    // The first also rises when the tables get new numbers.
    uint64_t count = u->store->index.moves;
    for (uint32_t i = 0; i < u->fetch_count; i++) {
        count += u->fetches[i].binding->info->relocations;
    }
    return count;
}

// Takes what is unread of a trail off the budget. False if that cannot be read, or is too much.
static bool afford(updater *u, const qn_trail *trail, uint64_t position) {
    if (!qn_trail_reaches(trail, position)) {
        return false;
    }
    u->budget -= (int64_t)(trail->end - position);
    return u->budget >= 0;
}

static bool can_catch_up(updater *u) {
    const qn_matcher *m = u->matcher;
    const qn_row_cache *cache = u->cache;
    if (!cache->valid || cache->relocations != count_relocations(u) ||
        cache->regions.count != m->tables.count) {
        return false;
    }
    for (uint32_t i = 0; i < cache->regions.count; i++) {
        const qn_region *region = &cache->regions.items[i];
        if (region->table != m->tables.items[i].table || region->table->count > region->room) {
            return false;
        }
    }
    // A row that is looked up costs about twice what one does that is passed in order.
    u->budget = cache->rows / 2 + SPARE_WORK;
    for (uint32_t i = 0; i < u->relation_count; i++) {
        if (!afford(u, &u->relations[i].links->trail, cache->links_read[i])) {
            return false;
        }
    }
    return afford(u, &u->store->tables.trail, cache->moves_read);
}

// False if it gave up.
static bool catch_up(updater *u) {
    qn_row_cache *cache = u->cache;
    // No trail lists new rows. They lie past the shortest that the table can have been.
    for (uint32_t i = 0; i < cache->regions.count; i++) {
        qn_region *region = &cache->regions.items[i];
        uint64_t vacated = region->table->vacated - region->vacated;
        update_rows(u, region, region->count - (uint32_t)QN_MIN(vacated, region->count));
    }
    const qn_trail *moves = &u->store->tables.trail;
    read_trail(u, moves, cache->moves_read);
    for (uint32_t i = 0; i < u->relation_count; i++) {
        const followed_relation *relation = &u->relations[i];
        const qn_links *links = relation->links;
        read_trail(u, &links->trail, cache->links_read[i]);
        spread_trail(u, &links->trail, cache->links_read[i], links, relation->of_relink);
        spread_trail(u, moves, cache->moves_read, links, relation->of_move);
    }
    update_stale(u);
    return u->budget >= 0 && !u->plan->depths.met_cycle;
}

// Gives each table places for its rows, and some to grow into.
static bool divide_places(const updater *u) {
    const qn_matcher *m = u->matcher;
    const qn_heap *heap = &u->store->heap;
    qn_row_cache *cache = u->cache;
    if (!qn_reserve(heap, &cache->regions, m->tables.count) ||
        !qn_reserve_zeroed(heap, &cache->region_of, u->store->tables.count)) {
        return false;
    }
    // The first place and the last are left unused, so that every row has two neighbours.
    size_t places = 1;
    for (uint32_t i = 0; i < m->tables.count; i++) {
        const qn_table *table = m->tables.items[i].table;
        size_t room = (size_t)table->count + table->count / 4 + SPARE_PLACES;
        cache->regions.items[i] = (qn_region){.table = table,
                                              .number = table->number,
                                              .base = (uint32_t)places,
                                              .room = (uint32_t)room};
        cache->region_of.items[table->number] = i;
        places += room;
    }
    cache->regions.count = m->tables.count;
    cache->inherits = false;
    for (uint32_t i = 0; i < u->fetch_count; i++) {
        const qn_binding *binding = u->fetches[i].binding;
        if (!qn_reserve(heap, &u->plan->targets[binding->target], places + 1)) {
            return false;
        }
        // Turns are found by a look at both neighbours, which may be unused.
        if (binding->inherited) {
            memset((void *)u->plan->targets[binding->target].items, 0,
                   (places + 1) * sizeof(void *));
            cache->inherits = true;
        }
    }
    if (cache->inherits && !qn_reserve_zeroed(heap, &cache->turns, places / 64 + 1)) {
        return false;
    }
    return qn_reserve_zeroed(heap, &cache->levels, places + 1) &&
           qn_reserve_zeroed(heap, &cache->steps, places / 64 + 1);
}

// Forgets what was found out about the links as they were.
static bool begin_round(const updater *u) {
    const qn_heap *heap = &u->store->heap;
    qn_plan *plan = u->plan;
    for (uint32_t i = 0; i < u->fetch_count; i++) {
        const qn_binding *binding = u->fetches[i].binding;
        if (u->fetches[i].ancestor && !qn_memos_begin_round(heap, &plan->providers[binding->target],
                                                            binding->relation->links)) {
            return false;
        }
    }
    plan->depths.met_cycle = false;
    return u->order == NULL || qn_depths_begin_round(heap, &plan->depths, u->order);
}

static bool cover_slots(const updater *u) {
    size_t slots = u->store->index.record_count;
    return qn_reserve_zeroed(&u->store->heap, &u->cache->stale, slots / 64 + 1) &&
           qn_reserve_zeroed(&u->store->heap, &u->cache->stale_words, slots / 4096 + 1);
}

static bool start_anew(const updater *u) {
    if (!divide_places(u) || !begin_round(u)) {
        return false;
    }
    for (uint32_t i = 0; i < u->cache->regions.count; i++) {
        update_rows(u, &u->cache->regions.items[i], 0);
    }
    u->cache->reshaped = true;
    return true;
}

static void note_progress(const updater *u) {
    qn_row_cache *cache = u->cache;
    cache->rows = 0;
    for (uint32_t i = 0; i < cache->regions.count; i++) {
        cache->rows += cache->regions.items[i].count;
    }
    cache->moves_read = u->store->tables.trail.end;
    for (uint32_t i = 0; i < u->relation_count; i++) {
        cache->links_read[i] = u->relations[i].links->trail.end;
    }
    cache->relocations = count_relocations(u);
    // Where a cycle is broken depends on every row, so one is never patched.
    cache->valid = !u->plan->depths.met_cycle;
}

bool qn_row_cache_update(qn_matcher *m) {
    assert(qn_row_cache_suits(m));
    updater u;
    begin_updater(&u, m);
    bool patches = can_catch_up(&u);
    u.cache->valid = false;
    u.cache->reshaped = false;
    if (!cover_slots(&u) || (patches && !begin_round(&u))) {
        return false;
    }
    bool caught_up = patches && catch_up(&u);
    if (!caught_up && !start_anew(&u)) {
        return false;
    }
    note_progress(&u);
    return true;
}

// The first place from this one up to `end` whose bit is set, or else `end`.
static size_t next_set_place(const uint64_t *bits, size_t place, size_t end) {
    while (place < end) {
        uint64_t steps = bits[place / 64] >> place % 64;
        if (steps != 0) {
            place += qn_lowest_bit(steps);
            break;
        }
        place += 64 - place % 64;
    }
    return QN_MIN(place, end);
}

uint32_t qn_row_cache_stretch_end(const qn_row_cache *cache, const qn_region *region,
                                  uint32_t row) {
    const size_t base = region->base;
    return (uint32_t)(next_set_place(cache->steps.items, base + row + 1, base + region->count) -
                      base);
}

qn_row_range qn_row_cache_next_shared(const qn_row_cache *cache, const qn_region *region,
                                      qn_row_range rows) {
    const uint64_t *turns = cache->turns.items;
    const size_t base = region->base;
    const size_t end = base + rows.end;
    const qn_row_range none = {rows.end, rows.end};
    if (!cache->inherits) {
        return none;
    }
    for (size_t probe = qn_round_up(base + rows.first + 1, PROBE); probe + PROBE <= end;
         probe += PROBE) {
        if ((turns[probe / 64] >> probe % 64 & qn_bit_range(0, PROBE)) != 0) {
            continue;
        }
        size_t first = probe - 1;
        while (first > base + rows.first && !qn_has_bit(turns[first / 64], first % 64)) {
            first--;
        }
        const size_t after = next_set_place(turns, probe + PROBE, end);
        if (after - first >= LEAST_SHARED) {
            return (qn_row_range){(uint32_t)(first - base), (uint32_t)(after - base)};
        }
    }
    return none;
}
