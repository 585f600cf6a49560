#include "scene/resolve/symmetry.h"
#include "scene/common/sorted.h"

typedef struct pairing {
    qn_load *load;
    qn_description *description;
    qn_sorted_list stated;   // the symmetric links, by relation, source and target
    qn_sorted_list partners; // those with one target, by relation and by each of their ends
} pairing;

static const qn_described_type *relation_of(const pairing *p, const qn_described_link *link) {
    return qn_type_at(p->description, link->value.type);
}

static bool is_in_scene(const pairing *p, uint32_t end) {
    return end < p->description->keys.entries.count;
}

static const char *name_of(const pairing *p, uint32_t end) {
    const qn_keys *keys = &p->description->keys;
    if (is_in_scene(p, end)) {
        return qn_keys_text(keys, qn_keys_at(keys, end)->key);
    }
    return end == QN_TARGET_HOST ? "the host"
                                 : p->description->bindings.items[end - keys->entries.count].name;
}

static void list_links(pairing *p) {
    for (uint32_t i = 0; i < p->description->links.count; i++) {
        const qn_described_link *link = qn_described_link_at(p->description, i);
        const qn_component_options is = relation_of(p, link)->is;
        if (!is.symmetric) {
            continue;
        }
        qn_sorted_add(p->load, &p->stated, link->value.type, link->source, link->target, i);
        if (!is.many) {
            qn_sorted_add(p->load, &p->partners, link->value.type, link->source, 0, i);
            qn_sorted_add(p->load, &p->partners, link->value.type, link->target, 0, i);
        }
    }
    qn_sorted_sort(&p->stated);
    qn_sorted_sort(&p->partners);
}

static bool have_same_key(const qn_sorted_list *list, uint32_t later) {
    return memcmp(list->items[later - 1].key, list->items[later].key, sizeof list->items->key) == 0;
}

static void check_repeats(const pairing *p) {
    for (uint32_t i = 1; i < p->stated.count; i++) {
        if (have_same_key(&p->stated, i)) {
            const qn_described_link *link =
                qn_described_link_at(p->description, p->stated.items[i].index);
            qn_load_fail(p->load, qn_load_enter_file(p->load, link->where), QN_ERROR_CONFLICT,
                         "%s: this link from '%.100s' repeats an earlier one",
                         relation_of(p, link)->type->name, name_of(p, link->source));
        }
    }
}

static uint32_t other_end(const qn_described_link *link, uint32_t end) {
    return link->source == end ? link->target : link->source;
}

static void check_partners(const pairing *p) {
    for (uint32_t i = 1; i < p->partners.count; i++) {
        const qn_sorted_entry *entry = &p->partners.items[i];
        const uint32_t end = (uint32_t)entry->key[1];
        const qn_described_link *earlier = qn_described_link_at(p->description, entry[-1].index);
        const qn_described_link *link = qn_described_link_at(p->description, entry->index);
        if (have_same_key(&p->partners, i) && other_end(earlier, end) != other_end(link, end)) {
            qn_load_fail(
                p->load, qn_load_enter_file(p->load, link->where), QN_ERROR_CONFLICT,
                "%s is symmetric and allows one partner, but '%.60s' has both '%.60s' and '%.60s'",
                relation_of(p, link)->type->name, name_of(p, end),
                name_of(p, other_end(earlier, end)), name_of(p, other_end(link, end)));
        }
    }
}

// Each link needs data of its own, as its references are translated in place.
static void copy_data(const pairing *p, qn_described_link *to, const qn_described_link *from) {
    if (from->value.data == NULL) {
        return;
    }
    const qn_type *type = relation_of(p, from)->type;
    qn_value_pool *pool = &p->description->pool;
    qn_place place = qn_load_enter_file(p->load, from->where);
    to->value.data = qn_value_pool_convert(p->load, pool, place, type, type, from->value.data);
    if (to->value.data == NULL) {
        qn_load_fail_from_core(p->load, place, NULL);
        return;
    }
    to->value.number = qn_value_pool_newest(pool, type);
}

// A side that gives no data takes that of the other.
static void share_data(const pairing *p, qn_described_link *earlier, qn_described_link *link) {
    const qn_type *type = relation_of(p, link)->type;
    if (link->value.data == NULL) {
        copy_data(p, link, earlier);
    } else if (earlier->value.data == NULL) {
        copy_data(p, earlier, link);
    } else if (!qn_value_equal(type, earlier->value.data, link->value.data)) {
        qn_load_fail(p->load, qn_load_enter_file(p->load, link->where), QN_ERROR_CONFLICT,
                     "%s is symmetric, but '%.60s' and '%.60s' give their link different data",
                     type->name, name_of(p, earlier->source), name_of(p, link->source));
    }
}

static void pair_up(const pairing *p) {
    const uint32_t count = p->description->links.count;
    for (uint32_t i = 0; i < count; i++) {
        qn_described_link *link = qn_described_link_at(p->description, i);
        if (!relation_of(p, link)->is.symmetric || !is_in_scene(p, link->target)) {
            continue;
        }
        uint32_t back = qn_sorted_find(&p->stated, link->value.type, link->target, link->source);
        if (back < i) {
            share_data(p, qn_described_link_at(p->description, back), link);
        } else if (back == QN_NO_INDEX) {
            qn_described_link implied = *link;
            implied.source = link->target;
            implied.target = link->source;
            copy_data(p, &implied, link);
            qn_load_push(p->load, &p->description->links, implied);
        }
        if (p->load->stopped) {
            return;
        }
    }
}

void qn_resolve_symmetry(qn_load *load, qn_description *description) {
    bool any_symmetric = false;
    for (uint32_t i = 0; i < description->types.count; i++) {
        any_symmetric |= qn_type_at(description, i)->is.symmetric;
    }
    if (!any_symmetric) {
        return;
    }
    pairing p = {.load = load, .description = description};
    list_links(&p);
    check_repeats(&p);
    check_partners(&p);
    if (!qn_load_failed(load)) {
        pair_up(&p);
    }
    qn_heap_free(load->heap, p.stated.items);
    qn_heap_free(load->heap, p.partners.items);
}
