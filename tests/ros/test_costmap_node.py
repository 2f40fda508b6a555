"""What Nav2's tools address: the costmap's own node, get_cost and the filters."""

import numpy as np
import pytest
from harness import LATCHED, ROOT, grid, length, pose, room
from nav2_client import Action
from nav2_msgs.msg import CostmapFilterInfo, SpeedLimit
from nav2_msgs.srv import GetCost
from nav_msgs.msg import OccupancyGrid
from rcl_interfaces.msg import ParameterEvent
from rcl_interfaces.srv import ListParameters
from std_msgs.msg import Bool
from std_srvs.srv import SetBool

COSTMAP = "global_costmap/global_costmap"


def cost(client, x, y, **fields):
    return client.call(GetCost, "global_costmap/get_cost_global_costmap", x=x, y=y, **fields).cost


@pytest.mark.parametrize("client", ["", "/fleet/robot_2"], indirect=True)
def test_the_costmaps_node_has_its_parameters_under_nav2s_names(client):
    nav2_file = ROOT / "tests/data/nav2_params.yaml"
    client.start(name="planner_server", nav2_params_file=nav2_file, **{"people.enabled": False})
    client.with_world(room((0, 0.05, 0, 4)))
    nodes = {
        ("planner_server", client.namespace or "/"),
        ("global_costmap", f"{client.namespace}/global_costmap"),
    }
    client.wait(lambda: nodes <= set(client.node.get_node_names_and_namespaces()))
    assert client.set("GridBased.tolerance", 0.7).successful
    assert client.get("GridBased.tolerance").double_value == 0.7

    client.name = COSTMAP
    names = client.call(ListParameters, f"{COSTMAP}/list_parameters").result.names
    assert {"robot_radius", "margin.inflation_radius", "cameras.depth.topic"} <= set(names)
    assert "GridBased.tolerance" not in names
    assert client.get("update_frequency").double_value == 2.0
    assert client.get("lasers.front.obstacle_max_range").double_value == 4.0
    assert cost(client, 0.6, 2.0) > 0
    assert client.set("margin.inflation_radius", 0.4).successful
    assert cost(client, 0.6, 2.0) == 0
    assert "from 0 to 100" in client.set("lasers.front.obstacle_max_range", -1.0).reason
    assert "only when the node starts" in client.set("cameras.depth.topic", "other").reason
    assert "lasers.enabled" in client.set("lasers.enabeld", False).reason


def test_get_cost_reads_a_cell_or_the_outline(client):
    client.start().with_world(room((3, 3.2, 0, 4)))
    assert [cost(client, x, 2.0) for x in (1.0, 2.9, 3.1, 7.0)] == [0, 253, 254, -1]
    outlines = [cost(client, x, 2.0, use_footprint=True) for x in (1.0, 2.9, 0.1)]
    assert outlines == [0, 254, 254]


def test_filters_find_their_masks_by_their_info(client):
    kinds = {"zones": "KeepoutFilter", "slow": "SpeedFilter", "lamp": "BinaryFilter"}
    settings = {f"{name}.plugin": kind for name, kind in kinds.items()}
    settings |= {f"{name}.filter_info_topic": f"{name}_info" for name in kinds}
    wall, everywhere = room((3, 3.2, 0, 3)), np.full((80, 60), 60, np.int8)
    # As Nav2's servers do, these publish once, and may do so before the planner is up.
    for name, kind, cells in [("zones", 0, wall), ("slow", 2, everywhere), ("lamp", 3, everywhere)]:
        info = CostmapFilterInfo(type=kind, filter_mask_topic=f"{name}_mask", multiplier=1.0)
        client.publish(f"{name}_info", info, LATCHED, wait=False)
        client.publish(f"{name}_mask", grid(cells), LATCHED, wait=False)
    limits, states = (
        client.collect(SpeedLimit, "speed_limit", LATCHED),
        client.collect(Bool, "binary_state", LATCHED),
    )
    action = Action(client.start(filters="[zones, slow, lamp]", **settings).with_world(room()))

    client.wait(lambda: length(action.ask(goal=pose(5, 1)).result.path) > 6)
    assert client.call(SetBool, "global_costmap/zones/toggle_filter", data=False).success
    assert length(action.ask(goal=pose(5, 1)).result.path) == pytest.approx(4)
    client.wait(lambda: limits and states and states[-1].data)
    assert (limits[0].speed_limit, limits[0].percentage) == (60, False)
    client.robot = (4, 1)
    client.wait(lambda: not states[-1].data)


def test_under_nav2_the_binary_state_is_in_the_costmaps_namespace(client):
    settings = {"filters": "[lamp]", "lamp.plugin": "BinaryFilter", "people.enabled": False}
    client.start(nav2_params_file=ROOT / "tests/data/nav2_params.yaml", **settings)
    client.wait(lambda: client.node.count_publishers("global_costmap/binary_state"))
    assert not client.node.count_publishers("binary_state")


def test_a_change_of_the_costmaps_parameter_is_an_event_of_its_node(client):
    events = client.collect(ParameterEvent, "/parameter_events")
    client.start()

    def nodes_that_announced(name):
        return {e.node for e in events if name in [p.name for p in e.changed_parameters]}

    assert client.set("tolerance", 0.4).successful
    assert client.set("robot_radius", 0.4).successful
    costmap_node = f"{client.namespace}/{COSTMAP}"
    client.wait(lambda: costmap_node in nodes_that_announced("robot_radius"))
    assert nodes_that_announced("tolerance") == {f"{client.namespace}/astar_planner"}


def test_the_full_costmap_is_sent_again_and_again_if_that_is_asked_for(client):
    client.start(always_send_full_costmap=True, publish_frequency=10.0).with_world(room())
    first_listener = client.collect(OccupancyGrid, "global_costmap/costmap")
    client.wait(lambda: len(first_listener) >= 3)
    late_listener = client.collect(OccupancyGrid, "global_costmap/costmap")
    client.wait(lambda: len(late_listener) >= 3)
