"""Starts the planner, and RViz if asked."""

import atexit
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from ament_index_python.packages import get_package_prefix, get_package_share_directory
from launch import LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction
from launch.conditions import IfCondition
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node

CONFIG = Path(get_package_share_directory("astar_planner")) / "config"
COMMAND_LINE = Path(get_package_prefix("astar_planner")) / "bin/astar-planner"

ARGUMENTS = [
    ("map", "", "A map YAML file to load and publish. Without one, the map topic is used."),
    ("params_file", str(CONFIG / "planner.yaml"), "A ROS parameter file."),
    ("namespace", "", "The namespace of the node and its topics."),
    ("namespace_tf", "true", "Whether /tf and /tf_static move into the namespace, as in Nav2."),
    ("use_sim_time", "", "true or false. Without it, the parameter file decides."),
    ("rviz", "false", "Whether to start RViz."),
]


def rviz_configuration(params_file: Path, map_file: str | None) -> Path:
    """A file whose view shows the whole map."""
    command = [str(COMMAND_LINE), "rviz", "--params-file", str(params_file)]
    if map_file:
        command.append(map_file)
    result = subprocess.run(command, capture_output=True, check=False)
    if result.returncode != 0:
        # The map cannot be read. The node says why, both in its log and in RViz.
        return CONFIG / "planner.rviz"
    folder = tempfile.TemporaryDirectory()
    atexit.register(folder.cleanup)
    file = Path(folder.name) / "planner.rviz"
    file.write_bytes(result.stdout)
    return file


def nodes(context: LaunchContext) -> list[Node]:
    def text(name: str) -> str:
        return str(LaunchConfiguration(name).perform(context))

    def flag(name: str) -> bool:
        return bool(IfCondition(LaunchConfiguration(name)).evaluate(context))

    params_file = Path(text("params_file")).expanduser()
    if not params_file.is_file():
        # launch_ros would only warn, and the robot would plan with a radius that is not its own.
        raise FileNotFoundError(f"params_file: there is no file {params_file}")
    clock = {"use_sim_time": flag("use_sim_time")} if text("use_sim_time") else {}
    map_file = {"map_file": str(Path(text("map")).expanduser().absolute())} if text("map") else {}
    common: dict[str, Any] = {
        "namespace": text("namespace") or None,
        "remappings": [("/tf", "tf"), ("/tf_static", "tf_static")] if flag("namespace_tf") else [],
    }
    planner = Node(
        package="astar_planner",
        executable="planner_node",
        parameters=[str(params_file), clock | map_file],
        output="screen",
        **common,
    )
    if not flag("rviz"):
        return [planner]
    view = ["-d", str(rviz_configuration(params_file, map_file.get("map_file")))]
    rviz = Node(package="rviz2", executable="rviz2", arguments=view, parameters=[clock], **common)
    return [planner, rviz]


def generate_launch_description() -> LaunchDescription:
    arguments = [
        DeclareLaunchArgument(name, default_value=default, description=description)
        for name, default, description in ARGUMENTS
    ]
    return LaunchDescription([*arguments, OpaqueFunction(function=nodes)])
