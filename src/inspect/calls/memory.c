// The call that gives the memory of each table, sparse set and relation.
#include "inspect/calls/calls.h"
#include "sdk/core.h"

typedef struct storage_size {
    size_t bytes;
    size_t index;
} storage_size;

static int largest_first(const void *a, const void *b, void *context) {
    (void)context;
    const storage_size *first = a;
    const storage_size *second = b;
    return (first->bytes < second->bytes) - (first->bytes > second->bytes);
}

static json_t *describe_storage(qn_call *call, const qn_storage_info *info,
                                const qn_component *components) {
    static const char *const kinds[] = {
        [QN_STORAGE_TABLE] = "table", [QN_STORAGE_SPARSE] = "sparse", [QN_STORAGE_LINKS] = "links"};
    qn_reply *reply = call->reply;
    json_t *row = json_object();
    qn_reply_set(reply, row, "kind", json_string(kinds[info->kind]));
    qn_reply_set(reply, row, "count", qn_reply_count(info->count));
    qn_reply_set(reply, row, "capacity", qn_reply_count(info->capacity));
    qn_reply_set(reply, row, "bytes", qn_reply_count(info->bytes));
    qn_reply_set(reply, row, "components",
                 qn_call_component_names(call, components, info->component_count));
    return row;
}

void qn_call_memory(qn_call *call) {
    qn_reply *reply = call->reply;
    qn_window window = qn_call_window(call);
    size_t capacity = 0;
    qn_component *components = qn_call_take_components(call, &capacity);
    size_t most = qn_world_get_stats(call->world).tables + capacity + 1;
    // The second half is the sort's scratch space.
    storage_size *order = qn_call_take(call, 2 * most, sizeof *order);
    if (components == NULL || order == NULL) {
        return;
    }
    qn_storage_info info;
    size_t total = 0;
    size_t bytes = 0;
    for (; total < most && qn_storage_at(call->world, total, &info, NULL, 0); total++) {
        order[total] = (storage_size){info.bytes, total};
        bytes += info.bytes;
    }
    qn_sorter sorter = {.size = sizeof *order, .compare = largest_first, .scratch = order + most};
    qn_sort(&sorter, order, total);
    json_t *rows = json_array();
    for (size_t i = window.first; i < QN_MIN(window.end, total); i++) {
        qn_storage_at(call->world, order[i].index, &info, components, capacity);
        qn_reply_append(reply, rows, describe_storage(call, &info, components));
    }
    qn_reply_add(reply, "total", qn_reply_count(total));
    qn_reply_add(reply, "bytes", qn_reply_count(bytes));
    qn_reply_add(reply, "rows", rows);
}
