"""The warehouse in real Gazebo, with robots that are judged by sim time and their true pose."""

import math
import os
import sys
from pathlib import Path

import gazebo
import yaml
from ament_index_python.packages import get_packages_with_prefixes
from harness import ROOT, Client, Process, pose

SIM = ROOT / "config/sim"
WORLD = "/world/warehouse"
SOLID = ("collision", "visual")
# Sim seconds to a wall second, at most.
SPEED = float(os.environ.get("SIM_SPEED", 3))


def cuboid(name, centre, size, pitch=0.0):
    pose, size = (" ".join(map(str, numbers)) for numbers in (centre, size))
    shape = f"<pose>{pose} 0 {pitch} 0</pose><geometry><box><size>{size}</size></box></geometry>"
    return "".join(f"<{part} name='{name}'>{shape}</{part}>" for part in SOLID)


class Simulation:
    def __init__(self, folder, model="robot.sdf", params="planner.yaml", world=None):
        """`world` is the SDF of a world to run in place of the warehouse."""
        self.params, world_file = SIM / params, folder / "warehouse.sdf"
        warehouse = (SIM / world_file.name).read_text().replace("robot.sdf", str(SIM / model))
        world_file.write_text(world or warehouse)
        self.folder, self.robots, self.time, self.paused = folder, [], 0.0, False
        self.transport = gazebo.Transport()
        self.transport.subscribe(f"{WORLD}/stats", "gz.msgs.WorldStatistics", self._note_stats)
        os.environ["GZ_SIM_RESOURCE_PATH"] = str(SIM)
        rate = SPEED / 0.005
        self.server = Process(
            gazebo.command("sim", "-s", "-r", "--headless-rendering", "-z", rate, world_file)
        )

    def close(self):
        for robot in self.robots:
            robot.close()
        self.transport.close()
        self.server.stop()

    def robot(self, name="robot", at=None, follower=True, kind=None):
        """The world's own robot, or with `at` a new one."""
        self.robots.append(robot := (kind or Robot)(self, name))
        robot.wait(lambda: self.time > 0 or self.server.popen.poll() is not None, timeout=120)
        assert self.time > 0, self.server.log()
        if at:
            self.spawn(name, (SIM / "robot.sdf").read_text(), *at)
        robot.bring_up(follower)
        return robot

    def spawn(self, name, sdf, x, y, yaw=0.0):
        place = {
            "position": {"x": x, "y": y},
            "orientation": {"z": math.sin(yaw / 2), "w": math.cos(yaw / 2)},
        }
        self.transport.request(
            f"{WORLD}/create", gazebo.message("EntityFactory", sdf=sdf, name=name, pose=place)
        )

    def spawn_box(self, x, y, width, depth, height=0.8, name="box"):
        self.spawn_static(name, cuboid("box", (0, 0, height / 2), (width, depth, height)), x, y)

    def spawn_table(self, x, y, side):
        """Its top is at the height of the robot's body, and all of it below the lidar."""
        top = cuboid("top", (0, 0, 0.2), (side, side, 0.04))
        self.spawn_static("table", top + cuboid("leg", (0, 0, 0.09), (0.05, 0.05, 0.18)), x, y)

    def spawn_static(self, name, link, x, y):
        model = f"<model name='m'><static>true</static><link name='link'>{link}</link></model>"
        self.spawn(name, f"<sdf version='1.9'>{model}</sdf>", x, y)

    def remove(self, name):
        self.transport.request(f"{WORLD}/remove", gazebo.message("Entity", name=name, type="MODEL"))

    def control(self, **fields):
        self.transport.request(f"{WORLD}/control", gazebo.message("WorldControl", **fields))

    def _note_stats(self, stats):
        self.time, self.paused = stats.sim_time.sec + stats.sim_time.nsec / 1e9, stats.paused


class Robot(Client):
    """A model with a bridge, a planner and a follower, in a namespace of their own."""

    def __init__(self, simulation, model):
        super().__init__()
        self.simulation, self.model, self.trail, self.contacts = simulation, model, [], 0
        self.first_contact = None

    def bring_up(self, follower):
        transport, model = self.simulation.transport, f"/model/{self.model}"
        transport.subscribe(f"{model}/pose", "gz.msgs.Pose_V", self._note_pose)
        bumper = f"{WORLD}{model}/link/base_link/sensor/bumper/contact"
        transport.subscribe(bumper, "gz.msgs.Contacts", self._note_contacts)
        self.start_bridges()
        params = self.simulation.params
        if follower:
            self.run("path_follower", "--params-file", params)
        self.start_planner()
        for part in ["sensor scan"] + ["sensor camera/points"] * ("camera" in params.read_text()):
            self.wait(lambda part=part: self.reports.get(part, {}).get("status") == "ok", 120)
        self.wait(lambda: self.trail)

    def start_planner(self):
        self.start("--params-file", self.simulation.params, map_file=SIM / "warehouse.yaml")

    def start_bridges(self):
        text = (SIM / "bridge.yaml").read_text()
        entries = yaml.safe_load(text.replace("/model/robot/", f"/model/{self.model}/"))
        if self.model != "robot":
            # A second source of /clock would make time step back and forth.
            entries = [entry for entry in entries if entry["ros_topic_name"] != "/clock"]
        self.start_bridge(self.model, entries)

    def start_bridge(self, name, entries):
        file = self.simulation.folder / f"{name}_bridge.yaml"
        file.write_text(yaml.dump(entries))
        if prefix := get_packages_with_prefixes().get("ros_gz_bridge"):
            bridge = [
                f"{prefix}/lib/ros_gz_bridge/parameter_bridge",
                "--ros-args",
                "-p",
                f"config_file:={file}",
            ]
        else:
            bridge = [sys.executable, Path(__file__).with_name("relay.py"), file, "--ros-args"]
        self.processes.append(Process([*bridge, "-r", f"__ns:={self.namespace}"]))
        return self.processes[-1]

    def _note_pose(self, poses):
        if gazebo.named(poses.pose[0].header, "child_frame_id") == "base_link":
            self.trail.append((poses.pose[0].position.x, poses.pose[0].position.y))
            self.yaw = 2 * math.atan2(poses.pose[0].orientation.z, poses.pose[0].orientation.w)

    def _note_contacts(self, contacts):
        if contacts.contact and not self.contacts:
            self.first_contact = (self.trail[-1], self.yaw, contacts.contact[0].collision2.name)
        self.contacts += len(contacts.contact)

    def logs(self):
        place = f"at {self.trail[-1:]}, first contact: {self.first_contact}"
        return f"{super().logs()}\n{self.simulation.server.log()[-2000:]}\n{place}"

    def happens(self, condition, sim_seconds):
        """Whether the condition holds within that much sim time."""
        end = self.simulation.time + sim_seconds
        self.wait(lambda: condition() or self.simulation.time > end, timeout=30 + 5 * sim_seconds)
        return bool(condition())

    def is_still(self):
        """For the last second, at 25 poses a second."""
        return len(self.trail) > 25 and math.dist(self.trail[-1], self.trail[-25]) < 0.005

    def head_for(self, goal):
        self.publish("goal_pose", pose(*goal))

    def arrives(self, goal):
        return self.happens(lambda: math.dist(self.trail[-1], goal) <= 0.25 and self.is_still(), 90)

    def drives_to(self, goal):
        self.head_for(goal)
        return self.arrives(goal)
