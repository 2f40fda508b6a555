"""The example controller, `path_follower`."""

import signal
import time

from geometry_msgs.msg import Twist
from harness import room


def test_the_follower_stops_within_three_seconds_of_the_planners_death(client):
    commands = client.collect(Twist, "cmd_vel")
    client.run("path_follower")
    client.start().with_world(room()).plan_to(5, 1)
    client.wait(lambda: commands and commands[-1].linear.x > 0)

    # While the planner lives, the robot drives on for longer than a path may be old.
    commands.clear()
    began = time.monotonic()
    client.wait(lambda: time.monotonic() - began > 4)
    assert all(command.linear.x > 0 for command in commands)

    killed = time.monotonic()
    client.planner.stop(signal.SIGKILL)
    client.processes.remove(client.planner)
    client.wait(lambda: commands[-1] == Twist())
    assert time.monotonic() - killed < 3
