"""What the tests of installing share. Each works in a folder outside the checkout."""

import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
BUILD = Path(os.environ["WINNOW_BUILD"])
COMPILERS = {"c": [os.environ["CC"], "-std=c11"], "cpp": [os.environ["CXX"], "-std=c++17"]}
FENCE = re.compile(r"^```(c|cpp)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def programs(page):
    """The line, language and text of each complete program on a page."""
    text = page.read_text()
    for fence in FENCE.finditer(text):
        if re.search(r"\bmain\(", fence[2]):
            yield text.count("\n", 0, fence.start()) + 1, fence[1], fence[2]


def linking(folder, name):
    return [f"-L{folder}", f"-Wl,-rpath,{folder}", f"-l{name}"]


class Case(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="winnow-")))

    def attempt(self, *command, **environment):
        return subprocess.run(command, cwd=self.folder, env=os.environ | environment, text=True,
                              stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                              stderr=subprocess.STDOUT, timeout=280)

    def succeed(self, *command, **environment):
        result = self.attempt(*command, **environment)
        self.assertEqual(result.returncode, 0, f"{command}\n{result.stdout}")
        return result.stdout

    def compile(self, source, *flags):
        program = self.folder / f"{source.stem}-{source.suffix[1:]}"
        self.succeed(*COMPILERS[source.suffix[1:]], "-Wall", "-Wextra", "-Werror", source,
                     "-o", program, *flags)
        return program

    def readme_examples(self):
        """Writes the README's first C and C++ programs to example.c and example.cpp."""
        first = {}
        for _, language, text in programs(ROOT / "README.md"):
            first.setdefault(language, text)
        for language in COMPILERS:
            (self.folder / f"example.{language}").write_text(first[language])
        return [self.folder / f"example.{language}" for language in COMPILERS]

    def build_readme_with_cmake(self, recipe, *options):
        """`recipe` is the CMake code that brings Winnow in."""
        self.readme_examples()
        (self.folder / "CMakeLists.txt").write_text(f"""
            cmake_minimum_required(VERSION 3.21)
            project(user C CXX)
            {recipe}
            foreach(language c cpp)
              add_library(${{language}} OBJECT example.${{language}})
              target_link_libraries(${{language}} PRIVATE winnow::winnow)
              foreach(library winnow winnow_static)
                add_executable(${{language}}-${{library}} $<TARGET_OBJECTS:${{language}}>)
                target_link_libraries(${{language}}-${{library}} PRIVATE winnow::${{library}})
              endforeach()
            endforeach()
        """)
        self.succeed("cmake", "-G", "Ninja", "-B", "build", *options)
        self.succeed("cmake", "--build", "build")
        for language in COMPILERS:
            self.check_program(self.folder / f"build/{language}-winnow", shared=True)
            self.check_program(self.folder / f"build/{language}-winnow_static", shared=False)

    def check_program(self, program, shared):
        self.assertEqual("libwinnow.so" in self.succeed("readelf", "--dynamic", program), shared)
        self.succeed(program)
