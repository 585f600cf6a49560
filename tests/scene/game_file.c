// The game's level, and the edits of it.
#include "game.h"

bool is_within(const thing *things, int entity, int ancestor) {
    for (int steps = 0; entity >= 0 && entity < ALL && steps <= ALL; steps++) {
        if (entity == ancestor) {
            return true;
        }
        entity = things[entity].parent;
    }
    return false;
}

int pick(game *g, const thing *things, int count, int otherwise) {
    int entity = random_below(&g->random, count + 1);
    return entity < count && things[entity].there ? entity : otherwise;
}

static void drop_from_file(version *file, int dropped) {
    file->things[dropped].there = false;
    for (thing *t = file->things; t < file->things + THINGS; t++) {
        t->parent = t->parent == dropped ? file->things[dropped].parent : t->parent;
        t->who = t->who == dropped ? NONE : t->who;
        t->aims = t->aims == dropped ? NONE : t->aims;
        t->likes[dropped] = 0;
    }
}

static void edit_value(game *g, thing *t, int number, int other) {
    switch (random_below(&g->random, 4)) {
    case 0:
        t->has_pair = !t->has_pair;
        break;
    case 1:
        t->a = number;
        break;
    case 2:
        t->b = number - 1;
        break;
    default:
        t->has_ref = number > 1;
        t->who = other;
    }
}

// These two favour what would otherwise be rare: naming the dead or unborn, and closing a cycle.
static int pick_to_name(game *g) {
    int other = pick(g, g->file.things, LISTED, NONE);
    int next = pick(g, g->file.things, LISTED, NONE);
    return next != NONE && !qn_alive(g->test.world, g->handles[next]) ? next : other;
}

static int adopted_child(const game *g, int parent, int otherwise) {
    const qn_world *world = g->test.world;
    for (int i = 0; i < LISTED; i++) {
        if (g->file.things[i].there && !is_within(g->file.things, i, parent) &&
            qn_alive(world, g->handles[i]) &&
            qn_target(world, g->handles[i], ChildOf) == g->handles[parent]) {
            return i;
        }
    }
    return otherwise;
}

void edit_file(game *g, const version *old) {
    version *file = &g->file;
    int i = random_below(&g->random, LISTED + 1);
    int other = pick_to_name(g);
    int number = 1 + random_below(&g->random, 3);
    if (i == LISTED) {
        edit_value(g, &file->things[HOST], number, other);
        return;
    }
    thing *t = &file->things[i];
    if (!t->there) {
        if (!old->things[i].there) {
            *t = (thing){.there = true,
                         .has_pair = true,
                         .who = NONE,
                         .parent = other == NONE ? HOST : other,
                         .aims = NONE};
            file->keys[i] = ++g->next_key;
        }
        return;
    }
    switch (random_below(&g->random, 14)) {
    case 0:
        drop_from_file(file, i);
        break;
    case 1:
    case 2:
    case 3:
    case 4:
        edit_value(g, t, number, other);
        break;
    case 5:
    case 6:
        other = number > 1 ? adopted_child(g, i, other) : other;
        t->parent = other == NONE ? HOST : is_within(file->things, other, i) ? t->parent : other;
        break;
    case 7:
        t->aims = other;
        break;
    case 8:
    case 9:
        t->likes[other == NONE ? i : other] = number - 1;
        break;
    case 10:
        file->renamed_from[i] = old->things[i].there ? old->keys[i] : 0;
        file->keys[i] = ++g->next_key;
        break;
    case 11:
        file->extra_fields = number - 1;
        break;
    default:
        file->rank[i] = random_below(&g->random, 1000) * LISTED + i;
    }
}

static int next_by_rank(const version *file, int after) {
    int next = NONE;
    for (int i = 0; i < LISTED; i++) {
        if (file->things[i].there && (after == NONE || file->rank[i] > file->rank[after]) &&
            (next == NONE || file->rank[i] < file->rank[next])) {
            next = i;
        }
    }
    return next;
}

static void write_values(draft *text, const version *file, const thing *t) {
    if (t->has_pair && t->b == 0) {
        draft_add(text, "Pair: {a: %d}, ", t->a);
    } else if (t->has_pair) {
        draft_add(text, "Pair: [%d, %d], ", t->a, t->b);
    }
    if (t->has_ref && t->who == NONE) {
        draft_add(text, "Ref: {}, ");
    } else if (t->has_ref) {
        draft_add(text, "Ref: k%d, ", file->keys[t->who]);
    }
    if (t->aims != NONE) {
        draft_add(text, "Aims: k%d, ", file->keys[t->aims]);
    }
}

static void write_children(draft *text, const version *file, int parent) {
    for (int i = NONE; (i = next_by_rank(file, i)) != NONE;) {
        const thing *t = &file->things[i];
        if (t->parent != parent) {
            continue;
        }
        draft_add(text, "k%d: {Own: {n: %d}, ", file->keys[i], i);
        if (i % 2 == 1) {
            draft_add(text, "id: e%d, ", i);
        } else if (file->renamed_from[i] != 0) {
            draft_add(text, "was: k%d, ", file->renamed_from[i]);
        }
        write_values(text, file, t);
        draft_add(text, "Likes: [");
        for (int j = NONE; (j = next_by_rank(file, j)) != NONE;) {
            if (t->likes[j] != 0) {
                draft_add(text, "{to: k%d, weight: %d}, ", file->keys[j], t->likes[j]);
            }
        }
        draft_add(text, "], children: {");
        write_children(text, file, i);
        draft_add(text, "}},\n");
    }
}

char *write_version(const version *file) {
    static const char *const fields[] = {"", "s: {type: string, default: x}, ",
                                         "l: [f32], s: {type: u8, default: 2}, "};
    draft text = {0};
    draft_add(&text, "types: {Own: {%sn: i32}}\nresources: {", fields[file->extra_fields]);
    write_values(&text, file, &file->things[HOST]);
    draft_add(&text, "}\nentities: {");
    write_children(&text, file, HOST);
    draft_add(&text, "}\n");
    return text.text;
}

static void add_as_written(row *all, const version *file, int parent) {
    for (int i = NONE; (i = next_by_rank(file, i)) != NONE;) {
        if (file->things[i].parent == parent) {
            all->items[all->count++] = i;
            add_as_written(all, file, i);
        }
    }
}

row list_in_file(const version *file, int owner, list_kind kind) {
    row list = {0};
    if (kind == LIKED) {
        for (int i = NONE; (i = next_by_rank(file, i)) != NONE;) {
            list.items[list.count] = i;
            list.count += file->things[owner].there && file->things[owner].likes[i] != 0;
        }
        return list;
    }
    row all = {0};
    add_as_written(&all, file, HOST);
    for (int i = 0; i < all.count; i++) {
        const thing *t = &file->things[all.items[i]];
        list.items[list.count] = all.items[i];
        list.count += kind == CHILDREN ? t->parent == owner
                      : kind == AIMERS ? t->aims == owner
                                       : owner != HOST && t->likes[owner] != 0;
    }
    return list;
}
