"""The calls that Nav2's behaviour trees and lifecycle manager make."""

from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState, GetState
from nav2_msgs.action import ComputePathThroughPoses, ComputePathToPose
from rclpy.action import ActionClient

NAMES = {
    ComputePathToPose: "compute_path_to_pose",
    ComputePathThroughPoses: "compute_path_through_poses",
}


class Action:
    def __init__(self, client, kind=ComputePathToPose):
        self.client, self.kind = client, kind
        self.stock = ActionClient(client.node, kind, NAMES[kind])
        client.wait(self.stock.server_is_ready)

    def send_async(self, start=None, **fields):
        if start:
            fields |= {"start": start, "use_start": True}
        return self.stock.send_goal_async(self.kind.Goal(**fields))

    def send(self, **fields):
        return self.client.result(self.send_async(**fields))

    def outcome(self, handle):
        return self.client.result(handle.get_result_async())

    def ask(self, **fields):
        return self.outcome(self.send(**fields))


def transition(client, number):
    """As the manager does it: by id alone, and then it asks for the state."""
    changed = client.call(
        ChangeState, f"{client.name}/change_state", transition=Transition(id=number)
    )
    return changed.success, client.call(GetState, f"{client.name}/get_state").current_state.label
