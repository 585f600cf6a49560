// A C++ type that cannot be handled as bytes is refused until it has hooks.
#include <quoin/quoin.h>

#include <new>
#include <string>
#include <tuple>
#include <utility>

#include <csetjmp>
#include <cstdarg>
extern "C" {
#include <cmocka.h>
}

struct Label {
    std::string text;
};
QN_OPAQUE(Label);
QN_COMPONENT(Sign, (int, height), (Label, label));
QN_COMPONENT(Fingerpost, (Label, arms, 4));
QN_COMPONENT(Notices, (Label, pinned, QN_LIST));

struct Shop {
    Label front;
    std::string till;
};
QN_REFLECT(Shop, (Label, front));

struct Ring {
    Ring() : next(this) {
    }
    Ring(const Ring &) : next(this) {
    }
    Ring *next;
};
QN_OPAQUE(Ring);

struct Plain {
    int count = 3;
    std::pair<int, float> pair;
    std::tuple<int, int> tuple;
};
QN_OPAQUE(Plain);

template <class T> static qn_hooks hooks_of() {
    qn_hooks hooks = {};
    hooks.init = [](void *value, void *) { new (value) T(); };
    hooks.copy = [](void *to, const void *from, void *) {
        new (to) T(*static_cast<const T *>(from));
        return true;
    };
    hooks.move = [](void *to, void *from, void *) {
        new (to) T(std::move(*static_cast<T *>(from)));
        static_cast<T *>(from)->~T();
    };
    hooks.free = [](void *value, void *) { static_cast<T *>(value)->~T(); };
    return hooks;
}

static int create_world(void **state) {
    qn_world *world = qn_world_create(nullptr);
    qn_world_set_error_handler(world, {});
    *state = world;
    return 0;
}

static int destroy_world(void **state) {
    qn_world_destroy(static_cast<qn_world *>(*state));
    return 0;
}

static void assert_said(const qn_world *world, const char *part) {
    assert_non_null(strstr(qn_last_error(world)->message, part));
}

static void every_way_to_a_world_refuses_it(void **state) {
    auto *world = static_cast<qn_world *>(*state);
    for (const qn_type *type :
         {QN_TYPE(Label), QN_TYPE(Sign), QN_TYPE(Fingerpost), QN_TYPE(Notices), QN_TYPE(Shop)}) {
        qn_component_desc desc = {};
        desc.type = type;
        assert_int_equal(qn_component_register_types(world, &type, 1), QN_ERROR_INVALID);
        assert_said(world, "hooks that it lacks: init move free");
        assert_int_equal(qn_component_register(world, &desc).id, 0);
        assert_int_equal(qn_component_migrate(world, &desc), QN_ERROR_INVALID);
        assert_null(qn_type_create(world, type));
    }
    assert_int_equal(qn_spawn(world, QN(Label, {"lost"})), 0);
    assert_int_equal(QN_REGISTER(world, Plain), QN_OK);
}

static void it_needs_a_hook_for_each_member_that_is_not_trivial(void **state) {
    auto *world = static_cast<qn_world *>(*state);
    qn_hooks hooks = hooks_of<Label>();
    hooks.move = nullptr;
    assert_int_equal(qn_register(world, Label, .hooks = hooks).id, 0);
    assert_said(world, "Label is a C++ type that cannot be handled as bytes");
    assert_said(world, "lacks: move");

    hooks = hooks_of<Ring>();
    hooks.free = nullptr;
    assert_int_equal(QN_REGISTER(world, Ring), QN_ERROR_INVALID);
    assert_int_not_equal(qn_register(world, Ring, .hooks = hooks).id, 0);
}

static void with_hooks_it_lives_through_moves_alone_and_in_other_types(void **state) {
    auto *world = static_cast<qn_world *>(*state);
    assert_int_not_equal(qn_register(world, Label, .hooks = hooks_of<Label>()).id, 0);
    assert_int_equal(QN_REGISTER(world, Label, Sign, Fingerpost, Notices), QN_OK);
    const std::string longer(100, 'x');
    qn_entity first = qn_spawn(world, QN(Label, {"short"}), QN(Sign, {2, {longer}}));
    for (int i = 0; i < 100; i++) {
        assert_int_not_equal(qn_spawn(world, QN(Label), QN(Sign)), 0);
    }
    assert_int_equal(qn_add(world, first, Fingerpost), QN_OK);
    assert_true(qn_get(world, first, Label)->text == "short");
    assert_true(qn_get(world, first, Sign)->label.text == longer);
    assert_true(qn_get(world, first, Fingerpost)->arms[3].text.empty());

    // The hooks of its label do not look after its till.
    assert_int_equal(QN_REGISTER(world, Shop), QN_ERROR_INVALID);
}

static void the_hooks_of_a_struct_look_after_its_fields_but_not_the_items_of_a_list(void **state) {
    auto *world = static_cast<qn_world *>(*state);
    assert_int_not_equal(qn_register(world, Sign, .hooks = hooks_of<Sign>()).id, 0);
    assert_int_equal(QN_REGISTER(world, Sign), QN_OK);
    assert_true(qn_get(world, qn_spawn(world, QN(Sign, {1, {"stop"}})), Sign)->label.text ==
                "stop");
    assert_int_equal(qn_register(world, Notices, .hooks = hooks_of<Notices>()).id, 0);
}

#define WORLD_TEST(test) cmocka_unit_test_setup_teardown(test, create_world, destroy_world)

int main() {
    const CMUnitTest tests[] = {
        WORLD_TEST(every_way_to_a_world_refuses_it),
        WORLD_TEST(it_needs_a_hook_for_each_member_that_is_not_trivial),
        WORLD_TEST(with_hooks_it_lives_through_moves_alone_and_in_other_types),
        WORLD_TEST(the_hooks_of_a_struct_look_after_its_fields_but_not_the_items_of_a_list),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
