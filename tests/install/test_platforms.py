"""Configuring needs little, and refuses what is not supported."""

import unittest

from support import ROOT, Case


class Platforms(Case):
    def test_a_c_compiler_is_enough(self):
        # No C++ compiler works, and no package, header or library can be found.
        self.succeed("cmake", "-S", ROOT, "-B", ".", f"-DCMAKE_FIND_ROOT_PATH={self.folder}",
                     *(f"-DCMAKE_FIND_ROOT_PATH_MODE_{kind}=ONLY"
                       for kind in ("PACKAGE", "INCLUDE", "LIBRARY")),
                     CXX="false", PKG_CONFIG_LIBDIR=str(self.folder))

    def test_other_platforms_are_refused(self):
        for system, processor, named in (("FreeBSD", "x86_64", "FreeBSD"),
                                         ("Linux", "riscv64", "riscv64")):
            result = self.attempt("cmake", "-S", ROOT, "-B", named, f"-DCMAKE_SYSTEM_NAME={system}",
                                  f"-DCMAKE_SYSTEM_PROCESSOR={processor}")
            self.assertNotEqual(result.returncode, 0)
            self.assertRegex(" ".join(result.stdout.split()), f"Winnow needs .* but .*{named}")


unittest.main()
