"""Usage: interfaces.py humble|early_jazzy|jazzy|kilted|lyrical|none FOLDER

Writes the declarations of interfaces.yaml into FOLDER as packages for colcon, with nav2_msgs in
the shape of the given distro, or without it.
"""

import sys
from pathlib import Path

import yaml

DEPENDENCIES = ["action_msgs", "builtin_interfaces", "geometry_msgs", "nav_msgs", "std_msgs"]


def write_package(folder: Path) -> None:
    files = " ".join(str(file.relative_to(folder)) for file in sorted(folder.glob("*/*")))
    (folder / "package.xml").write_text(f"""<package format="3">
  <name>{folder.name}</name><version>0.0.0</version><license>Apache-2.0</license>
  <description>Stands in for the real {folder.name}</description>
  <maintainer email="maintainers@astar-planner.example">astar_planner</maintainer>
  {"".join(f"<depend>{name}</depend>" for name in DEPENDENCIES)}
  <member_of_group>rosidl_interface_packages</member_of_group>
  <export><build_type>ament_cmake</build_type></export>
</package>""")
    (folder / "CMakeLists.txt").write_text(f"""cmake_minimum_required(VERSION 3.16)
project({folder.name})
foreach(name ament_cmake rosidl_default_generators {" ".join(DEPENDENCIES)})
  find_package(${{name}} REQUIRED)
endforeach()
# Rust and Python both use the C type support. Most of the build time would go into that for C++.
list(FILTER AMENT_EXTENSIONS_rosidl_generate_idl_interfaces EXCLUDE REGEX "_cpp:")
rosidl_generate_interfaces({folder.name} {files} DEPENDENCIES {" ".join(DEPENDENCIES)})
ament_package()
""")


def main(shape: str, out: Path) -> None:
    groups = yaml.safe_load(Path(__file__).with_suffix(".yaml").read_text())
    declarations = groups["every_distro"]
    if shape != "none":
        declarations |= groups["with_nav2"] | groups[shape]
    for name, fields in declarations.items():
        file = out / f"{name}.{name.split('/')[1]}"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text("".join(f"{line.strip()}\n" for line in fields.split(";")))
    for folder in out.iterdir():
        write_package(folder)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
