#include "schedule/run/timers.h"

#include "base/sort.h"

#include <float.h>

// Beyond this, a double cannot count periods one by one.
#define MOST_PERIODS 9e15

// QN_NO_INDEX if the clock has no such timer. The timers are in the order of their names.
static uint32_t find_timer(const QuoinClock *clock, uint64_t name) {
    if (clock == NULL) {
        return QN_NO_INDEX;
    }
    uint32_t low = 0;
    uint32_t high = clock->timers.count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (clock->timers.items[middle].name == name) {
            return middle;
        }
        if (clock->timers.items[middle].name < name) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return QN_NO_INDEX;
}

static int compare_timer_names(const void *a, const void *b, void *context) {
    (void)context;
    uint64_t first = ((const QuoinTimer *)a)->name;
    uint64_t second = ((const QuoinTimer *)b)->name;
    return (first > second) - (first < second);
}

// Those that are set aside count, since they may come back.
static bool list_timers(const qn_heap *heap, qn_timer_list *list, qn_system *const *systems,
                        uint32_t system_count) {
    list->count = 0;
    for (uint32_t i = 0; i < system_count; i++) {
        const qn_system *system = systems[i];
        QuoinTimer timer = {.name = system->id};
        if (system->period > 0 && !system->retired && !qn_push(heap, list, timer)) {
            return false;
        }
    }
    size_t count = list->count;
    if (count == 0) {
        return true;
    }
    if (!qn_reserve(heap, list, 2 * count)) {
        return false;
    }
    QuoinTimer *timers = list->items;
    qn_sort(&(qn_sorter){sizeof *timers, compare_timer_names, NULL, timers + count}, timers, count);
    uint32_t distinct = 1;
    for (size_t i = 1; i < count; i++) {
        if (timers[i].name != timers[distinct - 1].name) {
            timers[distinct++] = timers[i];
        }
    }
    list->count = distinct;
    return true;
}

static bool has_these_timers(const QuoinClock *clock, const QuoinTimer *timers, uint32_t count) {
    if (clock->timers.count != count) {
        return false;
    }
    for (uint32_t i = 0; i < count; i++) {
        if (clock->timers.items[i].name != timers[i].name) {
            return false;
        }
    }
    return true;
}

qn_status qn_timers_match_systems(qn_core *core, qn_timer_list *list, qn_system *const *systems,
                                  uint32_t system_count) {
    if (list->outdated && !list_timers(&core->store.heap, list, systems, system_count)) {
        return qn_fail_memory(&core->root);
    }
    list->outdated = false;
    const QuoinClock *clock = qn_clock_find(core);
    QuoinTimer *timers = list->items;
    uint32_t count = list->count;
    if (has_these_timers(clock, timers, count)) {
        return QN_OK;
    }
    for (uint32_t i = 0; i < count; i++) {
        uint32_t place = find_timer(clock, timers[i].name);
        timers[i].seconds = place != QN_NO_INDEX ? clock->timers.items[place].seconds : 0;
    }
    qn_status status = qn_clock_resize_timers(core, count);
    if (status == QN_OK && count > 0) {
        memcpy(qn_clock_edit(core)->timers.items, timers, count * sizeof *timers);
    }
    return status;
}

// Time that is negative, infinite or not a number does not count.
static double usable_seconds(double seconds) {
    return seconds > 0 && seconds <= DBL_MAX / 4 ? seconds : 0;
}

qn_timer_reading qn_timer_read(const qn_core *core, const qn_system *system, double dt) {
    const QuoinClock *clock = qn_clock_find(core);
    uint32_t place = find_timer(clock, system->id);
    if (place == QN_NO_INDEX) {
        return (qn_timer_reading){0};
    }
    dt = usable_seconds(dt);
    double total = usable_seconds(clock->timers.items[place].seconds) + dt;
    // Ten steps of 0.1 are meant to be one second, although their sum is not, least of all as
    // floats. So what is that near to a whole number of periods is taken for it, and nothing is
    // left over to drift.
    double slack = QN_MIN(system->period * 1e-5, dt * 1e-3);
    double periods = (total + slack) / system->period;
    if (periods < 1) {
        return (qn_timer_reading){0, total};
    }
    if (periods >= MOST_PERIODS) {
        return (qn_timer_reading){(uint64_t)MOST_PERIODS, 0};
    }
    uint64_t whole = (uint64_t)periods;
    double left = total - (double)whole * system->period;
    return (qn_timer_reading){whole, left > slack ? left : 0};
}

void qn_timer_store(qn_core *core, qn_system *system) {
    if (!system->timer_moved) {
        return;
    }
    system->timer_moved = false;
    uint32_t place = find_timer(qn_clock_find(core), system->id);
    if (place != QN_NO_INDEX) {
        qn_clock_edit(core)->timers.items[place].seconds = system->timer_left;
    }
}

double qn_timer_fraction(const qn_core *core, const qn_system *system) {
    return qn_timer_read(core, system, 0).left / system->period;
}
