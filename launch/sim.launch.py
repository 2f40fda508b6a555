"""Starts Gazebo with the warehouse and its robot, the bridge, the planner, a follower and RViz."""

import atexit
import shlex
import tempfile
from pathlib import Path

from ament_index_python.packages import get_package_share_directory
from launch import Action, LaunchContext, LaunchDescription
from launch.actions import (
    AppendEnvironmentVariable,
    DeclareLaunchArgument,
    IncludeLaunchDescription,
    OpaqueFunction,
)
from launch.conditions import IfCondition
from launch.launch_description_sources import PythonLaunchDescriptionSource
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node

SIM = Path(get_package_share_directory("astar_planner")) / "config/sim"
# The model and the parameters of each.
ROBOTS = {"round": ("robot.sdf", "planner.yaml"), "car": ("car.sdf", "car.yaml")}


def include(package: str, file: str, **arguments: str) -> Action:
    path = Path(get_package_share_directory(package)) / "launch" / file
    source = PythonLaunchDescriptionSource(str(path))
    return IncludeLaunchDescription(source, launch_arguments=arguments.items())


def world_with(model: str) -> Path:
    folder = tempfile.TemporaryDirectory()
    atexit.register(folder.cleanup)
    world = Path(folder.name) / "warehouse.sdf"
    world.write_text((SIM / world.name).read_text().replace("robot.sdf", str(SIM / model)))
    return world


def simulation(context: LaunchContext) -> list[Action]:
    headless = IfCondition(LaunchConfiguration("headless")).evaluate(context)
    options = ["-r", "-s", "--headless-rendering"] if headless else ["-r"]
    model, params_file = ROBOTS[LaunchConfiguration("robot").perform(context)]
    gz_args = shlex.join([*options, str(world_with(model))])
    return [
        AppendEnvironmentVariable("GZ_SIM_RESOURCE_PATH", str(SIM)),
        include("ros_gz_sim", "gz_sim.launch.py", gz_args=gz_args, on_exit_shutdown="true"),
        Node(
            package="ros_gz_bridge",
            executable="parameter_bridge",
            parameters=[{"config_file": str(SIM / "bridge.yaml")}],
            output="screen",
        ),
        # It also takes the argument `rviz`.
        include(
            "astar_planner",
            "planner.launch.py",
            map=str(SIM / "warehouse.yaml"),
            params_file=str(SIM / params_file),
            use_sim_time="true",
        ),
        Node(
            package="astar_planner",
            executable="path_follower",
            parameters=[str(SIM / params_file)],
            output="screen",
        ),
    ]


def generate_launch_description() -> LaunchDescription:
    return LaunchDescription(
        [
            DeclareLaunchArgument(
                "headless", default_value="false", description="Whether Gazebo has no window."
            ),
            DeclareLaunchArgument(
                "rviz", default_value="true", description="Whether to start RViz."
            ),
            DeclareLaunchArgument(
                "robot", default_value="round", choices=list(ROBOTS), description="Which robot."
            ),
            OpaqueFunction(function=simulation),
        ]
    )
