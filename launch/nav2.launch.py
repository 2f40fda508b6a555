"""Nav2's navigation_launch.py, with the same arguments, and astar_planner as its planner_server.

The installed launch file is loaded and one node in it is swapped, so the rest of the stack is
always that of the user's own Nav2 release.
"""

import os
import tempfile
from pathlib import Path

import yaml
from ament_index_python.packages import get_package_share_directory
from launch import LaunchContext, LaunchDescription, LaunchDescriptionEntity
from launch.actions import (
    DeclareLaunchArgument,
    GroupAction,
    OpaqueFunction,
    SetLaunchConfiguration,
)
from launch.conditions import IfCondition
from launch.launch_description_sources import get_launch_description_from_python_launch_file
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterFile

# Nav2's launch files replace each of these words in the parameter file with a launch argument.
PLACEHOLDERS = {
    "KEEPOUT_ZONE_ENABLED": "use_keepout_zones",
    "SPEED_ZONE_ENABLED": "use_speed_zones",
}


def sim_time_in_file(contents: bytes, namespace: str) -> object:
    """The planner server's use_sim_time in a Nav2 file, or None if the file does not decide it.

    Nav2's own servers take the file's value before the launch argument. Only on Humble does the
    launch file overwrite it.
    """
    if os.environ.get("ROS_DISTRO") == "humble":
        return None
    sections = yaml.safe_load(contents) or {}
    own_names = ["**", "**/planner_server", "planner_server", f"{namespace}/planner_server"]
    value = None
    for name, section in sections.items():
        if str(name).strip("/") in [own_name.strip("/") for own_name in own_names]:
            parameters = (section or {}).get("ros__parameters") or {}
            value = parameters.get("use_sim_time", value)
    return value


def planner_server(context: LaunchContext) -> list[Node]:
    def text(name: str) -> str:
        return str(LaunchConfiguration(name).perform(context))

    def flag(name: str) -> bool:
        return bool(IfCondition(LaunchConfiguration(name)).evaluate(context))

    own_file = text("planner_params_file")
    if own_file and not Path(own_file).is_file():
        raise FileNotFoundError(f"planner_params_file: there is no file {own_file}")
    # As in Nav2, the file may hold substitutions.
    original = ParameterFile(text("params_file"), allow_substs=True)
    contents = original.evaluate(context).read_bytes()
    # A placeholder that is left in the file enables its filter, as an optional one.
    for placeholder, argument in PLACEHOLDERS.items():
        if argument in context.launch_configurations and not flag(argument):
            contents = contents.replace(placeholder.encode(), b"false")
    # The copy lasts as long as this object, which the context keeps.
    nav2_file = tempfile.NamedTemporaryFile(suffix=".yaml", buffering=0)  # noqa: SIM115
    nav2_file.write(contents)
    context.extend_globals({f"nav2_params_file_{id(nav2_file)}": nav2_file})
    sim_time = sim_time_in_file(contents, context.launch_configurations.get("namespace", ""))
    settings = {
        "managed": True,
        "nav2_params_file": nav2_file.name,
        "use_sim_time": flag("use_sim_time") if sim_time is None else sim_time,
    }
    node = Node(
        package="astar_planner",
        executable="planner_node",
        name="planner_server",
        parameters=[own_file, settings] if own_file else [settings],
        arguments=["--ros-args", "--log-level", text("log_level")],
        remappings=[("/tf", "tf"), ("/tf_static", "tf_static")],
        respawn=flag("use_respawn"),
        respawn_delay=2.0,
        output="screen",
    )
    return [node]


def swap(entity: LaunchDescriptionEntity, swapped: list[Node]) -> LaunchDescriptionEntity:
    if isinstance(entity, Node) and entity.node_package == "nav2_planner":
        swapped.append(entity)
        return OpaqueFunction(function=planner_server)
    if isinstance(entity, GroupAction):
        # A group's sub-entities already begin and end its scope.
        members = [swap(member, swapped) for member in entity.get_sub_entities()]
        return GroupAction(members, scoped=False, condition=entity.condition)
    return entity


def generate_launch_description() -> LaunchDescription:
    stock = Path(get_package_share_directory("nav2_bringup")) / "launch/navigation_launch.py"
    swapped: list[Node] = []
    entities = get_launch_description_from_python_launch_file(str(stock)).entities
    entities = [swap(entity, swapped) for entity in entities]
    if not swapped:
        raise RuntimeError(f"{stock} starts no nav2_planner node that could be replaced")
    own_file = DeclareLaunchArgument(
        "planner_params_file",
        default_value="",
        description="A file of astar_planner's own parameters, which win over params_file.",
    )
    # A Rust executable cannot be loaded into a component container.
    separately = SetLaunchConfiguration("use_composition", "False")
    return LaunchDescription([own_file, GroupAction([separately, *entities])])
