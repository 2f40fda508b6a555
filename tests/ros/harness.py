"""An rclpy client that plays the rest of a robot, and the planner as a real process."""

import array
import itertools
import math
import os
import signal
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import rclpy
from ament_index_python.packages import get_package_prefix
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import PoseStamped, Quaternion, TransformStamped
from nav_msgs.msg import OccupancyGrid
from nav_msgs.msg import Path as PathMessage
from rcl_interfaces.srv import GetParameters, SetParameters
from rclpy.duration import Duration
from rclpy.executors import SingleThreadedExecutor
from rclpy.parameter import Parameter
from rclpy.qos import DurabilityPolicy, QoSProfile
from scipy.ndimage import distance_transform_edt
from sensor_msgs.msg import LaserScan, PointCloud2, PointField
from tf2_msgs.msg import TFMessage

ROOT = Path(__file__).resolve().parents[2]
RELIABLE = QoSProfile(depth=100)
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
RADIUS = 0.23
_numbers = itertools.count()


def program(name):
    if name == "panicking_node":
        return ROOT / "target/release" / name
    if name == "planner_node" and "PLANNER_NODE" in os.environ:
        return os.environ["PLANNER_NODE"]
    return Path(get_package_prefix("astar_planner")) / "lib/astar_planner" / name


class Process:
    """A child in a process group of its own, whose output goes to a file."""

    def __init__(self, command, **options):
        self._output = tempfile.NamedTemporaryFile()  # noqa: SIM115
        options = {"stdout": self._output, "stderr": self._output} | options
        # It dies with the tests, even if they are killed.
        command = ["setpriv", "--pdeathsig", "KILL", *map(str, command)]
        self.popen = subprocess.Popen(command, start_new_session=True, **options)

    def log(self):
        return Path(self._output.name).read_text(errors="replace")

    def stop(self, how=signal.SIGINT):
        """Returns the exit status, and leaves nothing of the group behind."""
        for number in (how, signal.SIGKILL):
            try:
                os.killpg(self.popen.pid, number)
                self.popen.wait(10)
            except (ProcessLookupError, subprocess.TimeoutExpired):
                pass
        return self.popen.wait()

    def megabytes(self):
        pages = Path(f"/proc/{self.popen.pid}/statm").read_text().split()[1]
        return int(pages) * os.sysconf("SC_PAGE_SIZE") / 2**20


class Client:
    """Unless told otherwise it has a fresh namespace, into which the global topics move too."""

    def __init__(self, namespace=None):
        self.namespace = f"/test_{os.getpid()}_{next(_numbers)}" if namespace is None else namespace
        self.node = rclpy.create_node("client", namespace=self.namespace)
        self.executor = SingleThreadedExecutor()
        self.executor.add_node(self.node)
        self.processes, self._publishers, self._clients = [], {}, {}
        self.robot, self.sweep, self.sim_time, self.reports = None, None, None, {}
        self.base = "base_link"
        self.paths = self.collect(PathMessage, "plan")
        self.node.create_subscription(DiagnosticArray, "diagnostics", self._note_reports, 10)
        self.node.create_timer(0.05, self._play_robot)

    def run(self, name, *args, **params):
        command = [program(name), "--ros-args", *args]
        if self.namespace:
            command += ["-r", f"__ns:={self.namespace}"]
            for topic in ("tf", "tf_static", "diagnostics"):
                command += ["-r", f"/{topic}:={topic}"]
        for key, value in params.items():
            command += ["-p", f"{key}:={value}"]
        self.processes.append(Process(command, stdin=subprocess.PIPE))
        return self.processes[-1]

    def start(self, *args, name="astar_planner", program="planner_node", **params):
        """Returns once the planner has reported, and each side has seen the other's `plan`."""
        self.name = name
        self.planner = self.run(program, "-r", f"__node:={name}", *args, **params)
        self.wait(lambda: self.reports and self.node.count_publishers("plan"))
        # The reply proves that the planner has discovered what was created before the request.
        self.get("smooth")
        return self

    def close(self):
        statuses = [process.stop() for process in self.processes]
        self.executor.shutdown()
        self.node.destroy_node()
        return statuses

    def wait(self, condition, timeout=30):
        deadline = time.monotonic() + timeout
        while not (outcome := condition()):
            assert time.monotonic() < deadline, "timed out\n" + self.logs()
            self.executor.spin_once(timeout_sec=0.01)
        return outcome

    def logs(self):
        return "\n".join(process.log()[-3000:] for process in self.processes)

    def wait_for_log(self, text):
        self.wait(lambda: text in self.planner.log())

    def wait_for_status(self, part, status):
        self.wait(lambda: self.reports.get(part, {}).get("status") == status)
        return self.reports[part]["message"]

    def collect(self, kind, topic, qos=RELIABLE):
        messages = []
        self.node.create_subscription(kind, topic, messages.append, qos)
        return messages

    def publish(self, topic, message, qos=RELIABLE, wait=True):
        if topic not in self._publishers:
            self._publishers[topic] = self.node.create_publisher(type(message), topic, qos)
            self.wait(lambda: not wait or self._publishers[topic].get_subscription_count())
        self._publishers[topic].publish(message)

    def is_delivered(self, topic):
        """Whether a subscriber's DDS has acknowledged all that was published."""
        publisher = self._publishers[topic]
        return publisher.get_subscription_count() and publisher.wait_for_all_acked(Duration())

    def restart_publisher(self, topic):
        self.node.destroy_publisher(self._publishers.pop(topic))

    def service(self, kind, name):
        if name not in self._clients:
            self._clients[name] = self.node.create_client(kind, name)
            self.wait(self._clients[name].service_is_ready)
        return self._clients[name]

    def call(self, kind, name, **fields):
        return self.result(self.service(kind, name).call_async(kind.Request(**fields)))

    def result(self, future):
        self.wait(future.done)
        return future.result()

    def set(self, name, value):
        parameters = [Parameter(name, value=value).to_parameter_msg()]
        return self.call(
            SetParameters, f"{self.name}/set_parameters", parameters=parameters
        ).results[0]

    def get(self, name):
        return self.call(GetParameters, f"{self.name}/get_parameters", names=[name]).values[0]

    def now(self):
        if self.sim_time is None:
            return self.node.get_clock().now().to_msg()
        return rclpy.time.Time(seconds=self.sim_time).to_msg()

    def with_world(self, cells, robot=(1.0, 1.0), **geometry):
        self.robot = robot
        self.publish("map", grid(cells, **geometry), LATCHED)
        self.wait_for_status("map", "ok")
        self.wait_for_status("robot", "ok")
        return self

    def next_path(self, accept=lambda points: True):
        self.paths.clear()
        return self.wait(lambda: [p for p in self.paths if accept(points(p))])[0]

    def paths_before_one_to(self, x, y):
        """Sends a last goal. Paths keep their order, so all that came before its own are here."""
        self.publish("goal_pose", pose(x, y))

        def own():
            return [n for n, p in enumerate(self.paths) if points(p)[-1:].tolist() == [[x, y]]]

        return self.paths[: self.wait(own)[0]]

    def plan_to(self, x, y, **options):
        """The first path that is empty or ends near the goal."""
        self.publish("goal_pose", pose(x, y, **options))
        return self.next_path(lambda p: not len(p) or math.dist(p[-1], (x, y)) <= 0.26)

    def _note_reports(self, message):
        for status in message.status:
            values = {pair.key: pair.value for pair in status.values}
            self.reports[status.name.split(": ")[1]] = values | {"message": status.message}

    def _play_robot(self):
        stamp = self.now()
        if self.robot:
            self.publish("tf", transforms(("map", self.base, *self.robot), stamp=stamp), wait=False)
        for topic, scan in (self.sweep or {}).items():
            scan.header.stamp = stamp
            self.publish(topic, scan, rclpy.qos.qos_profile_sensor_data, wait=False)


def quaternion(yaw):
    return Quaternion(z=math.sin(yaw / 2), w=math.cos(yaw / 2))


def yaw_of(q):
    return 2 * math.atan2(q.z, q.w)


def pose(x, y, yaw=0.0, frame="map"):
    message = PoseStamped()
    message.header.frame_id = frame
    message.pose.position.x, message.pose.position.y = float(x), float(y)
    message.pose.orientation = quaternion(yaw)
    return message


def transforms(*links, stamp=None):
    """Each link is parent, child, x, y and optionally yaw."""
    message = TFMessage()
    for parent, child, x, y, *yaw in links:
        link = TransformStamped(child_frame_id=child)
        link.header.frame_id = parent
        link.header.stamp = stamp or link.header.stamp
        link.transform.translation.x, link.transform.translation.y = float(x), float(y)
        link.transform.rotation = quaternion(sum(yaw))
        message.transforms.append(link)
    return message


def room(*boxes, size=(6, 4)):
    """Cells of 0.05 m, with an obstacle for each x0, x1, y0, y1 in metres."""
    cells = np.zeros((round(size[1] * 20), round(size[0] * 20)), np.int8)
    for box in boxes:
        x0, x1, y0, y1 = (round(edge * 20) for edge in box)
        cells[y0:y1, x0:x1] = 100
    return cells


def grid(cells, origin=(0.0, 0.0, 0.0), resolution=0.05, frame="map"):
    message = OccupancyGrid()
    message.header.frame_id = frame
    message.info.height, message.info.width = cells.shape
    message.info.resolution = resolution
    message.info.origin = pose(*origin).pose
    message.data = array.array("b", cells.tobytes())
    return message


def scan(hits=None, frame="base_link", rest=math.inf):
    """A beam for each degree. `hits` gives the ranges of some of them."""
    message = LaserScan(angle_increment=math.pi / 180, range_min=0.05, range_max=10.0)
    message.header.frame_id = frame
    hits = {degree % 360: float(distance) for degree, distance in (hits or {}).items()}
    message.ranges = array.array("f", [hits.get(degree, rest) for degree in range(360)])
    return message


def cloud(xyz, frame="base_link"):
    """Points of 16 bytes, as most drivers send them. `xyz` may have rows and columns."""
    xyz = np.array(xyz, np.float32).reshape(np.shape(xyz) if np.ndim(xyz) == 3 else (1, -1, 3))
    message = PointCloud2(height=len(xyz), width=xyz.shape[1], point_step=16)
    message.header.frame_id, message.row_step = frame, 16 * message.width
    message.fields = [
        PointField(name=name, offset=4 * n, datatype=PointField.FLOAT32, count=1)
        for n, name in enumerate("xyz")
    ]
    message.data = array.array("B", np.pad(xyz, [(0, 0), (0, 0), (0, 1)]).tobytes())
    return message


def points(path):
    return np.array([(p.pose.position.x, p.pose.position.y) for p in path.poses]).reshape(-1, 2)


def length(path):
    return np.hypot(*np.diff(points(path), axis=0).T).sum()


def blocked_cells(cells):
    return distance_transform_edt(cells < 65) * 0.05 <= RADIUS


def is_free(path, blocked, origin=(0.0, 0.0, 0.0)):
    """Whether the path stays on the map and off the blocked cells, at 20 samples a segment."""
    xy = points(path)
    share = np.linspace(0, 1, 20)[:, None, None]
    x, y = ((xy * (1 - share) + np.vstack([xy[1:], xy[-1:]]) * share).reshape(-1, 2) - origin[:2]).T
    sin, cos = math.sin(origin[2]), math.cos(origin[2])
    cell = np.floor(
        np.array([y * cos - x * sin, x * cos + y * sin]) / float(np.float32(0.05))
    ).astype(int)
    inside = (cell >= 0).all() and (cell.max(axis=1) < blocked.shape).all()
    return inside and not blocked[tuple(cell)].any()


def slow_map():
    """A winding corridor over 4000 × 4000 cells, which takes a long search to get through."""
    cells = np.zeros((4000, 4000), np.int8)
    cells[30::60, :-30] = 100
    cells[60::60, 30:] = 100
    return cells


def scattered_map():
    """4000 × 4000 cells with scattered obstacles, which take a while to compress."""
    cells = np.zeros((4000, 4000), np.int8)
    cells[200:, 200:][np.random.default_rng(1).random((3800, 3800)) < 0.01] = 100
    return cells
