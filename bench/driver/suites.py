"""The suites. To add one, write a function like these and list it in SUITES."""

from collections.abc import Callable
from dataclasses import replace

from .builder import Builder, call
from .model import BENCH, Command, Peer, Program, Results, Suite
from .peers import (c_peers, client, compiled, libgc_peers, on_one_core, runtime_peers,
                    with_arguments)

KIB = 1 << 10
MIB = 1 << 20
FRAMES_PLOT = BENCH.parent / "docs" / "frames.svg"

TREES = Program("trees", "trees", "trees ca5d88a20a489703\n")
CACHE = Program("cache", "cache", "cache 021f44776f7d9769\n")
FRAMES = Program("frames", "frames", "frames 248f45c78e5b8f8b\n")
THREADS = [
    Program(f"threads-{count}", "threads", "threads ea0350b1c91d0a6c\n", ("1", "1", str(count)))
    for count in (2, 8)
]


def by_default(peers: list[Peer], *names: str) -> list[Peer]:
    """Make all but the named peers optional."""
    return [replace(peer, optional=peer.name not in names) for peer in peers]


def named(peers: list[Peer], name: str) -> Peer:
    return next(peer for peer in peers if peer.name == name)


def job(name: str) -> Program:
    return Program(name, name, (BENCH / "clients" / name / "expected").read_text())


def jobs(pattern: str) -> list[Program]:
    found = (BENCH / "clients").glob(f"{pattern}/expected")
    return [job(name) for name in sorted(path.parent.name for path in found)]


def workloads(builder: Builder) -> Suite:
    return Suite("workloads", "Workloads", [TREES, CACHE, FRAMES, *THREADS],
                 c_peers(builder) + runtime_peers(builder))


def clients(builder: Builder) -> Suite:
    return Suite("clients", "Real clients", jobs("*[!0-9]"),
                 libgc_peers(builder, client), probed=True)


def second_clients(builder: Builder) -> Suite:
    return replace(clients(builder), name="clients-2", title="Real clients, second jobs",
                   programs=jobs("*-2"))


def demo(builder: Builder) -> Suite:
    return replace(clients(builder), name="demo", programs=[job("poke")], optional=True,
                   title="Debian's GNU poke, not rebuilt, on libgc and on Winnow's drop-in")


def startup(builder: Builder) -> Suite:
    peers = by_default(c_peers(builder), "libgc", "drop-in", "conservative", "precise-static",
                       "glibc")
    return Suite("startup", "Start-up: a program that allocates one object",
                 [Program("one-object", "one_object", "")], peers, rounds=200)


def operations(builder: Builder) -> Suite:
    def operation(name: str, count: int, size: int = 16) -> Program:
        label = f"{size // MIB}M" if size >= MIB else f"{size // KIB}K" if size >= KIB else size
        return Program(f"{name}-{label}", "operations", "", (name, str(count), str(size)))

    # Each count makes a run long enough that start-up does not count.
    counts = {16: 20_000_000, 64: 10_000_000, 256: 4_000_000, 2 * KIB: 500_000,
              16 * KIB: 100_000, 256 * KIB: 15_000, 4 * MIB: 2_000, 64 * MIB: 20}
    programs = [
        *(operation(name, count, size)
          for name in ("alloc", "atomic") for size, count in counts.items()),
        *(operation("free", counts[size], size) for size in (16, 256, 16 * KIB, 4 * MIB)),
        operation("realloc", 200_000, 2 * KIB),
        operation("realloc", 50, 16 * MIB),
        operation("links", 3_000_000),
        operation("finalizers", 2_000_000),
        operation("threads", 5_000),
    ]
    return Suite("operations", "Single operations, by object size", programs,
                 libgc_peers(builder, compiled(builder, "gc")))


def calls(builder: Builder) -> Suite:
    counts = {"store": 100, "handle": 10, "pin": 5, "weak": 3, "finalizer": 2, "fiber": 5}
    programs = [Program(name, "calls", "", (name, f"{millions}e6"))
                for name, millions in counts.items()]
    peers = [named(c_peers(builder), name) for name in ("libgc", "precise", "precise-static")]
    return Suite("calls", "The native calls, and the nearest in libgc", programs, peers)


def sizes(builder: Builder) -> Suite:
    programs = [Program(f"trie-{mib}M", "trie", None, (str(mib),)) for mib in (1, 100, 4096)]
    peers = by_default(c_peers(builder), "libgc", "drop-in", "conservative", "precise", "mimalloc")
    return Suite("sizes", "One program on heaps of three sizes", programs, peers, rounds=1,
                 optional=True)


def cpp_peers(builder: Builder) -> list[Peer]:
    backends = {"make_shared": "cpp-shared", "make": "cpp-make", "make_ref": "cpp-ref"}
    return [Peer(name, compiled(builder, backend)) for name, backend in backends.items()]


def cpp(builder: Builder) -> Suite:
    return Suite("cpp", "The workloads in C++", [TREES, CACHE],
                 [*cpp_peers(builder), Peer("precise", compiled(builder, "precise"))])


def destructors(builder: Builder) -> Suite:
    libgc = replace(libgc_peers(builder, compiled(builder, "cpp-gc"))[0], name="gc_cleanup")
    return Suite("destructors", "A million objects with destructors, made and reclaimed",
                 [Program("destructors", "destructors", "destroyed\n")],
                 [libgc, *cpp_peers(builder)], rounds=9)


def one_thread(builder: Builder) -> Suite:
    program = replace(THREADS[0], name="threads-1", arguments=("1", "1", "1"))
    return replace(workloads(builder), name="one-thread", programs=[program], optional=True,
                   title="The threads workload with one thread")


def limits(builder: Builder) -> Suite:
    def limited(program: Program, live_mib: int, factor: float) -> Program:
        limit = f"{round(live_mib * factor)}M"
        return replace(program, name=f"{program.name}-{factor}x", may_run_out=True,
                       env={"WINNOW_MAX_HEAP": limit, "GC_MAXIMUM_HEAP_SIZE": limit})

    programs = [
        limited(program, live_mib, factor)
        for program, live_mib in ((TREES, 64), (CACHE, 150), (FRAMES, 200))
        for factor in (1.25, 2, 3)
    ]
    collectors = [peer for peer in c_peers(builder) if peer.name not in ("glibc", "mimalloc")]
    return Suite("limits", "Heap limits, as multiples of the live data", programs,
                 by_default(collectors, "libgc", "drop-in", "precise"), optional=True)


def tracking(builder: Builder) -> Suite:
    drop_in = named(c_peers(builder), "drop-in")
    peers = [replace(drop_in, name=f"tracking-{mode}", env={"WINNOW_TRACKING": mode},
                     optional=mode == "on") for mode in ("off", "auto", "on")]
    return replace(workloads(builder), name="tracking", peers=peers,
                   title="The drop-in, without and with the kernel's write tracking")


def old_heap(builder: Builder) -> Suite:
    """Here the rows are collectors and the columns sizes, so that ratios are between sizes."""
    def beside(mib: int) -> Peer:
        def prepare(row: Program) -> Command | None:
            return named(c_peers(builder), row.name).prepare(replace(row, arguments=(str(mib),)))

        return Peer(f"old-{mib}M", prepare)

    rows = [Program(name, "old_heap", None) for name in ("precise", "conservative", "drop-in")]
    return Suite("old-heap", "The same short-lived churn beside untouched old objects", rows,
                 [beside(20), beside(2048)], rounds=1)


def pauses(builder: Builder) -> Suite:
    heaps = {"idle": ("idle",), "frames-200M": ("frames", "200"), "frames-2G": ("frames", "2048")}
    heaps |= {name: (name,) for name in ("list", "array", "weak", "finalizers", "fibers")}
    unbounded = Peer("no-budget", compiled(builder, "precise"))
    bounded = replace(unbounded, name="1ms", env={"WINNOW_PAUSE": "1ms"})
    return Suite("pauses", "Pauses on hard heaps, measured from outside the library",
                 [Program(name, "pauses", None, arguments) for name, arguments in heaps.items()],
                 [unbounded, bounded, on_one_core(bounded),
                  replace(on_one_core(unbounded), optional=True)], rounds=1)


def fragment(builder: Builder) -> Suite:
    programs = [Program(mode, "fragment", None, (mode,)) for mode in ("compact", "pinned")]
    # Long enough for a collector to come to its next full collection, and to settle after it.
    programs.append(Program("run-on", "fragment", None, ("run-on", "1024", "3")))
    peers = by_default(c_peers(builder), "libgc", "precise", "precise-1ms", "glibc", "mimalloc")
    return Suite("fragment", "Fill 1 GiB, and keep a random tenth", programs, peers, rounds=1)


def compaction(builder: Builder) -> Suite:
    programs = [Program(f"fragment-{mib}M", "fragment", None, (str(mib),)) for mib in (100, 1000)]
    fixed, movable = compiled(builder, "precise-fixed"), compiled(builder, "precise")
    peers = [Peer("sweeping", with_arguments(fixed, before=("compact",))),
             Peer("compacting", with_arguments(movable, before=("compact",))),
             Peer("marking", with_arguments(fixed, before=("collect",)), optional=True)]
    return Suite("compaction", "wn_compact, with types that may not and that may move", programs,
                 peers)


def game(builder: Builder) -> Suite:
    times = {name: builder.out / f"game-{name}.txt" for name in ("libgc", "precise")}

    def draw(results: Results) -> None:
        if all(isinstance(results["game"].get(name), dict) for name in times):
            call("gnuplot", "-c", BENCH / "frames.gnuplot", *times.values(), FRAMES_PLOT)
            print(f"The frame times are drawn in docs/{FRAMES_PLOT.name}.")

    peers = [replace(peer, prepare=with_arguments(peer.prepare, after=(str(times[peer.name]),)))
             for peer in c_peers(builder) if peer.name in times]
    return Suite("game", "The game loop of examples/frames",
                 [Program("game", "game", None, ("900000", "900"))], peers, rounds=1, finish=draw)


SUITES: list[Callable[[Builder], Suite]] = [
    workloads, clients, second_clients, startup, operations, calls, tracking, old_heap, pauses,
    fragment, compaction, game, cpp, destructors, limits, sizes, one_thread, demo,
]
