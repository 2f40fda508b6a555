"""The rest of what Nav2 needs: the lifecycle, the bond, and the costmap's services and topics."""

import numpy as np
import pytest
from bond.msg import Status
from geometry_msgs.msg import Point32, Polygon, PolygonStamped
from harness import LATCHED, ROOT, pose, room, scan
from lifecycle_msgs.msg import TransitionEvent
from lifecycle_msgs.srv import GetAvailableTransitions
from nav2_client import Action, transition
from nav2_msgs.msg import Costmap
from nav2_msgs.srv import (
    ClearCostmapAroundRobot,
    ClearCostmapExceptRegion,
    ClearEntireCostmap,
    GetCostmap,
    IsPathValid,
)
from nav_msgs.msg import Path as PathMessage

CLEAR = "global_costmap/clear_{}_global_costmap"


def lethal_cells(client):
    return list(client.call(GetCostmap, "global_costmap/get_costmap").map.data).count(254)


def mark(client, hits):
    client.sweep = {"scan": scan(hits)}
    client.wait(lambda: lethal_cells(client) == len(hits))
    client.sweep = None
    client.wait_for_status("sensor scan", "silent")


def test_the_managers_and_the_trees_sequence_twice(client):
    beats = client.collect(Status, "bond")
    events = client.collect(TransitionEvent, "planner_server/transition_event")
    nav2_file = ROOT / "tests/data/nav2_params.yaml"
    client.start(
        name="planner_server", managed=True, nav2_params_file=nav2_file, **{"people.enabled": False}
    )
    action = Action(client.with_world(room(), robot=(1, 2)))
    assert not client.node.count_subscribers("goal_pose")
    assert transition(client, 3) == (False, "unconfigured")

    bonds = set()
    for _ in range(2):
        assert transition(client, 1) == (True, "inactive")
        assert not action.send(goal=pose(5, 2)).accepted
        beats.clear()
        assert transition(client, 3) == (True, "active")
        beat = client.wait(lambda: beats, timeout=2)[0]
        assert (beat.id, beat.active, beat.heartbeat_timeout) == ("planner_server", True, 4.0)
        bonds.add(beat.instance_id)

        client.paths.clear()
        for second in (1, 2):
            path = action.ask(goal=pose(5, 2), planner_id="GridBased").result.path
            assert client.call(IsPathValid, "is_path_valid", path=path).is_valid
            client.wait(lambda count=10 * second: len(beats) > count)
        assert len(client.paths) == 2
        client.call(ClearEntireCostmap, CLEAR.format("entirely"))
        assert action.ask(goal=pose(5, 2), planner_id="GridBased").result.path.poses

        assert transition(client, 4) == (True, "inactive")
        client.wait(lambda: not beats[-1].active)
        assert transition(client, 2) == (True, "unconfigured")

    assert len(bonds) == 2
    assert [event.goal_state.id for event in events[:4]] == [10, 2, 13, 3]
    offered = client.call(GetAvailableTransitions, "planner_server/get_available_transitions")
    assert [t.transition.label for t in offered.available_transitions] == ["configure", "shutdown"]
    assert transition(client, 5) == (True, "finalized")
    assert client.get("robot_radius").double_value == 0.3


def test_it_does_not_configure_with_a_layer_that_it_cannot_provide(client):
    client.start(managed=True, nav2_params_file=ROOT / "tests/data/nav2_params.yaml")
    assert "people" in client.wait_for_status("support", "unsupported")
    assert transition(client, 1) == (False, "unconfigured")
    assert "set people.enabled to false" in client.planner.log()


def test_it_does_not_configure_on_a_file_that_it_could_not_read(client):
    client.start(managed=True, nav2_params_file="missing.yaml")
    assert transition(client, 1) == (False, "unconfigured")
    assert "cannot configure: missing.yaml" in client.planner.log()


def test_validity_covers_segments_from_the_robot_on(client):
    def check(*xy):
        path = PathMessage(poses=[pose(*point) for point in xy])
        answer = client.call(IsPathValid, "is_path_valid", path=path)
        return answer.is_valid, list(answer.invalid_pose_indices)

    client.start().with_world(room((3, 3.2, 0, 3)))
    assert check((1, 1), (2, 3.6), (5, 3.6)) == (True, [])
    assert check((1, 1), (2, 1), (5, 1), (5, 2)) == (False, [2])
    assert check((1, 1), (3.1, 1), (5, 1), (7, 1)) == (False, [1, 3])
    assert check((5, 1), (2, 1), (1, 1), (1, 3)) == (True, [])
    assert check() == (False, [])
    client.robot = (2.9, 1)
    client.wait(lambda: check((2.9, 1), (2.7, 1), (1, 1), (5, 1)) == (False, [3]))


def test_the_clear_services_take_their_regions(client):
    client.start().with_world(room(), robot=(2.025, 2.025))
    mark(client, {0: 0.5, 90: 1.0, 180: 1.5})
    client.call(ClearCostmapAroundRobot, CLEAR.format("around"), reset_distance=1.2)
    assert lethal_cells(client) == 2
    client.call(ClearCostmapExceptRegion, CLEAR.format("except"), reset_distance=2.2)
    assert lethal_cells(client) == 1
    client.call(ClearEntireCostmap, CLEAR.format("entirely"))
    assert lethal_cells(client) == 0


def test_the_raw_costmap_and_the_footprint_follow_a_new_outline(client):
    costmaps = client.collect(Costmap, "global_costmap/costmap_raw", LATCHED)
    outlines = client.collect(PolygonStamped, "global_costmap/published_footprint")
    client.start().with_world(room((0, 0.05, 0, 4)), robot=(2, 1))
    assert list(client.wait(lambda: costmaps)[0].data[:6]) == [254, 253, 253, 253, 253, 237]
    assert len(client.wait(lambda: outlines)[0].polygon.points) == 16

    corners = [Point32(x=x, y=y) for x, y in [(0.5, 0.3), (-0.5, 0.3), (-0.5, -0.3), (0.5, -0.3)]]
    client.publish("global_costmap/footprint", Polygon(points=corners))
    client.wait(lambda: np.count_nonzero(np.array(costmaps[-1].data[:120]) == 253) == 6)
    client.wait(lambda: len(outlines[-1].polygon.points) == 4)
    corner = outlines[-1].polygon.points[0]
    assert (corner.x, corner.y) == pytest.approx((2.51, 1.31))
