"""The libraries export what the public headers declare, and nothing else."""

import re
import unittest

from support import BUILD, ROOT, Case

LIBRARY = BUILD / "lib/libwinnow.so"
DROP_IN = BUILD / "lib/winnow/libgc.so.1"
DECLARATION = re.compile(r"^WN_(?:API|INLINE)\s[^(;]*?(\w+)\s*(?:\(|;|\s__attribute__)", re.M)
DECLARED = {name for header in ROOT.glob("include/winnow/**/*.h*")
            for name in DECLARATION.findall(header.read_text())}


class Exports(Case):
    def symbols(self, file, *options):
        listing = self.succeed("nm", "--defined-only", "--extern-only", "-P", *options, file)
        return {line.split()[0] for line in listing.splitlines() if " " in line}

    def test_the_shared_library_exports_the_headers(self):
        self.assertEqual(self.symbols(LIBRARY, "--dynamic"), DECLARED)

    def test_the_drop_in_offers_the_same_calls(self):
        exported = self.symbols(DROP_IN, "--dynamic")
        self.assertEqual({name for name in exported if not name.startswith("GC_")}, DECLARED)

    def test_the_static_library_keeps_to_its_prefix(self):
        names = self.symbols(BUILD / "lib/libwinnow.a")
        strays = {name for name in names if name.isidentifier() and not name.startswith("wn_")}
        self.assertEqual(strays, set())

    def test_sonames_and_dependencies(self):
        for library, soname in (LIBRARY, "libwinnow.so.0"), (DROP_IN, "libgc.so.1"):
            section = self.succeed("readelf", "--dynamic", library, LC_ALL="C")
            self.assertIn(f"soname: [{soname}]", section)
            self.assertIn("NODELETE", section)
            needed = re.findall(r"Shared library: \[(?!ld-)(.*)\]", section)
            self.assertEqual(needed, ["libc.so.6"])

    def test_headers_of_another_layout_fail_to_link(self):
        source = self.folder / "other.c"
        source.write_text("#include <winnow/winnow.h>\nint main(void) { return !wn_alloc(1); }\n")
        flags = [f"-I{ROOT}/include", LIBRARY]
        self.compile(source, *flags)
        with self.assertRaisesRegex(AssertionError, "undefined.*wn_local_v0"):
            self.compile(source, "-Dwn_local_v1=wn_local_v0", *flags)


unittest.main()
