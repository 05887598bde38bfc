"""The collectors and allocators that can be compared, and how each runs a program."""

import os
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from .builder import Builder, call
from .model import BENCH, Command, Peer, Program

Prepare = Callable[[Program], Command | None]
PORTED = ("trees", "cache", "frames")


def compiled(builder: Builder, backend: str) -> Prepare:
    """A C program, built on one back end of bench/Makefile."""
    return lambda program: Command(
        [builder.file(f"{backend}/{program.source}"), *program.arguments])


def with_arguments(prepare: Prepare, before: tuple[str, ...] = (),
                   after: tuple[str, ...] = ()) -> Prepare:
    """Adds a peer's own arguments around the program's."""
    return lambda program: prepare(
        replace(program, arguments=(*before, *program.arguments, *after)))


def on_one_core(peer: Peer) -> Peer:
    def prepare(program: Program) -> Command | None:
        command, core = peer.prepare(program), max(os.sched_getaffinity(0))
        return command and replace(command, argv=["taskset", "-c", str(core), *command.argv])

    return replace(peer, name=f"{peer.name}-one-core", prepare=prepare)


def client(program: Program) -> Command:
    """A job of bench/clients."""
    run = str(BENCH / "clients" / "run")
    call(run, "--prepare", program.source)
    return Command([run, program.source])


def libgc_peers(builder: Builder, prepare: Prepare) -> list[Peer]:
    """The same binaries on each libgc.so.1."""

    def loading(folder: Callable[[], str]) -> Prepare:
        def prepare_with_library(program: Program) -> Command | None:
            command = prepare(program)
            return command and replace(command, env={"LD_LIBRARY_PATH": folder()})

        return prepare_with_library

    def system() -> str:
        return builder.alone("system", Path(call("cc", "-print-file-name=libgc.so.1")))

    def conda() -> str:
        return builder.alone("conda", builder.conda("bdw-gc") / "lib" / "libgc.so.1")

    drop_in = loading(lambda: str(builder.drop_in))
    return [
        Peer("libgc", loading(system)),
        Peer("drop-in", drop_in),
        Peer("drop-in-2ms", drop_in, {"WINNOW_PAUSE": "2ms"}, optional=True),
        Peer("libgc-conda", loading(conda), optional=True),
    ]


def c_peers(builder: Builder) -> list[Peer]:
    """Every back end of memory.h."""
    return [
        *libgc_peers(builder, compiled(builder, "gc")),
        Peer("libgc-tuned", compiled(builder, "gc-tuned")),
        Peer("libgc-incremental", compiled(builder, "gc-barrier"), optional=True),
        Peer("conservative", compiled(builder, "conservative")),
        Peer("precise", compiled(builder, "precise")),
        Peer("precise-static", compiled(builder, "precise-static")),
        Peer("precise-fixed", compiled(builder, "precise-fixed"), optional=True),
        Peer("precise-1ms", compiled(builder, "precise"), {"WINNOW_PAUSE": "1ms"}, optional=True),
        Peer("glibc", compiled(builder, "malloc")),
        Peer("mimalloc", compiled(builder, "mimalloc")),
    ]


def runtime_peers(builder: Builder) -> list[Peer]:
    """The workloads' ports to other languages, each on its runtime's default collector."""

    def go(name: str) -> list[str]:
        builder.make("go", f"GO={builder.conda('go-nocgo')}/bin/go", "CGO_ENABLED=0")
        return [str(builder.out / "go" / name)]

    def dotnet(name: str) -> list[str]:
        host = f"{builder.conda('dotnet-sdk')}/lib/dotnet/dotnet"
        builder.make("cs", f"DOTNET={host}", "DOTNET_CLI_TELEMETRY_OPTOUT=1",
                     "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1", "DOTNET_NOLOGO=1",
                     "DOTNET_GENERATE_ASPNET_CERTIFICATE=false",
                     f"DOTNET_CLI_HOME={builder.out}/dotnet-home")
        return [host, str(builder.out / "cs" / "Workloads.dll"), name]

    def java(name: str) -> list[str]:
        tools = builder.conda("openjdk") / "bin"
        builder.make("java", f"JAVAC={tools}/javac")
        return [f"{tools}/java", "-cp", str(builder.out / "java"), name.capitalize()]

    def port(argv: Callable[[str], list[str]]) -> Prepare:
        return lambda program: (
            Command([*argv(program.source), *program.arguments])
            if program.source in PORTED else None)

    return [Peer(argv.__name__, port(argv), optional=True) for argv in (go, dotnet, java)]
