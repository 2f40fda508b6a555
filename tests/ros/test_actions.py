"""Nav2's two actions, from rclpy's stock clients."""

import math
import os

import numpy as np
import pytest
from action_msgs.msg import GoalInfo, GoalStatus, GoalStatusArray
from action_msgs.srv import CancelGoal
from harness import LATCHED, grid, points, pose, room, slow_map
from nav2_client import Action, transition
from nav2_msgs.action import ComputePathThroughPoses, ComputePathToPose
from unique_identifier_msgs.msg import UUID

pytestmark = pytest.mark.skipif(
    not hasattr(ComputePathToPose.Result, "TIMEOUT"), reason="these need Jazzy's nav2_msgs"
)

SPLIT = room((2, 4, 0, 4))
FAR = {"start": pose(0.7, 0.7), "goal": pose(100, 198.8)}
NEAR = {"start": pose(0.7, 0.7), "goal": pose(5, 0.7)}


def start_slow(client):
    client.start(max_planning_time=0, landmarks=0, inflation_radius=1.0)
    return Action(client.with_world(slow_map(), robot=(0.7, 0.7)))


def test_a_query_is_answered_and_leaves_the_active_goal_alone(client):
    client.start(planner_plugins="[Mine]").with_world(room()).plan_to(5, 1)
    action = Action(client)
    for planner_id in ("", "GridBased", "Mine"):
        answer = action.ask(goal=pose(3, 3), planner_id=planner_id)
        assert (answer.status, answer.result.error_code) == (GoalStatus.STATUS_SUCCEEDED, 0)
        assert points(answer.result.path)[[0, -1]].tolist() == [[1, 1], [3, 3]]
    assert points(action.ask(goal=pose(3, 3), start=pose(5, 2)).result.path)[0].tolist() == [5, 2]
    client.wait(lambda: len(client.paths) > 1)
    assert all(points(path)[-1].tolist() == [5, 1] for path in client.paths)


@pytest.mark.parametrize("kind", [ComputePathToPose, ComputePathThroughPoses])
def test_each_error_code(client, kind):
    def fails(name, goal, word, **fields):
        if kind is ComputePathToPose:
            answer = action.ask(goal=goal, **fields)
        else:
            answer = action.ask(goals=[goal] if goal else [], **fields)
        assert (answer.status, answer.result.error_code) == (6, getattr(kind.Result, name))
        assert word in answer.result.error_msg and not answer.result.path.poses

    action = Action(client.start(), kind)
    fails("TIMEOUT", pose(1, 3), "waiting for a map")
    client.publish("map", grid(SPLIT), LATCHED)
    client.wait_for_status("map", "ok")
    fails("TF_ERROR", pose(1, 3), "base_link")
    client.with_world(SPLIT)
    fails("TF_ERROR", pose(1, 3, frame="kitchen"), "kitchen")
    fails("UNKNOWN", pose(1, 3, yaw=math.nan), "orientation")
    fails("INVALID_PLANNER", pose(1, 3), "Hybrid", planner_id="Hybrid")
    fails("START_OUTSIDE_MAP", pose(1, 3), "outside", start=pose(-1, 1))
    fails("GOAL_OUTSIDE_MAP", pose(7, 3), "outside")
    fails("START_OCCUPIED", pose(1, 3), "obstacle", start=pose(3, 2))
    fails("GOAL_OCCUPIED", pose(3, 2), "obstacle")
    fails("NO_VALID_PATH", pose(5, 2), "no path")
    if kind is ComputePathThroughPoses:
        fails("NO_VIAPOINTS_GIVEN", None, "empty")
    client.set("max_planning_time", 1e-9)
    fails("TIMEOUT", pose(1, 3), "max_planning_time")


def test_under_the_manager_codes_are_those_that_start_a_recovery(client):
    client.start(managed=True).with_world(SPLIT)
    assert [transition(client, number)[0] for number in (1, 3)] == [True, True]
    action = Action(client)
    stuck = action.ask(start=pose(3, 2), goal=pose(1, 3)).result
    assert stuck.error_code == 208 and stuck.error_msg.startswith("start_occupied")
    assert action.ask(goal=pose(3, 2)).result.error_code == 208
    client.set("tolerance", 0)
    assert action.ask(goal=pose(1.9, 2)).result.error_code == 208
    assert action.ask(goal=pose(3, 2)).result.error_code == 206


def test_waypoints_are_passed_with_no_repeated_pose_and_no_kink(client):
    action = Action(client.start().with_world(room()), ComputePathThroughPoses)
    waypoints = [(3, 1), (3, 3), (3, 3), (5, 2)]
    xy = points(action.ask(goals=[pose(*point) for point in waypoints]).result.path)
    assert all(np.hypot(*(xy - point).T).min() < 1e-9 for point in waypoints)
    steps = np.diff(xy, axis=0)
    assert np.hypot(*steps.T).min() > 0.03
    assert np.abs(np.diff(np.unwrap(np.arctan2(steps[:, 1], steps[:, 0])))).max() < math.radians(20)
    assert "goal 2 of 2" in action.ask(goals=[pose(3, 1), pose(9, 9)]).result.error_msg


def test_repeated_requests_keep_their_route_unless_they_have_a_start(client):
    def passes_above(**fields):
        return points(action.ask(goal=pose(5, 2), **fields).result.path)[:, 1].max() > 2.5

    action = Action(client.start().with_world(room((2.5, 3.5, 1.5, 2.5)), robot=(1, 2.075)))
    assert passes_above()
    for turn in range(20):
        client.robot = (1, 1.925 + turn % 2 * 0.05)
        client.wait(
            lambda: points(action.ask(goal=pose(0.5, 2)).result.path)[0, 1] == client.robot[1]
        )
        assert passes_above()
    assert not passes_above(start=pose(1, 1.925))


def test_cancel_ends_a_long_search_and_the_next_goal_is_answered(client):
    action = start_slow(client)
    handle = action.send(**FAR)
    assert client.result(handle.cancel_goal_async()).goals_canceling[0].goal_id == handle.goal_id
    answer = action.outcome(handle)
    assert answer.status == GoalStatus.STATUS_CANCELED and not answer.result.path.poses
    assert action.ask(**NEAR).status == GoalStatus.STATUS_SUCCEEDED


def test_the_cancel_policy_and_the_bounded_queue(client):
    def cancel(**fields):
        return client.call(
            CancelGoal, "compute_path_to_pose/_action/cancel_goal", goal_info=GoalInfo(**fields)
        )

    action = Action(client.start(transform_tolerance=60).with_world(room()))
    handles = [action.send(goal=pose(1, 1, frame="late")) for _ in range(65)]
    assert [handle.accepted for handle in handles] == [True] * 64 + [False]
    assert len(cancel(stamp=handles[1].stamp).goals_canceling) == 2
    assert action.outcome(handles[1]).status == GoalStatus.STATUS_CANCELED
    assert (
        cancel(goal_id=handles[1].goal_id).return_code == CancelGoal.Response.ERROR_GOAL_TERMINATED
    )
    assert (
        cancel(goal_id=UUID(uuid=[7] * 16)).return_code == CancelGoal.Response.ERROR_UNKNOWN_GOAL_ID
    )
    assert len(cancel().goals_canceling) == 62


def test_a_result_can_be_had_late_and_twice_until_it_expires(client):
    def status(goal_id):
        service = ComputePathToPose.Impl.GetResultService
        return client.call(
            service, "compute_path_to_pose/_action/get_result", goal_id=goal_id
        ).status

    action = Action(client.start().with_world(room()))
    lists = client.collect(GoalStatusArray, "compute_path_to_pose/_action/status", LATCHED)
    handle = action.send(goal=pose(3, 3))
    client.wait(lambda: lists and lists[-1].status_list[0].status == GoalStatus.STATUS_SUCCEEDED)
    first, second = action.outcome(handle), action.outcome(handle)
    assert first.result.path.poses and first == second
    assert status(UUID(uuid=[7] * 16)) == GoalStatus.STATUS_UNKNOWN
    again = action.stock.send_goal_async(ComputePathToPose.Goal(), goal_uuid=handle.goal_id)
    assert not client.result(again).accepted
    client.set("action_server_result_timeout", 0.1)
    client.wait(lambda: status(handle.goal_id) == GoalStatus.STATUS_UNKNOWN)


def test_ten_clients_at_once_each_get_their_own_answer(client):
    client.start().with_world(room())
    actions = [Action(client) for _ in range(10)]
    sent = [action.send_async(goal=pose(0.5 + i / 2, 3)) for i, action in enumerate(actions)]
    for i, (action, future) in enumerate(zip(actions, sent, strict=True)):
        assert points(action.outcome(client.result(future)).result.path)[-1].tolist() == [
            0.5 + i / 2,
            3,
        ]


def test_threads_are_kept_between_bursts_of_goals(client):
    """Each thread takes a memory arena for good, so threads that come and go leak memory."""

    def threads():
        return set(os.listdir(f"/proc/{client.planner.popen.pid}/task"))

    client.start(scan_topics='""').with_world(room()).plan_to(5, 1)
    Action(client).ask(goal=pose(3, 3))
    after_burst = threads()
    # The active goal's path is published each second. The runtime's default ends a thread in 10 s.
    for _ in range(13):
        client.next_path()
    assert after_burst <= threads()
