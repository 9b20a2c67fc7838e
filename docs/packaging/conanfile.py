"""A Conan 2 recipe. From the checkout: conan create docs/packaging"""

from pathlib import Path
from typing import ClassVar

from conan import ConanFile
from conan.tools.files import copy


class Infolith(ConanFile):
    name = "infolith"
    version = "1.0.0"
    description = "What to measure next, and which few variables matter"
    license = "MIT"
    package_type = "header-library"
    no_copy_source = True
    options: ClassVar = {"system_dependencies": [True, False]}
    default_options: ClassVar = {"system_dependencies": False}

    def export_sources(self) -> None:
        checkout = Path(self.recipe_folder).parents[1]
        for pattern in ("CMakeLists.txt", "LICENSE", ".cmake/*", "include/*"):
            copy(self, pattern, checkout, self.export_sources_folder)

    def requirements(self) -> None:
        if not self.options.system_dependencies:
            self.requires("eigen/[>=3.4]", transitive_headers=True)
            self.requires("boost/[>=1.74]", transitive_headers=True, options={"header_only": True})

    def package_id(self) -> None:
        self.info.clear()

    def package(self) -> None:
        self.run(f'cmake -S "{self.source_folder}" -B install -DINFOLITH_INSTALL_ONLY=ON')
        self.run(f'cmake --install install --prefix "{self.package_folder}"')
        copy(self, "LICENSE", self.source_folder, Path(self.package_folder) / "licenses")

    def package_info(self) -> None:
        # The library's own CMake package has the optional targets; a generated one would not.
        self.cpp_info.set_property("cmake_find_mode", "none")
        self.cpp_info.builddirs = ["share/cmake/infolith"]
        self.cpp_info.bindirs = []
        self.cpp_info.libdirs = []
