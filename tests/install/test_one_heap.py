"""A process has one heap, whichever libraries it loads and however it loads them."""

import unittest

from support import BUILD, HERE, ROOT, Case, linking

LIBRARY = BUILD / "lib/libwinnow.so"
DROP_IN = BUILD / "lib/winnow/libgc.so.1"


class OneHeap(Case):
    def check(self, *flags):
        program = self.compile(HERE / "one_heap.c", "-O2", f"-I{ROOT}/include", *flags)
        self.succeed(program, LIBRARY, DROP_IN)
        self.succeed(program, DROP_IN, LIBRARY)

    def test_both_opened_privately(self):
        self.check()

    def test_both_linked(self):
        self.check("-DLINKED", "-Wl,--no-as-needed", *linking(LIBRARY.parent, "winnow"),
                   *linking(DROP_IN.parent, "gc"))

    def test_both_opened_by_a_program_that_contains_winnow(self):
        flags = self.succeed("pkg-config", "--static", "--libs-only-other", BUILD / "winnow.pc")
        self.check("-DLINKED", LIBRARY.with_suffix(".a"), *flags.split())


unittest.main()
