#include "update/compile/explain.h"

#include "base/text.h"
#include "update/wide_kernels.h"

static const char *method_of(const qn_assignment *assignment) {
    if (assignment->idle) {
        return "idle until its components are registered";
    }
    if (assignment->kernels == NULL) {
        return "copied";
    }
    if (assignment->integral) {
        return assignment->kernels == qn_wide_kernels() ? "in 64-bit integers" : "in integers";
    }
    return assignment->kernels->kind == QN_KIND_F32 ? "in f32" : "in f64";
}

static bool is_vectorised(const qn_update *update, const qn_assignment *assignment) {
    return assignment->kernels != NULL && assignment->kernels != qn_wide_kernels() &&
           !assignment->scattered && update->rows_at_once > 1;
}

static void write_line(qn_writer *writer, const char *start, const char *end) {
    while (end > start && qn_is_space(end[-1])) {
        end--;
    }
    for (const char *at = start; at < end; at++) {
        qn_write_bytes(writer, qn_is_space(*at) ? " " : at, 1);
    }
}

void qn_update_describe(const qn_update *update, qn_writer *writer) {
    const qn_assignment *end = update->assignments.items + update->assignments.count;
    for (const qn_assignment *next = update->assignments.items; next < end; next += next->width) {
        qn_write_text(writer, "update: ");
        write_line(writer, update->text + update->steps.items[next->target].at,
                   update->text + next[next->width - 1].text_end);
        qn_write_format(writer, "; %s", method_of(next));
        if (!next->idle) {
            qn_write_text(writer, is_vectorised(update, next) ? ", vectorised" : ", row by row");
        }
        if (next->each_link != NULL) {
            qn_write_format(writer, ", for each link of %s", next->each_link->name);
        }
        if (update->steps.items[next->target].is_staged) {
            qn_write_text(writer, ", stored after the run");
        }
        if (next->width > 1) {
            qn_write_format(writer, ", %u fused", next->width);
        }
        qn_write_text(writer, "\n");
    }
}
