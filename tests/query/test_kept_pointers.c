// Writes through a pointer that was handed out before a reader of changes went by.
#include "crowd.h"

static void each_write_is_seen_once_and_none_is_made_up(void **state) {
    qn_world *world = crowded(*state);
    // It is older than the component's first watcher.
    Health *health = qn_get_mut(world, crowd[7], Health);
    qn_query *hurt = caught_up(*state, ">Health");
    for (int hp = 1; hp < 4; hp++) {
        assert_visits_none(hurt);
        health->hp = hp;
        assert_visits(hurt, crowd[7]);
    }
    health->hp = 9;
    assert_int_equal(qn_query_match(hurt, crowd[7], NULL), QN_MATCH_YES);
    assert_visits(hurt, crowd[7]);
    health->history[2] = 1;
    assert_int_equal(qn_query_count(hurt), 1);
}

static void a_write_to_any_byte_is_seen_whatever_the_size(void **state) {
    qn_world *world = ((fixture *)*state)->world;
    for (size_t size = 1; size <= 20; size++) {
        char name[] = {'S', (char)('a' + size), 0};
        char filter[] = {'>', name[0], name[1], 0};
        qn_type type = {.name = name, .kind = QN_KIND_STRUCT, .size = size, .align = 1};
        qn_component component = qn_component_register(world, &(qn_component_desc){.type = &type});
        qn_entity entity = qn_spawn(world);
        assert_ok(qn_add_id(world, entity, component));
        char *bytes = qn_get_mut_id(world, entity, component, size);
        qn_query *written = qn_query_of(world, filter);
        assert_visits(written, entity);
        for (size_t i = 0; i < 2 * size; i++) {
            // The second write to each byte puts it back as it was at first.
            bytes[i / 2] ^= 1;
            assert_visits(written, entity);
            assert_visits_none(written);
        }
        qn_query_destroy(written);
    }
}

static void any_number_of_pointers_may_be_kept(void **state) {
    qn_world *world = crowded(*state);
    for (int watched = 0; watched < 2; watched++) {
        Health *kept[CROWD];
        for (int i = 0; i < CROWD; i++) {
            kept[i] = qn_get_mut(world, crowd[i], Health);
        }
        qn_query *hurt = caught_up(*state, ">Health");
        kept[3]->hp++;
        kept[CROWD - 1]->hp++;
        assert_visits(hurt, crowd[3], crowd[CROWD - 1]);
        qn_spawn(world);
    }
}

static void the_last_write_before_the_pointer_ends_is_seen(void **state) {
    qn_world *world = crowded(*state);
    Health *health = qn_get_mut(world, crowd[0], Health);
    Health *doomed = qn_get_mut(world, crowd[1], Health);
    qn_query *hurt = caught_up(*state, ">Health");
    health->hp = 5;
    doomed->hp = 5;
    assert_ok(qn_add(world, crowd[0], Enemy));
    assert_ok(qn_despawn(world, crowd[1]));
    assert_visits(hurt, crowd[0]);
}

static void a_monitor_sees_it(void **state) {
    qn_world *world = crowded(*state);
    qn_monitor *strong = qn_monitor_create(world, &(qn_monitor_desc){.filter = "Health.hp > 5"});
    Health *health = qn_get_mut(world, crowd[2], Health);
    qn_turnover turnover;
    assert_ok(qn_monitor_poll(strong, false, &turnover));
    health->hp = 6;
    assert_ok(qn_monitor_poll(strong, false, &turnover));
    assert_int_equal(turnover.entered_count, 1);

    qn_monitor_destroy(strong);
}

static void strings_lists_links_and_resources_count(void **state) {
    qn_world *world = crowded(*state);
    const qn_type *type = qn_component_get_info(world, QN_ID(Title))->type;
    assert_ok(qn_link(world, crowd[1], Likes, crowd[2]));
    assert_ok(qn_link(world, crowd[1], Likes, crowd[3]));
    assert_ok(qn_set_resource(world, Armor, {1}));
    assert_ok(qn_add(world, crowd[0], Title));
    Title *title = qn_get_mut(world, crowd[0], Title);
    assert_ok(qn_list_resize(world, type->fields[2].type, &title->years, 3));
    Likes *liking = qn_get_link_mut(world, crowd[1], Likes, crowd[3]);
    Armor *armor = qn_get_resource_mut(world, Armor);
    qn_query *changed = caught_up(*state, ">Title | >Likes | >Armor allow(IsResource)");

    title->years.items[2] = 1999;
    assert_visits(changed, crowd[0]);
    assert_ok(qn_string_set(world, &title->text, "earl"));
    assert_visits(changed, crowd[0]);
    liking->weight = 2;
    assert_visits(changed, crowd[1]);
    armor->rating = 2;
    assert_visits(changed, qn_resource_entity(world, Armor));
}

static void a_batch_may_be_written_after_a_reader_within_its_loop(void **state) {
    crowded(*state);
    qn_query *all = fixture_query(*state, "mut Health");
    qn_query *hurt = NULL;
    for (int round = 1; round < 3; round++) {
        qn_entity last = 0;
        for (qn_iter it = qn_query_iter(all); qn_next(&it);) {
            Health *health = qn_write(&it, Health);
            hurt = hurt != NULL ? hurt : fixture_query(*state, ">Health");
            sample_run(hurt);
            health[it.count - 1].hp = round;
            last = it.entities[it.count - 1];
        }
        assert_visits(hurt, last);
    }
}

static void a_query_does_not_see_its_own_writes_to_a_value_on_loan(void **state) {
    qn_world *world = crowded(*state);
    qn_query *heal = caught_up(*state, "mut Health, >Health");
    qn_get_mut(world, crowd[4], Health)->hp = 1;
    for (qn_iter it = qn_query_iter(heal); qn_next(&it);) {
        qn_write(&it, Health)->hp++;
    }
    assert_int_equal(qn_get(world, crowd[4], Health)->hp, 2);
    assert_visits_none(heal);
}

static void without_memory_a_reader_sees_too_much_rather_than_too_little(void **state) {
    fixture *test = *state;
    qn_world *world = crowded(test);
    qn_query *hurt = caught_up(test, ">Health");
    Health *health = qn_get_mut(world, crowd[9], Health);
    allocator_fail(&test->allocator, 1, FAIL_FROM_THEN_ON);
    assert_visits(hurt, crowd[9]);
    allocator_recover(&test->allocator);
    health->hp = 3;
    assert_int_equal(sample_run(hurt), CROWD);

    qn_spawn(world);
    sample_run(hurt);
    assert_visits_none(hurt);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        STORAGE_TESTS(each_write_is_seen_once_and_none_is_made_up),
        STORAGE_TESTS(a_write_to_any_byte_is_seen_whatever_the_size),
        STORAGE_TESTS(any_number_of_pointers_may_be_kept),
        STORAGE_TESTS(the_last_write_before_the_pointer_ends_is_seen),
        STORAGE_TESTS(a_monitor_sees_it),
        STORAGE_TESTS(strings_lists_links_and_resources_count),
        STORAGE_TESTS(a_batch_may_be_written_after_a_reader_within_its_loop),
        STORAGE_TESTS(a_query_does_not_see_its_own_writes_to_a_value_on_loan),
        STORAGE_TESTS(without_memory_a_reader_sees_too_much_rather_than_too_little),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
