"""Winnow built inside another project."""

import shutil
import unittest

from support import COMPILERS, ROOT, Case


class Vendored(Case):
    def test_fetch_content_then_add_subdirectory(self):
        origin = self.folder / "origin"
        shutil.copytree(ROOT, origin, ignore=shutil.ignore_patterns(".*", "build*", "node_modules"))
        git = ["git", "-C", origin, "-c", "user.name=test", "-c", "user.email=test@localhost"]
        for arguments in ["init", "-b", "main"], ["add", "."], ["commit", "-m", "Copy"]:
            self.succeed(*git, *arguments, GIT_CONFIG_GLOBAL="/dev/null")
        self.build_readme_with_cmake(f"""
            include(FetchContent)
            FetchContent_Declare(winnow GIT_REPOSITORY {origin.as_uri()} GIT_TAG main)
            FetchContent_MakeAvailable(winnow)""")

        # In the same folders, so that the library is compiled only once.
        self.build_readme_with_cmake("add_subdirectory(build/_deps/winnow-src _deps/winnow-build)")
        self.succeed("cmake", "--install", "build", "--prefix", "prefix")
        self.assertFalse((self.folder / "prefix").exists(), "it added to the user's installation")

    def test_amalgamation(self):
        self.succeed(ROOT / "scripts/amalgamate", "vendor/winnow")
        self.succeed(*COMPILERS["c"], "-Wall", "-Wextra", "-Werror", "-c", "vendor/winnow/winnow.c")
        for source in self.readme_examples():
            self.check_program(self.compile(source, "-Ivendor", "winnow.o"), shared=False)


unittest.main()
