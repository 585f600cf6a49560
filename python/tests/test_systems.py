"""Systems and observers, their exceptions, threads and Ctrl-C."""

import copy
import gc
import signal
import subprocess
import sys
import threading
import traceback

import pytest
from things import Everything, Health, Position

import quoin


def test_order_conditions_and_timers(world):
    log = []

    @world.system()
    def second(dt):
        log.append(dt)

    @world.system(before=second)
    def first(dt):
        log.append("first")

    world.system(when="Sheep", name="sheep")(lambda dt: log.append("sheep"))
    world.system(every=0.2, name="slow")(lambda dt: log.append("slow"))
    world.system(schedule="setup", name="setup")(lambda dt: log.append("setup"))
    world.step(schedule="setup")
    world.step(0.1)
    world.spawn("Sheep")
    world.enable_system(first, False)
    world.step(0.1)
    assert log == ["setup", "first", 0.1, 0.1, "sheep", "slow"]
    assert "second" in world.explain_schedule()
    world.remove_system(second)
    assert world.systems() == ["first", "sheep", "slow", "setup"]


def test_only_defining_a_function_again_replaces_its_system(world):
    log = []
    for number in (1, 2):

        @world.system()
        def closure(dt, number=number):
            log.append(number)

    world.system()(lambda dt: log.append(3))
    world.system()(lambda dt: log.append(4))

    @world.system()
    def edited(dt):
        log.append("old")

    @world.system()
    def edited(dt):  # noqa: F811
        log.append(5)

    world.step()
    assert log == [1, 2, 3, 4, 5]


def test_a_system_spawns_links_and_stops_the_run(world):
    world.start_clock()
    root = world.spawn()

    @world.system("Health")
    def breed(query, dt):
        young = world.spawn_many(2, Health)
        world.set_many(young, Health={"hp": world.clock.steps})
        world.link_many(young, "ChildOf", [root, root])
        if len(query) == 4:
            world.stop()

    assert world.run(100) == 3
    assert list(world.get_many(world.sources(root, "ChildOf"), "Health.hp")) == [1, 1, 2, 2, 3, 3]


def test_an_exception_keeps_its_traceback_and_skips_the_rest_of_the_step(world):
    log = []

    def deep_inside():
        raise ZeroDivisionError("no sheep")

    @world.system()
    def faulty(dt):
        world.spawn("Sheep")
        deep_inside()

    world.system(name="later")(log.append)
    with pytest.raises(ZeroDivisionError, match="no sheep") as caught:
        world.step()
    assert [frame.name for frame in traceback.extract_tb(caught.tb)][-2:] == [
        "faulty",
        "deep_inside",
    ]
    assert caught.value.__notes__ == ["in the system 'faulty'"]
    assert (log, len(world.query("Sheep"))) == ([], 1)
    world.remove_system(faulty)
    world.step()
    assert log == [1.0]


def test_an_error_that_a_system_catches_does_not_fail_the_step(world):
    caught = []

    @world.system("mut Health")
    def careful(query, dt):
        for mistake in (lambda: query.update("Health.hq = 1"), lambda: world.get(0, Health)):
            with pytest.raises(quoin.Error) as error:
                mistake()
            caught.append(error.type)

    world.step()
    assert caught == [quoin.NotFoundError, quoin.DeadEntityError]


def test_a_queued_change_that_fails_is_reported_by_the_step(world):
    a, b = world.spawn_many(2)
    world.observe("add", "Sheep")(lambda event: world.stats())

    @world.system()
    def tangle(dt):
        world.link(a, "ChildOf", b)
        world.link(b, "ChildOf", a)
        world.add(a, "Sheep")

    world.system(name="later")(lambda dt: world.stats())
    with pytest.raises(quoin.CycleError, match=r"tangle.*ChildOf"):
        world.step()


def test_observers(world):
    world.relation("Likes", "weight: f32")
    log = []
    for on, component in (("add", Health), ("remove", Health), ("link", "Likes"), ("emit", Health)):
        world.observe(on, component, name=on)(lambda event, on=on: log.append((on, *event[:2])))

    @world.observe("set", Health, old=True)
    def hurt(event):
        log.append((event.old and event.old.hp, event.value.hp))
        if event.value.hp == 0:
            world.despawn(event.entity)

    a, b = world.spawn(Health(3)), world.spawn()
    world.link(a, "Likes", b)
    world.emit(None, Health(1))
    world.ref(a, Health).hp = 2
    world.query("mut Health").update("Health.hp -= 1")
    world.set_many([a], "Health.hp", 0)
    assert log == [
        ("add", a, None),
        (None, 3),
        ("link", a, b),
        ("emit", None, None),
        (3, 2),
        (2, 1),
        (1, 0),
        ("remove", a, None),
    ]
    world.remove_observer(hurt)
    world.enable_observer("add", False)
    log.clear()
    world.spawn(Health)
    assert log == []


def test_an_observers_exception_is_raised_by_the_call_whose_change_stands(world):
    heard = []
    world.observe("add", Health)(lambda event: 1 / 0)
    world.observe("add", Health)(heard.append)
    with pytest.raises(ZeroDivisionError):
        world.spawn_many(3, Health)
    assert len(heard) == len(world.query("Health")) == 3


def test_observers_that_set_each_other_off_for_ever_are_stopped():
    world = quoin.World(max_reactions=50)
    world.component(Health)
    world.observe("set", Health)(lambda event: world.set(event.entity, Health(event.value.hp + 1)))
    with pytest.raises(quoin.CycleError):
        world.spawn(Health)


REFUSED = {
    "step": lambda world: world.step(),
    "close": lambda world: world.close(),
    "clear": lambda world: world.clear(),
    "register": lambda world: world.component("Wolf"),
    "migrate": lambda world: world.migrate("Health", "hp: f64"),
    "checkpoint": lambda world: world.checkpoint(),
    "load": lambda world: world.load_bytes(world.save_bytes(), replace=True),
    "scene": lambda world: world.load_scene(text="entities: []"),
    "copy": lambda world: world.__getstate__(),
}


@pytest.mark.parametrize("call", REFUSED)
def test_what_a_callback_may_not_do(world, call):
    world.observe("add", Health)(lambda event: REFUSED[call](world))
    with pytest.raises(quoin.StateError):
        world.spawn(Health)
    world.system()(lambda dt: REFUSED[call](world))
    with pytest.raises(quoin.StateError):
        world.step()
    assert len(world.query("Health")) == 1


def test_a_callback_may_remove_itself_and_drop_what_called_it(world):
    queries = [world.query("mut Health")]
    world.spawn_many(3, Health)
    heard = []

    @world.observe("set", Health)
    def once(event):
        world.remove_observer(once)
        heard.append(queries.pop().update("Health.hp += 1"))
        gc.collect()

    @world.system("Health")
    def single(query, dt):
        world.remove_system(single)
        queries[0].update("Health.hp += 1")
        heard.append(query)

    world.run(2)
    assert heard[1:] == [3]
    assert set(world.query("Health").arrays()["Health.hp"]) == {12}
    with pytest.raises(quoin.StateError, match="only while that system runs"):
        heard[0].count()


def test_a_conversion_or_a_finaliser_cannot_get_into_the_middle_of_a_call(world):
    entity = world.spawn(Health(1))
    refusals = []

    class Sneaky:
        def __index__(self):
            for attempt in (world.clear, world.close, lambda: world.despawn(entity)):
                with pytest.raises(quoin.StateError):
                    attempt()
            return 7

        def __call__(self, dt):
            pass

        def __del__(self):
            try:
                world.spawn()
            except quoin.StateError as error:
                refusals.append(error)

    value = Sneaky()
    world.set(entity, Health={"hp": value})
    world.system(name="sneaky")(value)
    del value
    world.remove_system("sneaky")
    assert world.get(entity, Health).hp == 7
    assert len(refusals) == 1


def test_another_thread_is_refused_while_one_is_in_the_world(world):
    errors = []

    def intrude():
        for attempt in (world.spawn, world.step, world.close):
            try:
                attempt()
            except quoin.StateError as error:
                errors.append(error)

    @world.system()
    def wait_for_intruder(dt):
        thread = threading.Thread(target=intrude)
        thread.start()
        thread.join()

    world.step()
    assert len(errors) == 3
    assert "another thread" in str(errors[0])


def test_native_work_releases_the_gil(world):
    world.spawn_many(100_000, Position)
    query = world.query("mut Position")
    done = threading.Event()

    def work():
        while not done.is_set():
            query.update("Position.x = sqrt(Position.x + 1)")

    # No Python code runs within an update, so only there can this find the world in use.
    thread = threading.Thread(target=work)
    thread.start()
    try:
        assert any(repr(world) == "<World, in use>" for _ in range(10_000_000))
    finally:
        done.set()
        thread.join()


def test_ctrl_c_stops_a_run_and_leaves_the_world_usable(world):
    world.spawn_many(10, Position)
    world.start_clock()

    @world.system("mut Position")
    def move(query, dt):
        for batch in query.batches():
            if world.clock.steps == 3:
                signal.raise_signal(signal.SIGINT)
            batch["Position"]["x"] += 1

    # A process that a shell has started in the background ignores the signal.
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            world.run(1000)
    finally:
        signal.signal(signal.SIGINT, previous)
    world.run(2)
    assert set(world.query("Position").arrays()["Position.x"]) == {4}


def test_ctrl_c_stops_a_run_without_python_systems_and_a_huge_join(world):
    world.spawn_many(100_000, Health)
    pairs = world.query("@other, Health @other{Health}")
    previous = signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        for endless in (lambda: world.run(10**15), pairs.entities):
            signal.setitimer(signal.ITIMER_REAL, 0.02)
            with pytest.raises(KeyboardInterrupt):
                endless()
    finally:
        signal.signal(signal.SIGALRM, previous)
    assert len(world.query("Health")) == 100_000


def test_python_can_exit_with_arrays_loops_and_daemon_threads_left():
    program = """if True:
        import threading, quoin
        def make():
            world = quoin.World()
            world.component("P", "x: f32")
            world.spawn_many(10_000, "P")
            world.system("mut P")(lambda query, dt: query.update("P.x += 1"))
            return world
        threading.Thread(target=make().run, args=(10**12,), daemon=True).start()
        world = make()
        loop = world.query("mut P").batches()
        view = next(loop)["P.x"][:5]
        world.spawn("P")
    """
    ended = subprocess.run([sys.executable, "-c", program], capture_output=True, timeout=60)
    assert (ended.returncode, ended.stderr) == (0, b"")


@pytest.mark.skipif(sys.platform != "linux", reason="it limits memory in Linux's way")
@pytest.mark.parametrize(
    ("setup", "later"),
    [("", b"MemoryError 8000000.0 8000"), ("world.state('A', 'b')", b"ClosedError 8000000.0")],
)
def test_without_memory_to_copy_a_kept_column_no_row_moves(setup, later):
    program = f"""if True:
        import resource, quoin
        world = quoin.World()
        world.component("Big", "v: [f64, 1000]")
        world.spawn_many(8000, Big=dict(v=1))
        {setup}
        kept = []
        @world.system("mut Big")
        def keep(query, dt):
            kept.append(next(query.batches())["Big.v"])
            query.despawn()
        used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (used + 20_000_000, used + 20_000_000))
        for call in (world.step, world.spawn):
            try:
                call()
            except Exception as error:
                print(type(error).__name__)
        if {bool(setup)}:
            world.close()
        print(kept.pop().sum())
        if not world.closed:
            world.spawn()
            print(len(world.query("Big")))
    """
    ended = subprocess.run([sys.executable, "-c", program], capture_output=True, timeout=60)
    assert ended.stdout.split() == [b"MemoryError", *later.split()]


def test_a_set_that_waits_leaves_the_fields_that_it_does_not_name(world):
    world.component(Everything)
    world.relation("Knows", "weight: f32, since: i32", many=True, symmetric=True)
    parent = world.spawn(Everything(small=1, word="old", route=[Position(3, 4)]))
    made = []

    @world.system()
    def breed(dt):
        child = world.clone(parent)
        world.set(child, Everything={"at": {"x": 9}, "real": 2})
        world.set(parent, Health={"hp": 3})
        world.set(parent, "Health.alert", True)
        world.set_resource(Position={"x": 1})
        world.set_resource(Position={"y": 2})
        many = world.spawn_many(2, Everything={"small": [4, 5], "word": "many"})
        world.set_many(many, Everything={"real": [6, 7], "route": [[(1, 1)], []]})
        world.link(parent, "Knows", child, {"weight": 2})
        world.link_many([child], "Knows", [parent], {"since": 5})
        made.extend([child, *many])

    world.step()
    assert [world.get(entity, Everything) for entity in made] == [
        Everything(small=1, word="old", route=[Position(3, 4)], at=Position(9, 2), real=2),
        Everything(small=4, word="many", real=6, route=[Position(1, 1)]),
        Everything(small=5, word="many", real=7),
    ]
    assert world.get(parent, Health) == Health(3, True)
    assert world.resource(Position) == Position(1, 2)
    assert vars(world.link_data(parent, "Knows", made[0])) == {"weight": 2, "since": 5}


def test_a_systems_parameters(world):
    world.spawn_many(5, Health={"hp": range(5)})
    counts = []

    @world.system("Health, Health.hp >= $least")
    def count(query, dt):
        counts.append(len(query))

    for least in (1, 4):
        world.bind_system(count, least=least)
        world.step()
    copy.deepcopy(world).step()
    assert counts == [4, 1, 1]
    with pytest.raises(quoin.NotFoundError, match="lest"):
        world.bind_system(count, lest=1)


def test_sets_and_states_go_on_in_a_copy(world):
    log = []

    def add(name, **options):
        world.system(name=name, **options)(lambda dt: log.append(name))

    world.state("Season", ["summer", "winter"])
    add("moved")
    add("last", after="days")
    world.system_set("days", fixed=1)
    add("day", set="days")
    add("moved", set="days", during="Season.winter")
    add("freeze", on_enter="Season.winter")
    add("thaw", on_exit="Season.winter")
    add("orphan", set=world.system_set("gone"))
    world.remove_system("gone")
    add("off", set=world.system_set("idle"))
    world.enable_system("idle", False)

    world.step(20.5)
    assert log == ["day"] * 20 + ["last"]
    world.set_resource(Season="winter")
    snow = world.spawn(DuringSeason="winter")
    log.clear()
    world.step(1)
    assert log == ["freeze", "moved", "day", "last"]

    for one in (copy.deepcopy(world), world):
        log.clear()
        one.step(0.5)
        one.set_resource(Season="summer")
        one.step(0.5)
        assert log == ["moved", "day", "last", "thaw", "last"]
        assert snow not in one
    with pytest.raises(quoin.NotFoundError, match="spring"):
        add("sow", during="Season.spring")


def test_a_replaced_observer_keeps_its_place_in_a_copy(world):
    log = []
    for name in "aba":
        world.observe("add", "Sheep", name=name)(lambda event, name=name: log.append(name))
    for one in (world, copy.deepcopy(world)):
        one.spawn("Sheep")
    assert log == list("abab")
