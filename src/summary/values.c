#include "summary/values.h"

#include "query/match/spans.h"
#include "storage/links.h"
#include "update/run/pack.h"

// All bits are zero in the zero of each kind.
static const uint64_t zero_of_any_kind = 0;

static qn_term_values all_absent(const qn_summary_term *term, size_t count,
                                 qn_summary_space *space) {
    memset(space->absent, true, count);
    qn_kind kind = term->source == QN_SOURCE_NOTHING ? QN_KIND_I32 : term->kind;
    return (qn_term_values){{(char *)&zero_of_any_kind, 0, kind}, space->absent, count};
}

// Whether the batch has the term's values at equal distances, if it has them at all.
static bool lies_in_array(const qn_summary_term *term) {
    const qn_reference *reference = &term->reference;
    if (term->source != QN_SOURCE_FIELD) {
        return false;
    }
    const bool is_entity = reference->info == NULL;
    if (!is_entity && reference->field.type->foreign != NULL) {
        return false;
    }
    return is_entity || (!qn_reference_is_scattered(reference) && reference->info->links == NULL);
}

// Of the batch's whole values; without a place if it has none.
static qn_strided find_array(const qn_summary_term *term, const qn_iter *it) {
    const qn_reference *reference = &term->reference;
    if (reference->holder == QN_HOLDER_ENTITY) {
        return (qn_strided){(char *)it->entities, sizeof(qn_entity), term->kind};
    }
    if (reference->holder == QN_HOLDER_VARIABLE) {
        return (qn_strided){(char *)qn_read_variable(it, reference->variable), sizeof(qn_entity),
                            term->kind};
    }
    const qn_info *info = reference->info;
    if (reference->holder == QN_HOLDER_RESOURCE) {
        return (qn_strided){(char *)qn_iter_item(it, term->fetch, 0), 0, term->kind};
    }
    return (qn_strided){(char *)qn_read_inline_(it, info->about.component, info->size), info->size,
                        term->kind};
}

static qn_term_values read_array(const qn_summary_term *term, qn_summary_chunk chunk,
                                 qn_summary_space *space) {
    qn_strided array = find_array(term, chunk.it);
    if (array.first == NULL) {
        return all_absent(term, chunk.count, space);
    }
    array.first += term->reference.field.offset + chunk.first * array.stride;
    if (chunk.selected != NULL && array.stride != 0) {
        // There is no primitive type of enums to take the size from.
        array.kind = term->kind == QN_KIND_ENUM ? QN_KIND_I32 : term->kind;
        array = qn_pack_rows((char *)space->values, array,
                             (qn_picked_rows){chunk.selected, chunk.count, 1});
    }
    return (qn_term_values){array, NULL, chunk.count};
}

static size_t row_of_chunk(qn_summary_chunk chunk, size_t index) {
    return chunk.selected != NULL ? chunk.selected[index] : chunk.first + index;
}

// What is fetched of the match itself is present in all the rows of a batch, or in none.
static qn_term_values read_presence(const qn_summary_term *term, qn_summary_chunk chunk) {
    static const bool answers[] = {false, true};
    bool present = qn_iter_item(chunk.it, term->fetch, row_of_chunk(chunk, 0)) != NULL;
    return (qn_term_values){{(char *)&answers[present], 0, QN_KIND_BOOL}, NULL, chunk.count};
}

static qn_term_values read_targets(const qn_summary_term *term, qn_summary_chunk chunk,
                                   qn_summary_space *space) {
    const qn_links *links = term->reference.info->links;
    for (size_t i = 0; i < chunk.count; i++) {
        space->values[i] = qn_links_target(links, chunk.it->entities[row_of_chunk(chunk, i)]);
    }
    qn_strided array = {(char *)space->values, sizeof(qn_entity), QN_KIND_ENTITY};
    return (qn_term_values){array, NULL, chunk.count};
}

// Where each row's whole value is: in a list of pointers, in an array, or else wherever the query
// says.
typedef struct value_places {
    const void *const *pointers;
    qn_strided array;
} value_places;

static value_places find_places(const qn_summary_term *term, const qn_iter *it) {
    const qn_reference *reference = &term->reference;
    value_places places = {0};
    if (reference->holder == QN_HOLDER_TARGET) {
        const qn_binding *binding = &it->cursor_.matcher->program.bindings[term->fetch];
        places.pointers = qn_targets_of(&it->cursor_, binding);
    } else if (reference->holder == QN_HOLDER_VARIABLE) {
        places.pointers = qn_read_joined_id(it, reference->variable,
                                            reference->info->about.component, QN_ANY_SIZE);
    } else if (reference->fetch->kind == QN_FETCH_ALL) {
        places.array = find_array(term, it);
    }
    return places;
}

static qn_term_values read_scattered(const qn_summary_term *term, qn_summary_chunk chunk,
                                     qn_summary_space *space) {
    const qn_field_path *path = &term->reference.field;
    // Foreign strings are gathered as C strings.
    const qn_foreign *foreign = path->type->foreign;
    const size_t size = foreign != NULL ? sizeof(qn_string) : path->type->size;
    const value_places places = find_places(term, chunk.it);
    char *buffer = (char *)space->values;
    bool any_absent = false;
    for (size_t i = 0; i < chunk.count; i++) {
        size_t row = row_of_chunk(chunk, i);
        const void *value;
        if (places.pointers != NULL) {
            value = places.pointers[row];
        } else if (places.array.first != NULL) {
            value = places.array.first + row * places.array.stride;
        } else {
            value = qn_iter_item(chunk.it, term->fetch, row);
        }
        const void *field = value != NULL ? qn_field_in(path, value) : NULL;
        space->absent[i] = field == NULL;
        any_absent |= field == NULL;
        qn_string text = NULL;
        if (foreign != NULL && field != NULL) {
            text = qn_string_read(foreign, field);
            field = (const void *)&text;
        }
        qn_copy_bytes(buffer + i * size, field != NULL ? field : &zero_of_any_kind, size);
    }
    return (qn_term_values){
        {buffer, size, term->kind}, any_absent ? space->absent : NULL, chunk.count};
}

// A row that is absent for any other reason has the null entity too.
static const bool *find_null_entities(qn_term_values values, qn_summary_space *space) {
    bool any = false;
    for (size_t i = 0; i < values.count; i++) {
        space->absent[i] = *(const qn_entity *)qn_term_value_at(values, i) == 0;
        any |= space->absent[i];
    }
    return any ? space->absent : NULL;
}

qn_term_values qn_summary_read(const qn_summary_term *term, qn_summary_chunk chunk,
                               qn_summary_space *space) {
    assert(chunk.count > 0 && chunk.count <= QN_SUMMARY_CHUNK);
    qn_term_values values;
    if (lies_in_array(term)) {
        values = read_array(term, chunk, space);
    } else if (term->source == QN_SOURCE_FIELD) {
        values = read_scattered(term, chunk, space);
    } else if (term->source == QN_SOURCE_PRESENCE) {
        values = read_presence(term, chunk);
    } else if (term->source == QN_SOURCE_TARGET) {
        values = read_targets(term, chunk, space);
    } else {
        values = all_absent(term, chunk.count, space);
    }
    if (term->kind == QN_KIND_ENTITY) {
        values.absent = find_null_entities(values, space);
    }
    return values;
}
