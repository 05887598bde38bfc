"""An installed Winnow, moved after it was installed, serves CMake, pkg-config and the shell."""

import unittest

from support import BUILD, Case


class Installed(Case):
    def setUp(self):
        super().setUp()
        self.succeed("cmake", "--install", BUILD, "--prefix", self.folder / "first")
        self.prefix = (self.folder / "first").rename(self.folder / "moved")

    def pkg_config(self, *options):
        return self.succeed("pkg-config", "--cflags", "--libs", *options, "winnow",
                            PKG_CONFIG_PATH=str(self.prefix / "lib/pkgconfig")).split()

    def test_layout(self):
        for name in """include/winnow/winnow.h include/winnow/winnow.hpp include/winnow/compat/gc.h
                include/winnow/compat/gc/gc.h lib/libwinnow.so lib/libwinnow.a lib/winnow/libgc.so.1
                lib/winnow/libgccpp.so.1 lib/winnow/libgctba.so.1 bin/winnow""".split():
            self.assertTrue((self.prefix / name).exists(), name)
        self.assertEqual(list(self.prefix.glob("lib/libgc*")), [])

    def test_find_package(self):
        self.build_readme_with_cmake("find_package(winnow 0.1 REQUIRED)",
                                     f"-DCMAKE_PREFIX_PATH={self.prefix}")

    def test_pkg_config_shared(self):
        for source in self.readme_examples():
            program = self.compile(source, *self.pkg_config(), f"-Wl,-rpath,{self.prefix}/lib")
            self.check_program(program, shared=True)

    def test_pkg_config_static(self):
        for source in self.readme_examples():
            program = self.compile(source, "-static", *self.pkg_config("--static"))
            self.check_program(program, shared=False)

    def test_command_runs_guile_on_the_installed_drop_in(self):
        maps = self.succeed(self.prefix / "bin/winnow", "run", "guile-3.0", "-c", """
            (use-modules (ice-9 textual-ports))
            (gc)
            (display (call-with-input-file "/proc/self/maps" get-string-all))""")
        self.assertIn(f"{self.prefix}/lib/winnow/libgc.so.1", maps)


unittest.main()
