"""planner.launch.py and nav2.launch.py, where `ros2 launch` is installed."""

import os
import re
import shutil

import pytest
from action_msgs.msg import GoalStatus
from ament_index_python.packages import get_packages_with_prefixes
from harness import ROOT, Process, length, pose, room
from lifecycle_msgs.msg import Transition
from nav2_client import Action, transition

pytestmark = pytest.mark.skipif(not shutil.which("ros2"), reason="there is no ros2 command")

# Jazzy's navigation_launch.py puts no node into its `namespace`.
without_namespace = pytest.mark.parametrize("client", [""], indirect=True, ids=["root"])

SERVERS = {
    "nav2_controller": "controller_server",
    "nav2_planner": "planner_server",
    "nav2_lifecycle_manager": "lifecycle_manager",
}

# The shape that nav2.launch.py relies on: these arguments, and nodes in a conditional group.
NAVIGATION_LAUNCH = """
from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, GroupAction
from launch.conditions import IfCondition, UnlessCondition
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node

def generate_launch_description():
    defaults = dict(params_file="", log_level="info", autostart="true")
    defaults.update(use_sim_time="false", use_respawn="false", use_composition="False")
    arguments = [DeclareLaunchArgument(k, default_value=v) for k, v in defaults.items()]
    composed = LaunchConfiguration("use_composition")
    servers = [Node(package=k, executable=v) for k, v in {servers}.items()]
    container = Node(package="nav2_bringup", executable="container")
    return LaunchDescription([
        *arguments,
        GroupAction([container], condition=IfCondition(composed)),
        GroupAction(servers, condition=UnlessCondition(composed)),
    ])
"""

NAV2_PARAMS = """
planner_server:
  ros__parameters:
    planner_plugins: [GridBased]
    GridBased: {plugin: "nav2_navfn_planner::NavfnPlanner", tolerance: 0.4}
global_costmap:
  global_costmap:
    ros__parameters:
      robot_radius: $(env TEST_ROBOT_RADIUS 0.3)
      plugins: [walls]
      walls: {plugin: "nav2_costmap_2d::StaticLayer"}
      filters: [zones, slow]
      zones:
        plugin: "nav2_costmap_2d::KeepoutFilter"
        filter_info_topic: zones_info
        enabled: KEEPOUT_ZONE_ENABLED
      slow:
        plugin: "nav2_costmap_2d::SpeedFilter"
        filter_info_topic: slow_info
        enabled: SPEED_ZONE_ENABLED
"""


def launch(*arguments, file="planner.launch.py"):
    return Process(["ros2", "launch", "astar_planner", file, *arguments])


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def install_bringup(prefix, monkeypatch, servers):
    """A stand-in for nav2_bringup, ahead of any real one, whose servers only wait for a signal."""
    for package, executable in (servers | {"nav2_bringup": "container"}).items():
        write(prefix / "share/ament_index/resource_index/packages" / package, "")
        script = "#!/bin/sh\nexec tail -f /dev/null\n"
        write(prefix / "lib" / package / executable, script).chmod(0o755)
    text = NAVIGATION_LAUNCH.format(servers=servers)
    write(prefix / "share/nav2_bringup/launch/navigation_launch.py", text)
    monkeypatch.setenv("AMENT_PREFIX_PATH", str(prefix), prepend=os.pathsep)


@pytest.fixture
def launch_nav2(client, tmp_path, monkeypatch):
    """Runs nav2.launch.py over the installed nav2_bringup, or else over a stand-in."""
    if "nav2_bringup" not in get_packages_with_prefixes():
        install_bringup(tmp_path / "prefix", monkeypatch, SERVERS)
    # The tests play the lifecycle manager, so a real one must keep still.
    common = [f"params_file:={write(tmp_path / 'nav2.yaml', NAV2_PARAMS)}", "autostart:=false"]
    client.name = "planner_server"

    def start(*arguments):
        client.processes.append(launch(*common, *arguments, file="nav2.launch.py"))
        return client.processes[-1]

    yield start
    # The exit status is not ours to check: Nav2's servers can hang if interrupted as they start.
    while client.processes:
        client.processes.pop().stop()


def started(process):
    return re.findall(r"\[(\w+)-\d+\]: process started", process.log())


def test_it_plans_on_a_map_file_in_a_namespace(client):
    warehouse = ROOT / "config/sim/warehouse.yaml"
    client.processes.append(launch(f"namespace:={client.namespace}", f"map:={warehouse}"))
    client.robot = (1, 0.8)
    assert length(client.plan_to(5, 0.8)) == pytest.approx(4)


def test_a_missing_parameter_file_stops_the_launch():
    process = launch("params_file:=missing.yaml")
    assert process.popen.wait(30) != 0 and "missing.yaml" in process.log()


@without_namespace
@pytest.mark.parametrize("composition", ["False", "True"])
def test_only_nav2s_planner_is_swapped(client, launch_nav2, composition):
    process = launch_nav2(f"use_composition:={composition}")
    client.wait(lambda: {"controller_server", "lifecycle_manager"} <= set(started(process)))
    client.wait(lambda: ("planner_server", "/") in client.node.get_node_names_and_namespaces())
    assert started(process).count("planner_node") == 1
    assert not {"planner_server", "container"} & set(started(process))


@without_namespace
def test_nav2s_settings_arrive_with_substitutions_expanded(client, launch_nav2, monkeypatch):
    monkeypatch.setenv("TEST_ROBOT_RADIUS", "0.35")
    launch_nav2("use_sim_time:=true")
    assert client.get("robot_radius").double_value == 0.35
    assert client.get("tolerance").double_value == 0.4
    assert client.get("use_sim_time").bool_value


@without_namespace
@pytest.mark.parametrize("in_file", [True, False])
def test_the_files_use_sim_time_counts_as_for_nav2s_servers(client, launch_nav2, tmp_path, in_file):
    text = NAV2_PARAMS.replace("planner_plugins:", f"use_sim_time: {in_file}\n    planner_plugins:")
    file = write(tmp_path / "with_time.yaml", text)
    launch_nav2(f"params_file:={file}", *([] if in_file else ["use_sim_time:=true"]))
    does_file_win = os.environ["ROS_DISTRO"] != "humble"
    assert client.get("use_sim_time").bool_value == (in_file if does_file_win else not in_file)


@without_namespace
@pytest.mark.parametrize("keepout", [True, False])
def test_the_arguments_for_zones_are_obeyed(client, launch_nav2, keepout):
    launch_nav2(f"use_keepout_zones:={keepout}", f"use_speed_zones:={not keepout}")
    assert client.get("zones.enabled").bool_value == keepout
    assert client.get("slow.enabled").bool_value != keepout


@without_namespace
def test_the_planners_own_file_wins_over_nav2s(client, launch_nav2, tmp_path):
    own = write(tmp_path / "own.yaml", "/**: {ros__parameters: {tolerance: 0.1}}")
    launch_nav2(f"planner_params_file:={own}")
    assert client.get("tolerance").double_value == 0.1
    assert client.get("robot_radius").double_value == 0.3


@without_namespace
def test_the_swapped_node_answers_a_goal_once_it_is_activated(client, launch_nav2):
    launch_nav2()
    action = Action(client)
    assert transition(client, Transition.TRANSITION_CONFIGURE) == (True, "inactive")
    assert transition(client, Transition.TRANSITION_ACTIVATE) == (True, "active")
    client.with_world(room(), robot=(1, 2))
    answer = action.ask(goal=pose(5, 2), planner_id="GridBased")
    assert answer.status == GoalStatus.STATUS_SUCCEEDED
    assert length(answer.result.path) == pytest.approx(4)


def test_a_missing_planner_params_file_stops_the_launch(launch_nav2):
    process = launch_nav2("planner_params_file:=missing.yaml")
    assert process.popen.wait(30) != 0
    assert "planner_params_file: there is no file missing.yaml" in process.log()
    assert "planner_node" not in started(process)


def test_a_nav2_with_no_planner_stops_the_launch(launch_nav2, tmp_path, monkeypatch):
    install_bringup(tmp_path / "other", monkeypatch, {"nav2_controller": "controller_server"})
    process = launch_nav2()
    assert process.popen.wait(30) != 0
    assert "navigation_launch.py starts no nav2_planner node" in process.log()
    assert not started(process)
