"""Usage: relay.py BRIDGE_FILE [--ros-args ...]

Stands in for ros_gz_bridge where that is not installed. It reads the same file, and takes each
field from where ros_gz_bridge takes it.
"""

import array
import contextlib
import sys
from pathlib import Path

import rclpy
import yaml
from builtin_interfaces.msg import Time
from gazebo import Transport, message, named
from geometry_msgs.msg import Point, Quaternion, TransformStamped, Twist, Vector3
from nav_msgs.msg import Odometry
from rclpy.executors import ExternalShutdownException
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import LaserScan, PointCloud2, PointField
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage


def xyz(vector):
    return {axis: getattr(vector, axis) for axis in "xyz"}


def header(gz_header, frame=None):
    stamp = Time(sec=gz_header.stamp.sec, nanosec=gz_header.stamp.nsec)
    return Header(stamp=stamp, frame_id=frame or named(gz_header, "frame_id"))


def clock(gz):
    return Clock(clock=Time(sec=gz.sim.sec, nanosec=gz.sim.nsec))


def transforms(gz):
    ros = TFMessage()
    for pose in gz.pose:
        link = TransformStamped(
            header=header(pose.header), child_frame_id=named(pose.header, "child_frame_id")
        )
        link.transform.translation = Vector3(**xyz(pose.position))
        link.transform.rotation = Quaternion(w=pose.orientation.w, **xyz(pose.orientation))
        ros.transforms.append(link)
    return ros


def odometry(gz):
    ros = Odometry(header=header(gz.header), child_frame_id=named(gz.header, "child_frame_id"))
    ros.pose.pose.position = Point(**xyz(gz.pose.position))
    ros.pose.pose.orientation = Quaternion(w=gz.pose.orientation.w, **xyz(gz.pose.orientation))
    ros.twist.twist = Twist(
        linear=Vector3(**xyz(gz.twist.linear)), angular=Vector3(**xyz(gz.twist.angular))
    )
    return ros


def scan(gz):
    same = {
        name: getattr(gz, name) for name in ("angle_min", "angle_max", "range_min", "range_max")
    }
    ranges = array.array("f", gz.ranges)
    return LaserScan(
        header=header(gz.header, gz.frame), angle_increment=gz.angle_step, ranges=ranges, **same
    )


def cloud(gz):
    same = ("height", "width", "is_bigendian", "point_step", "row_step", "is_dense")
    # ROS numbers the same types from one.
    fields = [
        PointField(name=f.name, offset=f.offset, datatype=f.datatype + 1, count=f.count)
        for f in gz.field
    ]
    data, same = array.array("B", gz.data), {name: getattr(gz, name) for name in same}
    return PointCloud2(header=header(gz.header), fields=fields, data=data, **same)


def twist(ros):
    return message("Twist", linear=xyz(ros.linear), angular=xyz(ros.angular))


CONVERSIONS = {
    ("GZ_TO_ROS", "gz.msgs.Clock", "rosgraph_msgs/msg/Clock"): (Clock, clock),
    ("GZ_TO_ROS", "gz.msgs.Pose_V", "tf2_msgs/msg/TFMessage"): (TFMessage, transforms),
    ("GZ_TO_ROS", "gz.msgs.Odometry", "nav_msgs/msg/Odometry"): (Odometry, odometry),
    ("GZ_TO_ROS", "gz.msgs.LaserScan", "sensor_msgs/msg/LaserScan"): (LaserScan, scan),
    ("GZ_TO_ROS", "gz.msgs.PointCloudPacked", "sensor_msgs/msg/PointCloud2"): (PointCloud2, cloud),
    ("ROS_TO_GZ", "gz.msgs.Twist", "geometry_msgs/msg/Twist"): (Twist, twist),
}


def bridge(node, transport, ros_topic_name, gz_topic_name, ros_type_name, gz_type_name, direction):
    kind, convert = CONVERSIONS[direction, gz_type_name, ros_type_name]
    if direction == "GZ_TO_ROS":
        publisher = node.create_publisher(kind, ros_topic_name, 10)
        transport.subscribe(gz_topic_name, gz_type_name, lambda gz: publisher.publish(convert(gz)))
    else:
        node.create_subscription(
            kind, ros_topic_name, lambda ros: transport.publish(gz_topic_name, convert(ros)), 1
        )


if __name__ == "__main__":
    rclpy.init()
    node = rclpy.create_node("relay")
    with contextlib.closing(Transport()) as transport:
        for entry in yaml.safe_load(Path(sys.argv[1]).read_text()):
            bridge(node, transport, **entry)
        with contextlib.suppress(KeyboardInterrupt, ExternalShutdownException):
            rclpy.spin(node)
