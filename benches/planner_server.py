"""Runs the planner server of the sourced Nav2 on one map, and asks it for paths."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import yaml
from action_msgs.msg import GoalStatus
from ament_index_python.packages import get_package_prefix
from clearance import Floats, OccupancyMap
from harness import LATCHED, Process, grid, points, pose, transforms, yaw_of
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState
from nav2_client import Action

Parameters = dict[str, Any]

# The global costmap of nav2_bringup's nav2_params.yaml, without the obstacle layer and the robot.
STOCK_COSTMAP: Parameters = {
    "update_frequency": 1.0,
    "publish_frequency": 1.0,
    "global_frame": "map",
    "robot_base_frame": "base_link",
    "track_unknown_space": True,
    "always_send_full_costmap": True,
    "plugins": ["static_layer", "inflation_layer"],
    "static_layer.plugin": "nav2_costmap_2d::StaticLayer",
    "static_layer.map_subscribe_transient_local": True,
    "inflation_layer.plugin": "nav2_costmap_2d::InflationLayer",
    "inflation_layer.cost_scaling_factor": 3.0,
    "inflation_layer.inflation_radius": 0.7,
}
# Smac Hybrid fills a large table when it is configured, which can take a minute on a busy machine.
TIMEOUT_S = 300


@dataclass(frozen=True)
class Plan:
    """A path, with x, y and yaw in each row, and the `planning_time` that the server reported."""

    poses: Floats
    milliseconds: float


class PlannerServer:
    """An active planner server with one planner. It ends with its client."""

    def __init__(
        self,
        client: Any,
        occupancy: OccupancyMap,
        costmap: Parameters,
        planner: Parameters,
        scratch: Path,
    ) -> None:
        """`costmap` changes the stock costmap. `planner` is the section of the id `GridBased`."""
        self.client = client
        namespace = client.namespace
        costmap = STOCK_COSTMAP | costmap
        # Smac reads the resolution when it is configured, which may be before the map arrives.
        costmap["resolution"] = occupancy.resolution
        costmap["map_topic"] = costmap["static_layer.map_topic"] = f"{namespace}/map"
        server = {
            "planner_plugins": ["GridBased"],
            "GridBased": planner,
            "expected_planner_frequency": 20.0,
        }
        sections = {"planner_server": server, "global_costmap/global_costmap": costmap}
        content = {f"{namespace}/{node}": {"ros__parameters": p} for node, p in sections.items()}
        file = scratch / "nav2_params.yaml"
        file.write_text(yaml.safe_dump(content))

        program = Path(get_package_prefix("nav2_planner")) / "lib/nav2_planner/planner_server"
        command = [program, "--ros-args", "--params-file", file, "-r", f"__ns:={namespace}"]
        for topic in ("/tf", "/tf_static"):
            command += ["-r", f"{topic}:={namespace}{topic}"]
        self.process = Process(command)
        client.processes.append(self.process)

        origin = (*occupancy.origin, 0.0)
        message = grid(occupancy.cells, origin, occupancy.resolution)
        client.publish("map", message, LATCHED, wait=False)
        # The costmap needs a robot on the map, although every query has its own start.
        robot = transforms(("map", "base_link", origin[0] + 1, origin[1] + 1))
        client.publish("tf_static", robot, LATCHED, wait=False)
        self._change_state(Transition.TRANSITION_CONFIGURE)
        client.wait(lambda: "Resizing costmap" in self.process.log())
        self._change_state(Transition.TRANSITION_ACTIVATE)
        self.action = Action(client)

    def plan(self, query: Floats) -> Plan | None:
        """Plans between the two poses of `query`. Returns None if the planner fails."""
        start, goal = (pose(*end) for end in query)
        handle = self.action.send(start=start, goal=goal, planner_id="GridBased")
        reply = handle.get_result_async()
        self._wait(reply.done)
        outcome = reply.result()
        if outcome.status != GoalStatus.STATUS_SUCCEEDED:
            return None
        path, time = outcome.result.path, outcome.result.planning_time
        yaws = [yaw_of(stamped.pose.orientation) for stamped in path.poses]
        return Plan(np.column_stack([points(path), yaws]), 1e3 * time.sec + 1e-6 * time.nanosec)

    def _change_state(self, transition: int) -> None:
        service = self.client.service(ChangeState, "planner_server/change_state")
        request = ChangeState.Request(transition=Transition(id=transition))
        reply = service.call_async(request)
        # A server that cannot load a planner logs the cause, but it may never reply.
        self._wait(lambda: reply.done() or "[FATAL]" in self.process.log())
        if not (reply.done() and reply.result().success):
            raise SystemExit(f"The planner server did not start:\n{self.client.logs()}")

    def _wait(self, condition: Callable[[], bool]) -> None:
        self.client.wait(lambda: condition() or self.process.popen.poll() is not None, TIMEOUT_S)
        if not condition():
            raise SystemExit(f"The planner server ended:\n{self.client.logs()}")
