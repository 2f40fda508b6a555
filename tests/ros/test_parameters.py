"""Parameter files and services."""

import math
import re
import subprocess

import yaml
from harness import LATCHED, ROOT, length, pose, program, room
from nav2_client import Action
from rcl_interfaces.msg import Log, ParameterEvent, ParameterType, ParameterValue
from rcl_interfaces.msg import Parameter as ParameterMessage
from rcl_interfaces.srv import DescribeParameters, ListParameters, SetParametersAtomically
from rclpy.parameter import Parameter, parameter_value_to_python
from rclpy.qos import QoSProfile


def test_a_change_takes_effect_on_the_active_goal(client):
    events = client.collect(ParameterEvent, "/parameter_events")
    assert client.start().with_world(room((3, 3.2, 0, 3))).plan_to(5, 1).poses
    assert client.set("robot_radius", 1).successful
    client.wait(lambda: not client.paths[-1].poses)
    assert client.get("robot_radius").double_value == 1.0
    client.wait(lambda: any(p.name == "robot_radius" for e in events for p in e.changed_parameters))


def test_a_bad_value_is_refused_with_the_range_and_the_old_one_stays(client):
    rosout = client.collect(Log, "/rosout", QoSProfile(depth=100, durability=LATCHED.durability))
    client.start()
    for value in (2333.0, -1.0, math.nan, "wide", True, [1.0]):
        result = client.set("inflation_radius", value)
        assert not result.successful and "from 0 to 20" in result.reason
    assert client.get("inflation_radius").double_value == 0.55
    assert "only when the node starts" in client.set("global_frame", "odom").reason
    assert '"tolerance"' in client.set("tolerence", 0.1).reason
    client.wait(lambda: any("not 2333" in line.msg for line in rosout))

    both = [Parameter("smooth", value=False), Parameter("connectivity", value=6)]
    both = [parameter.to_parameter_msg() for parameter in both]
    name = "astar_planner/set_parameters_atomically"
    assert "4 or 8" in client.call(SetParametersAtomically, name, parameters=both).result.reason
    assert client.get("smooth").bool_value


def test_the_ros2_tools_empty_list_clears_the_footprint(client):
    assert (
        client.start(footprint="'[[1, 1], [-1, 1], [0, -1]]'").get("footprint").string_value != "[]"
    )
    empty = [
        ParameterMessage(
            name="footprint", value=ParameterValue(type=ParameterType.PARAMETER_BOOL_ARRAY)
        )
    ]
    client.call(
        SetParametersAtomically, "astar_planner/set_parameters_atomically", parameters=empty
    )
    assert client.get("footprint").string_value == "[]"


def test_a_file_may_have_nested_sections_whole_numbers_and_mistakes(client, tmp_path):
    file = tmp_path / "params.yaml"
    own = {"robot_radius": 1, "inflation_radios": 0.7, "tolerance": -1.0, "heuristic": "manhattan"}
    sections = {
        client.namespace[1:]: {"astar_planner": {"ros__parameters": own}},
        "/**/astar_planner": {"ros__parameters": {"smooth": False}},
        "other_node": {"ros__parameters": {"robot_radius": 2.0}},
    }
    file.write_text(yaml.dump(sections), encoding="utf-8-sig", newline="\r\n")
    client.start("--params-file", file)
    assert client.get("robot_radius").double_value == 1.0
    assert not client.get("smooth").bool_value
    assert re.search('inflation_radios.*"inflation_radius"', client.planner.log())
    assert "overestimates" in client.planner.log()
    assert "params.yaml: tolerance must be" in client.wait_for_status("parameters", "refused")


def test_a_refused_size_gives_no_path_until_it_is_set(client):
    client.start(robot_radius="0,6").with_world(room())
    assert not client.plan_to(5, 1).poses
    for part in ("goal", "planning"):
        assert "robot_radius must be" in client.wait_for_status(part, "bad_settings")
    answer = Action(client).ask(goal=pose(5, 1)).result
    assert answer.error_msg.startswith("bad_settings") and not answer.path.poses
    assert client.set("robot_radius", 0.6).successful
    client.next_path(len)


def test_no_plan_crosses_a_zone_that_was_acknowledged(client):
    action = Action(client.start().with_world(room(size=(40, 40)), robot=(1, 3)))
    for turn in range(20):
        zones = str(ROOT / "config/sim/warehouse.yaml") if turn % 2 else ""
        assert client.set("keepout_file", zones).successful
        assert (length(action.ask(goal=pose(4, 5)).result.path) > 3.8) == bool(zones)


def test_bad_ros_arguments_get_a_message_and_no_panic():
    command = [program("planner_node"), "--ros-args", "--params-file", "missing.yaml"]
    outcome = subprocess.run(command, capture_output=True, text=True, timeout=30)
    assert outcome.returncode == 2
    assert "missing.yaml" in outcome.stderr and "panicked" not in outcome.stderr


def test_the_example_file_sets_only_the_size_and_each_of_its_examples_is_accepted(client, tmp_path):
    text = (ROOT / "config/planner.yaml").read_text()
    assert yaml.safe_load(text)["/**"]["ros__parameters"] == {"robot_radius": 0.22}

    uncommented = re.sub(r"^    # (?= *[a-z_]+:)", "    ", text, flags=re.M)
    examples = yaml.safe_load(uncommented)["/**"]["ros__parameters"]
    examples |= {f"camera.{key}": value for key, value in examples.pop("camera").items()}
    assert len(examples) > 10
    file = tmp_path / "planner.yaml"
    file.write_text(uncommented)
    client.start("--params-file", file)
    for name, value in examples.items():
        actual = parameter_value_to_python(client.get(name))
        assert actual in (value, [value]), name


def without_markup(text):
    return re.sub(r"\[(.*?)\]\(.*?\)", r"\1", text).replace("`", "")


def test_the_docs_match_the_node(client):
    client.start()
    names = client.call(ListParameters, "astar_planner/list_parameters").result.names
    defaults = {name: parameter_value_to_python(client.get(name)) for name in names}

    docs = (ROOT / "docs/parameters.md").read_text()
    rows = {
        row[0]: row[1:]
        for row in re.findall(r"^\| `(\w+)` \| `(.*?)` \| (.*?) \| (.*) \|$", docs, re.M)
    }
    assert {name: yaml.safe_load(row[0]) for name, row in rows.items()} == defaults
    described = client.call(DescribeParameters, "astar_planner/describe_parameters", names=names)
    for descriptor in described.descriptors:
        _, allowed, meaning = rows[descriptor.name]
        assert without_markup(meaning) == descriptor.description
        assert (allowed == "fixed") == descriptor.read_only
        for limits in [*descriptor.floating_point_range, *descriptor.integer_range]:
            assert allowed == f"{limits.from_value:g} to {limits.to_value:g}"
