"""Incidents of the real node."""

import json
import os
import re
import signal
import subprocess
import time

from harness import pose, room, scan, scattered_map
from std_srvs.srv import Trigger

FLOOD_SECONDS = 5


def replay(file, *options):
    command = ["astar-planner", "replay", file, "--json", *options]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert result.returncode in (0, 1), result.stderr
    return json.loads(result.stdout)


def logged_incidents(client):
    return re.findall(r"astar-planner replay (\S+)\n", client.planner.log())


def test_a_failure_that_a_scan_causes_is_saved_in_the_log_directory_and_replayed(client, tmp_path):
    client.start().with_world(room((2, 2.05, 0, 0.6), (2, 2.05, 1.4, 4)))
    client.sweep = {"scan": scan(dict.fromkeys(range(-20, 21), 1.04))}
    client.wait(lambda: not client.plan_to(5, 1).poses)
    [file] = client.wait(lambda: logged_incidents(client))
    assert file.startswith(str(tmp_path / "astar_planner_incidents"))

    result = replay(file)
    assert (result["status"], result["difference"]) == ("no_valid_path", None)
    assert result["blocker"]["source"] == "scan"


def test_the_service_saves_the_last_plan(client, tmp_path):
    client.start(incident_dir=tmp_path / "kept").with_world(room((3, 3.05, 0, 3)))
    assert not client.call(Trigger, "save_incident").success
    path = client.plan_to(5, 1)
    reply = client.call(Trigger, "save_incident")
    assert reply.success and reply.message.startswith(str(tmp_path / "kept"))
    poses = replay(reply.message)["poses"]
    assert [xy for *xy, _ in poses] == [[p.pose.position.x, p.pose.position.y] for p in path.poses]


def test_a_folder_that_cannot_be_written_gives_one_warning_and_planning_goes_on(client, tmp_path):
    (tmp_path / "file").touch()
    client.start(incident_dir=tmp_path / "file/below").with_world(room())
    for x in (10, 20):
        assert not client.plan_to(x, 1).poses
    client.wait(lambda: "file/below" in client.call(Trigger, "save_incident").message)
    assert client.plan_to(5, 1).poses
    assert client.planner.log().count("incident: not saved") == 1


def test_killing_the_node_while_it_writes_leaves_only_whole_incidents(client, tmp_path):
    folder = tmp_path / "astar_planner_incidents"
    client.start(landmarks=0).with_world(scattered_map())
    assert client.plan_to(5, 1).poses
    assert client.call(Trigger, "save_incident").success
    client.service(Trigger, "save_incident").call_async(Trigger.Request())
    # The file is open for only a few milliseconds, so this loop does nothing else.
    deadline = time.monotonic() + 60
    while len(os.listdir(folder)) < 2:
        assert time.monotonic() < deadline
    client.processes.pop().stop(signal.SIGKILL)
    incidents = list(folder.glob("incident_*"))
    assert incidents and all(replay(file)["difference"] is None for file in incidents)


def test_a_flood_of_failing_goals_fills_neither_the_folder_nor_the_memory(client, tmp_path):
    client.start(landmarks=0).with_world(scattered_map())
    megabytes = []

    def send_failing_goal():
        client.publish("goal_pose", pose(-5 - len(megabytes), 1), wait=False)
        megabytes.append(client.planner.megabytes())

    assert not client.plan_to(-1, 1).poses
    timer = client.node.create_timer(0.05, send_failing_goal)
    client.wait(lambda: len(megabytes) * 0.05 >= FLOOD_SECONDS, timeout=FLOOD_SECONDS + 60)
    timer.cancel()
    client.wait(lambda: logged_incidents(client))

    files = list((tmp_path / "astar_planner_incidents").iterdir())
    assert len(files) <= 20 and sum(file.stat().st_size for file in files) <= 200 * 2**20
    # Writing an incident takes a few copies of the map's 16 MB for a moment.
    assert megabytes[-1] < megabytes[0] + 100
    client.publish("goal_pose", pose(5, 1))
    assert client.next_path(len).poses
