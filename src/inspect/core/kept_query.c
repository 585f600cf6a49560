#include "inspect/core/kept_query.h"

#include "sdk/memory.h"

enum {
    IDLE_SECONDS = 10
};

qn_query *qn_kept_query_use(qn_world *world, qn_kept_query *kept, const char *text) {
    if (kept->query == NULL || strcmp(kept->text, text) != 0) {
        qn_kept_query_drop(world, kept);
        kept->text = qn_heap_string(qn_world_heap(world), text);
        if (kept->text == NULL) {
            qn_world_out_of_memory(world);
            return NULL;
        }
        kept->query = qn_query_create(world, &(qn_query_desc){.text = text});
    }
    kept->used = time(NULL);
    return kept->query;
}

void qn_kept_query_drop(const qn_world *world, qn_kept_query *kept) {
    qn_query_destroy(kept->query);
    qn_heap_free(qn_world_heap(world), kept->text);
    *kept = (qn_kept_query){0};
}

void qn_kept_query_drop_if_idle(const qn_world *world, qn_kept_query *kept) {
    if (kept->query != NULL && difftime(time(NULL), kept->used) > IDLE_SECONDS) {
        qn_kept_query_drop(world, kept);
    }
}
