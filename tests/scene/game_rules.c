// What docs/reference/reloading.md says that a reload must do to the game.
#include "game.h"

#include <string.h>

typedef struct rules {
    const thing *old;
    const thing *file;
    const thing *live;
    thing *expected;
    bool reset;
    bool fresh[THINGS]; // the file's meaning of this number has a new handle
} rules;

static bool lasts(const rules *r, int entity) {
    return entity == HOST || (entity >= 0 && r->expected[entity].there);
}

static bool differs(const rules *r, int old, int now) {
    return r->reset || old != now || (now >= 0 && now < ALL && r->fresh[now]);
}

static void expect_values(const rules *r, const thing *old, const thing *file, thing *t) {
    bool a = r->reset || !old->has_pair || old->a != file->a;
    bool b = r->reset || !old->has_pair || old->b != file->b;
    if (file->has_pair && (a || b)) {
        t->a = a || !t->has_pair ? file->a : t->a;
        t->b = b || !t->has_pair ? file->b : t->b;
        t->has_pair = true;
    } else if (old->has_pair && !file->has_pair) {
        t->has_pair = false;
        t->a = t->b = 0;
    }
    if (file->has_ref && (!old->has_ref || differs(r, old->who, file->who))) {
        t->has_ref = true;
        t->who = file->who;
    } else if (old->has_ref && !file->has_ref) {
        t->has_ref = false;
        t->who = NONE;
    }
}

static void expect_links(const rules *r, const thing *old, const thing *file, thing *t) {
    if (file->aims == NONE
            ? old->aims != NONE
            : differs(r, old->aims, file->aims) && (old->aims != NONE || lasts(r, file->aims))) {
        t->aims = file->aims;
    }
    for (int j = 0; j < LISTED; j++) {
        if (old->likes[j] != file->likes[j] || (file->likes[j] != 0 && differs(r, j, j))) {
            t->likes[j] = file->likes[j];
        }
    }
    if (differs(r, old->parent, file->parent) && lasts(r, file->parent)) {
        t->parent = file->parent;
    }
}

static void expect_lives(rules *r, const bool *unborn) {
    for (int i = 0; i < THINGS; i++) {
        r->expected[i] = r->live[i];
        r->expected[i].there &= i >= LISTED || r->file[i].there;
    }
    for (int round = 0; round < LISTED; round++) {
        for (int i = 0; i < LISTED; i++) {
            if (r->file[i].there && !r->expected[i].there &&
                (r->reset || !r->old[i].there || unborn[i]) && lasts(r, r->file[i].parent)) {
                r->expected[i] = (thing){.there = true, .who = NONE, .parent = NONE, .aims = NONE};
                r->fresh[i] = true;
            }
        }
    }
}

static void expect(rules *r, const bool *unborn) {
    static const thing nothing = {.who = NONE, .parent = NONE, .aims = NONE};
    expect_lives(r, unborn);
    expect_values(r, &r->old[HOST], &r->file[HOST], &r->expected[HOST]);
    for (int i = 0; i < THINGS; i++) {
        thing *t = &r->expected[i];
        if (!t->there) {
            memset(t, 0, sizeof *t);
            continue;
        }
        if (i < LISTED) {
            expect_values(r, r->fresh[i] ? &nothing : &r->old[i], &r->file[i], t);
            expect_links(r, r->fresh[i] ? &nothing : &r->old[i], &r->file[i], t);
        }
        while (t->parent != NONE && !lasts(r, t->parent)) {
            t->parent = r->live[t->parent].parent;
        }
        t->who = lasts(r, t->who) ? t->who : NONE;
        t->aims = lasts(r, t->aims) ? t->aims : NONE;
        for (int j = 0; j < ALL; j++) {
            t->likes[j] = lasts(r, j) ? t->likes[j] : 0;
        }
    }
}

static bool same(const thing *a, const thing *b) {
    return a->there == b->there && a->has_pair == b->has_pair && a->has_ref == b->has_ref &&
           a->a == b->a && a->b == b->b && a->who == b->who && a->parent == b->parent &&
           a->aims == b->aims && memcmp(a->likes, b->likes, sizeof a->likes) == 0;
}

// Which move gives way is the reload's choice, but it must be on a cycle, and go where the file
// says.
static bool break_cycles(const rules *r, const thing *actual, int top) {
    bool any = false;
    for (int round = 0; round < LISTED; round++) {
        bool on_cycle[LISTED];
        for (int i = 0; i < LISTED; i++) {
            on_cycle[i] = r->expected[i].there && is_within(r->expected, r->expected[i].parent, i);
            any |= on_cycle[i];
        }
        for (int i = 0; i < LISTED; i++) {
            int home =
                r->file[i].parent != HOST && lasts(r, r->file[i].parent) ? r->file[i].parent : top;
            if (on_cycle[i] && actual[i].parent == home) {
                r->expected[i].parent = home;
            }
        }
    }
    return any;
}

static int position(const row *list, int item) {
    for (int i = 0; i < list->count; i++) {
        if (list->items[i] == item) {
            return i;
        }
    }
    return NONE;
}

static void add(row *list, int item) {
    list->items[list->count++] = item;
}

static row common(const row *list, const row *other) {
    row both = {0};
    for (int i = 0; i < list->count; i++) {
        if (position(other, list->items[i]) != NONE) {
            add(&both, list->items[i]);
        }
    }
    return both;
}

static bool same_row(row a, row b) {
    return a.count == b.count && memcmp(a.items, b.items, (size_t)a.count * sizeof *a.items) == 0;
}

// One list of links, in both files and at both times.
typedef struct history {
    row old;
    row file;
    row before;
    row after;
} history;

static bool file_reorders(const rules *r, const history *h) {
    row lasting = {0};
    for (int i = 0; i < h->old.count; i++) {
        if (lasts(r, h->old.items[i]) && !r->fresh[h->old.items[i]]) {
            add(&lasting, h->old.items[i]);
        }
    }
    return r->reset || !same_row(common(&lasting, &h->file), common(&h->file, &lasting));
}

// Adds what stands in `list` after `first`, which may be NONE for its beginning, up to a stop.
static void add_followers(row *ordered, const row *list, int first, const row *stops) {
    for (int i = position(list, first) + 1;
         i < list->count && position(stops, list->items[i]) == NONE; i++) {
        add(ordered, list->items[i]);
    }
}

// Each of the file's members that stayed leads the game's that followed it, and then the new ones
// that follow it in the file.
static row expect_order(const rules *r, const history *h, const row *stayed) {
    row listed = common(&h->file, &h->after);
    row leaders = file_reorders(r, h) ? common(&listed, stayed) : common(stayed, &listed);
    row ordered = {0};
    for (int i = NONE; i < leaders.count; i++) {
        int leader = i == NONE ? NONE : leaders.items[i];
        if (leader != NONE) {
            add(&ordered, leader);
        }
        add_followers(&ordered, stayed, leader, &leaders);
        add_followers(&ordered, &listed, leader, &leaders);
    }
    return ordered;
}

// Orphans come last, as if the game had added them. The order of several is left open.
static bool is_in_order(const rules *r, const history *h, list_kind kind) {
    row stayed = common(&h->before, &h->after);
    int orphans = 0;
    bool any_listed = false;
    for (int i = 0; kind == CHILDREN && i < h->after.count; i++) {
        int child = h->after.items[i];
        bool listed = position(&h->file, child) != NONE;
        bool placed =
            listed && (r->fresh[child] || differs(r, r->old[child].parent, r->file[child].parent));
        if (position(&h->before, child) == NONE && !placed) {
            add(&stayed, child);
            orphans++;
            any_listed |= listed;
        }
    }
    return (orphans > 1 && any_listed) || same_row(expect_order(r, h, &stayed), h->after);
}

static void fail_rules(const game *g, const version *old, const rules *r, const char *part, int i) {
    fail_test("%s of entity %d breaks the rules%s:\n%s\n%s", part, i, r->reset ? " of a reset" : "",
              write_version(old), write_version(&g->file));
}

bool check_reload(game *g, const version *old, const sight *before, bool resets) {
    thing expected[THINGS];
    sight after;
    rules r = {old->things, g->file.things, before->things, expected, resets, {0}};
    expect(&r, g->unborn);
    observe(g, &after);
    const int top = g->handles[HOST] != 0 ? HOST : NONE;
    bool cycle = break_cycles(&r, after.things, top);
    for (int i = 0; i < LISTED; i++) {
        g->unborn[i] = g->file.things[i].there && !expected[i].there &&
                       (resets || !old->things[i].there || g->unborn[i]);
    }
    for (int i = 0; i < THINGS; i++) {
        const thing *live = &before->things[i];
        expected[i].parent = expected[i].parent == HOST ? top : expected[i].parent;
        if (!same(&after.things[i], &expected[i])) {
            fail_rules(g, old, &r, "the state", i);
        }
        assert_true(!live->there || !expected[i].there || before->handles[i] == after.handles[i]);
        if (live->there && same(live, &expected[i]) &&
            before->references[i] == after.references[i]) {
            assert_int_equal(g->events[i], 0);
        }
        for (list_kind kind = cycle ? AIMERS : CHILDREN; kind < LIST_KINDS; kind++) {
            history h = {list_in_file(old, i, kind), list_in_file(&g->file, i, kind),
                         before->lists[i][kind], after.lists[i][kind]};
            if (!is_in_order(&r, &h, kind)) {
                fail_rules(g, old, &r,
                           kind == CHILDREN ? "the children's order" : "the links' order", i);
            }
        }
    }
    return cycle;
}
