"""The Debian packages divide the installation between them, and leave libgc's files alone."""

import unittest

from support import BUILD, Case, linking


class Packages(Case):
    def test_packages(self):
        self.succeed("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", self.folder)
        packages = {path.name.split("_")[0]: path for path in self.folder.glob("*.deb")}
        self.assertEqual(set(packages), {"libwinnow0", "libwinnow-dev", "libwinnow-gc", "winnow"})

        owners = {}
        for name, path in packages.items():
            self.succeed("dpkg-deb", "--extract", path, "root")
            for line in self.succeed("dpkg-deb", "--contents", path).splitlines():
                if not line.startswith("d"):
                    file = line.split()[5]
                    self.assertIn("winnow", file)
                    self.assertEqual(owners.setdefault(file, name), name, file)
            self.assertNotIn("libgc1", self.succeed("dpkg-deb", "--field", path))
        self.assertEqual(owners["./usr/lib/libwinnow.so.0"], "libwinnow0")
        self.assertEqual(owners["./usr/lib/winnow/libgc.so.1"], "libwinnow-gc")
        self.assertEqual(owners["./usr/bin/winnow"], "winnow")
        for name, needed in ("libwinnow-dev", "libwinnow0"), ("winnow", "libwinnow-gc"):
            self.assertIn(needed, self.succeed("dpkg-deb", "--field", packages[name], "Depends"))

        usr = self.folder / "root/usr"
        for source in self.readme_examples():
            program = self.compile(source, f"-I{usr}/include", *linking(usr / "lib", "winnow"))
            self.check_program(program, shared=True)


unittest.main()
