"""planner.launch.py, where `ros2 launch` is installed."""

import shutil

import pytest
from harness import ROOT, Process, length

pytestmark = pytest.mark.skipif(not shutil.which("ros2"), reason="there is no ros2 command")


def launch(*arguments):
    return Process(["ros2", "launch", "astar_planner", "planner.launch.py", *arguments])


def test_it_plans_on_a_map_file_in_a_namespace(client):
    warehouse = ROOT / "config/sim/warehouse.yaml"
    client.processes.append(launch(f"namespace:={client.namespace}", f"map:={warehouse}"))
    client.robot = (1, 0.8)
    assert length(client.plan_to(5, 0.8)) == pytest.approx(4)


def test_a_missing_parameter_file_stops_the_launch():
    process = launch("params_file:=missing.yaml")
    assert process.popen.wait(30) != 0 and "missing.yaml" in process.log()
