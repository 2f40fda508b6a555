"""What must work with any distro's nav2_msgs, or with none. See scripts/test-distros."""

import pytest
from harness import length, pose, room, scan


def test_it_plans_from_topics(client):
    assert length(client.start().with_world(room()).plan_to(5, 1)) == pytest.approx(4)


def test_it_answers_both_actions_and_the_services(client):
    pytest.importorskip("nav2_msgs")
    from nav2_client import Action, ComputePathThroughPoses
    from nav2_msgs.srv import ClearEntireCostmap, IsPathValid

    client.start().with_world(room())
    path = Action(client).ask(goal=pose(5, 1)).result.path
    assert length(path) == pytest.approx(4)
    assert Action(client).ask(goal=pose(9, 1)).status == 6

    goals = ComputePathThroughPoses.Goal().goals
    getattr(goals, "goals", goals).extend([pose(3, 1), pose(5, 1)])
    through = Action(client, ComputePathThroughPoses).ask(goals=goals).result.path
    assert length(through) == pytest.approx(4)

    assert client.call(IsPathValid, "is_path_valid", path=path).is_valid
    client.sweep = {"scan": scan({0: 2})}
    client.wait(lambda: not client.call(IsPathValid, "is_path_valid", path=path).is_valid)
    client.sweep = None
    client.wait_for_status("sensor scan", "silent")
    cleared = client.call(ClearEntireCostmap, "global_costmap/clear_entirely_global_costmap")
    assert length(Action(client).ask(goal=pose(5, 1)).result.path) == pytest.approx(4)
    if "success" in cleared.get_fields_and_field_types():
        assert cleared.success


def test_it_gives_the_cost_at_a_pose_if_nav2_has_a_service_for_that(client):
    services = pytest.importorskip("nav2_msgs.srv")
    client.start().with_world(room((3, 3.2, 0, 4)))
    name = "global_costmap/get_cost_global_costmap"
    if hasattr(services, "GetCosts"):
        assert list(client.call(services.GetCosts, name, poses=[pose(3.1, 2)]).costs) == [254]
    elif hasattr(services, "GetCost"):
        assert client.call(services.GetCost, name, x=3.1, y=2.0).cost == 254
    else:
        pytest.skip("this nav2_msgs has no such service")
