#include "summary/run.h"

#include "query/run/masked.h"
#include "summary/groups.h"
#include "summary/merge.h"
#include "summary/rank.h"
#include "summary/rows.h"
#include "summary/tally.h"
#include "world/shard/shard.h"

// Gives each new group its tallies. It makes room for its row too, since the end of the query's run
// consumes changes, after which nothing may fail.
static bool cover_groups(qn_summary *summary) {
    const qn_heap *heap = qn_summary_heap(summary);
    const uint32_t groups = qn_groups_count(summary);
    for (uint32_t i = summary->key_count; i < summary->terms.count; i++) {
        qn_summary_term *measure = &summary->terms.items[i];
        const uint32_t covered = measure->tallies.count;
        if (covered == groups || !qn_summary_tallies(summary, i)) {
            continue;
        }
        if (!qn_reserve(heap, &measure->tallies, groups)) {
            return false;
        }
        memset(measure->tallies.items + covered, 0, (groups - covered) * sizeof(qn_tally));
        measure->tallies.count = groups;
        if (qn_summary_adds_exactly(summary, measure)) {
            if (!qn_reserve(heap, &measure->exact, groups)) {
                return false;
            }
            memset(measure->exact.items + covered, 0, (groups - covered) * sizeof(qn_exact));
        }
    }
    return qn_reserve(heap, &summary->rows, 2 * (size_t)groups);
}

static void add_exactly(qn_summary *summary, qn_summary_term *measure, qn_summary_chunk chunk,
                        const uint32_t *groups) {
    qn_term_values values = qn_summary_read(measure, chunk, summary->space);
    for (size_t i = 0; i < values.count; i++) {
        qn_exact_add(&measure->exact.items[groups != NULL ? groups[i] : 0],
                     qn_real_at(values.array.kind, qn_term_value_at(values, i)));
    }
}

static bool take_chunk(qn_summary *summary, qn_summary_chunk chunk) {
    const uint32_t *groups = NULL;
    if (summary->key_count > 0) {
        if (!qn_groups_find(summary, chunk) || !cover_groups(summary)) {
            return false;
        }
        groups = summary->space->groups;
    }
    for (uint32_t i = summary->key_count; i < summary->terms.count; i++) {
        if (qn_summary_tallies(summary, i)) {
            qn_tally_add(&summary->terms.items[i], chunk, groups, summary->space);
        }
        if (QN_UNLIKELY(qn_summary_adds_exactly(summary, &summary->terms.items[i]))) {
            add_exactly(summary, &summary->terms.items[i], chunk, groups);
        }
    }
    return true;
}

static bool take_batch(qn_summary *summary, const qn_iter *it) {
    if (it->cursor_.has_gaps) {
        qn_row_list list;
        qn_masked_list(&it->cursor_, it->count, &list);
        return take_chunk(summary,
                          (qn_summary_chunk){.it = it, .selected = list.rows, .count = list.count});
    }
    for (size_t first = 0; first < it->count; first += QN_SUMMARY_CHUNK) {
        size_t count = QN_MIN(it->count - first, QN_SUMMARY_CHUNK);
        if (!take_chunk(summary, (qn_summary_chunk){.it = it, .first = first, .count = count})) {
            return false;
        }
    }
    return true;
}

static qn_status tally_matches(qn_summary *summary) {
    qn_groups_reset(summary);
    for (uint32_t i = summary->key_count; i < summary->terms.count; i++) {
        summary->terms.items[i].tallies.count = 0;
    }
    if (!cover_groups(summary)) {
        return qn_fail_memory(summary->query->world);
    }
    qn_iter it = qn_query_iter(summary->query);
    if (qn_masked_would_help(&it.cursor_)) {
        qn_masked_begin(&it.cursor_);
    }
    while (qn_next(&it)) {
        if (!take_batch(summary, &it)) {
            qn_iter_end(&it);
            return qn_fail_memory(summary->query->world);
        }
    }
    return it.status;
}

static qn_status tally_in_all_shards(qn_summary *summary, qn_shard *shard) {
    shard->is_compiled = !qn_shard_is_local(summary->query->world);
    qn_status status = tally_matches(summary);
    shard->is_compiled = false;
    if (status != QN_OK || summary->matcher->program.resources_only) {
        return status;
    }
    summary->merged.count = 0;
    summary->is_merged = true;
    return qn_summary_merge(summary);
}

qn_status qn_summary_take_matches(qn_summary *summary) {
    qn_shard *shard = summary->matcher->core->shard;
    summary->is_merged = false;
    qn_status status = shard != NULL ? tally_in_all_shards(summary, shard) : tally_matches(summary);
    if (status == QN_OK) {
        qn_summary_list_rows(summary);
    }
    return status;
}
