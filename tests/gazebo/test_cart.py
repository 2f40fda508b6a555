"""A cart whose owner has set only its footprint and its camera."""

import math
from pathlib import Path
from xml.etree import ElementTree

import pytest
import yaml
from geometry_msgs.msg import Quaternion
from harness import LATCHED, grid, room, transforms
from simulation import SIM, Robot, Simulation, cuboid

PARAMS = """
/**:
  ros__parameters:
    use_sim_time: true
    footprint: "[[-0.5, -0.3], [0.5, -0.3], [0.5, 0.3], [-0.5, 0.3]]"
    observation_sources: camera
    camera: {topic: camera/points, data_type: PointCloud2}
"""
# Each wall is x0, x1, y0, y1. The last two leave a door of 1.0 m, for a cart of 0.6 m.
WALLS = [
    (0, 15, 0, 0.1),
    (0, 15, 3.9, 4),
    (0, 0.1, 0, 4),
    (14.9, 15, 0, 4),
    (12, 12.2, 0, 1.5),
    (12, 12.2, 2.5, 4),
]
START, GOAL = (1.2, 2.0), (13.5, 2.0)
RAMP_LENGTH, SLOPE = 1.5, 0.1
BOX_X = 8.8


def ramp(name, centre_x, slope):
    """A slab across the hall, whose top runs between the floor and the landing."""
    size = (math.hypot(RAMP_LENGTH, RAMP_LENGTH * slope), 3.8, 0.02)
    centre = (centre_x, 2, RAMP_LENGTH * SLOPE / 2 - 0.01)
    return cuboid(name, centre, size, pitch=-math.atan(slope))


def world():
    """The warehouse's physics and light, around a hall in which only the walls are on the map."""
    height = RAMP_LENGTH * SLOPE
    parts = [
        cuboid("floor", (7.5, 2, -0.05), (15, 4, 0.1)),
        ramp("up", 3.25, SLOPE),
        cuboid("landing", (4.5, 2, height / 2), (1, 3.8, height)),
        ramp("down", 5.75, -SLOPE),
        cuboid("low_box", (BOX_X, 2, 0.06), (0.4, 0.5, 0.12)),
    ]
    for number, (x0, x1, y0, y1) in enumerate(WALLS):
        centre = ((x0 + x1) / 2, (y0 + y1) / 2, 0.75)
        parts.append(cuboid(f"wall_{number}", centre, (x1 - x0, y1 - y0, 1.5)))
    hall = f"<model name='hall'><static>true</static><link name='l'>{''.join(parts)}</link></model>"
    model = Path(__file__).with_name("cart.sdf")
    cart = f"<include><uri>{model}</uri><pose>{START[0]} {START[1]} 0 0 0 0</pose></include>"

    sdf = ElementTree.parse(SIM / "warehouse.sdf").getroot()
    contents = sdf.find("world")
    for old in contents.findall("model") + contents.findall("include"):
        contents.remove(old)
    contents.extend(map(ElementTree.fromstring, [hall, cart]))
    return ElementTree.tostring(sdf, encoding="unicode")


class Cart(Robot):
    """Its lidar has a bridge of its own, which the test can stop."""

    def start_bridges(self):
        entries = yaml.safe_load((SIM / "bridge.yaml").read_text())
        self.lidar_entries = [entry for entry in entries if entry["ros_topic_name"] == "scan"]
        self.start_bridge("others", [e for e in entries if e not in self.lidar_entries])
        self.turn_lidar_on()

    def turn_lidar_on(self):
        self.lidar = self.start_bridge("lidar", self.lidar_entries)

    def start_planner(self):
        self.start("--params-file", self.simulation.params)
        self.publish("map", grid(room(*WALLS, size=(15, 4))), LATCHED)
        mounts = transforms(
            ("base_link", "lidar_link", 0, 0), ("base_link", "camera_link", 0.45, 0)
        )
        lidar, camera = (mount.transform for mount in mounts.transforms)
        lidar.translation.z, camera.translation.z = 0.35, 0.5
        camera.rotation = Quaternion(y=math.sin(0.2), w=math.cos(0.2))
        self.publish("tf_static", mounts, LATCHED)


@pytest.fixture
def sim(ros, tmp_path):
    (tmp_path / "cart.yaml").write_text(PARAMS)
    simulation = Simulation(tmp_path, params=tmp_path / "cart.yaml", world=world())
    yield simulation
    simulation.close()


def test_a_cart_crosses_a_ramp_passes_a_low_box_and_a_door_and_stops_without_its_lidar(sim):
    cart = sim.robot(kind=Cart)
    cart.head_for(GOAL)
    assert cart.happens(lambda: cart.trail[-1][0] > 6.5, 60), cart.logs()

    cart.lidar.stop()
    assert cart.happens(cart.is_still, 5), cart.logs()
    assert '"scan"' in cart.wait_for_status("goal", "sensor_timeout")
    stopped_at = cart.trail[-1]
    assert not cart.happens(lambda: math.dist(cart.trail[-1], stopped_at) > 0.02, 3)

    cart.turn_lidar_on()
    assert cart.arrives(GOAL), cart.logs()
    cart.wait_for_status("goal", "reached")
    beside_box = min(abs(y - 2) for x, y in cart.trail if abs(x - BOX_X) < 0.2)
    print(f"\nstopped at x = {stopped_at[0]:.2f}, passed {beside_box:.2f} m from the box's centre")
    assert cart.contacts == 0, cart.logs()
