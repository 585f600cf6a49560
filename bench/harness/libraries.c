#include "libraries.h"

#include <stdio.h>
#include <string.h>

static const bench_case *const *const topics[LIBRARY_COUNT] = {
    [LIBRARY_QUOIN] = quoin_topics,
    [LIBRARY_PLAIN] = plain_topics,
#ifdef BENCH_ENTT
    [LIBRARY_ENTT] = entt_topics,
#endif
#ifdef BENCH_FLECS
    [LIBRARY_FLECS] = flecs_topics,
#endif
};

const char *library_name(bench_library library) {
    static const char *const names[LIBRARY_COUNT] = {"quoin", "plain", "entt", "flecs"};
    return names[library];
}

double library_capacity(bench_library library) {
    return library == LIBRARY_ENTT ? (1 << 20) - 1 : UINT32_MAX;
}

const bench_case *find_case(bench_library library, const char *workload, size_t form) {
    for (const bench_case *const *topic = topics[library]; topic != NULL && *topic != NULL;
         topic++) {
        for (const bench_case *way = *topic; way->workload != NULL; way++) {
            if (strcmp(way->workload, workload) == 0 && form-- == 0) {
                return way;
            }
        }
    }
    return NULL;
}

case_label label_case(bench_library library, const bench_case *way) {
    case_label label;
    snprintf(label.text, sizeof label.text, "%s%s%s", library_name(library),
             way->form != NULL ? ":" : "", way->form != NULL ? way->form : "");
    return label;
}
