"""Every complete program in the manual compiles without a warning, and runs."""

import re
import unittest

from support import BUILD, ROOT, Case, linking, programs


class Manual(Case):
    def test_programs(self):
        found = [(page, *program) for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
                 for program in programs(page)]
        self.assertTrue(found)
        for page, line, language, text in found:
            with self.subTest(f"{page.name}:{line}"):
                source = self.folder / f"{page.stem}-{line}.{language}"
                source.write_text(text)
                if re.search(r'#include [<"]gc', text):
                    flags = [f"-I{ROOT}/compat/include", *linking(BUILD / "lib/winnow", "gc")]
                    flags += ["-lgccpp"] if language == "cpp" else []
                else:
                    flags = linking(BUILD / "lib", "winnow")
                self.succeed(self.compile(source, "-O1", "-D_DEFAULT_SOURCE", "-pthread",
                                          f"-I{ROOT}/include", *flags))


unittest.main()
