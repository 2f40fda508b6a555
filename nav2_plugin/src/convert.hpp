// Converts between ROS's parameters and messages, and the types of the binding.
#pragma once

#include <cmath>
#include <string>
#include <vector>

#include "astar_planner_binding/src/bridge.rs.h"
#include "nav2_costmap_2d/costmap_2d.hpp"
#include "nav_msgs/msg/path.hpp"
#include "rclcpp/parameter.hpp"

namespace astar_planner
{

inline binding::Parameter toBinding(const rclcpp::Parameter & parameter)
{
  binding::Parameter result{};
  result.name = rust::String::lossy(parameter.get_name());
  switch (parameter.get_type()) {
    case rclcpp::PARAMETER_BOOL:
      result.value_type = binding::ValueType::Bool;
      result.boolean = parameter.as_bool();
      break;
    case rclcpp::PARAMETER_INTEGER:
      result.value_type = binding::ValueType::Integer;
      result.integer = parameter.as_int();
      break;
    case rclcpp::PARAMETER_DOUBLE:
      result.value_type = binding::ValueType::Float;
      result.number = parameter.as_double();
      break;
    default:
      // No parameter of the plugin is an array. So an array is passed as text, for error messages.
      result.value_type = binding::ValueType::Text;
      result.text = rust::String::lossy(parameter.value_to_string());
  }
  return result;
}

inline std::vector<binding::Parameter> toBinding(const std::vector<rclcpp::Parameter> & parameters)
{
  std::vector<binding::Parameter> result;
  for (const auto & parameter : parameters) {
    result.push_back(toBinding(parameter));
  }
  return result;
}

inline rclcpp::ParameterValue valueOf(const binding::Parameter & parameter)
{
  switch (parameter.value_type) {
    case binding::ValueType::Bool:
      return rclcpp::ParameterValue(parameter.boolean);
    case binding::ValueType::Integer:
      return rclcpp::ParameterValue(parameter.integer);
    case binding::ValueType::Float:
      return rclcpp::ParameterValue(parameter.number);
    default:
      return rclcpp::ParameterValue(std::string(parameter.text));
  }
}

// `position` may be a Point or a Vector3.
template<typename Position>
binding::Pose toBinding(const Position & position, const geometry_msgs::msg::Quaternion & rotation)
{
  return {{position.x, position.y}, {rotation.x, rotation.y, rotation.z, rotation.w}};
}

inline binding::Pose toBinding(const geometry_msgs::msg::PoseStamped & stamped)
{
  return toBinding(stamped.pose.position, stamped.pose.orientation);
}

template<typename T>
rust::Slice<const T> sliceOf(const std::vector<T> & items)
{
  return {items.data(), items.size()};
}

// The slice points into the grid, so it is valid only while the grid's lock is held.
inline rust::Slice<const uint8_t> costsOf(const nav2_costmap_2d::Costmap2D & grid)
{
  if (grid.getCharMap() == nullptr) {
    return {};
  }
  return {grid.getCharMap(), size_t{grid.getSizeInCellsX()} * grid.getSizeInCellsY()};
}

inline nav_msgs::msg::Path toPath(
  const rust::Vec<binding::PathPose> & poses, const std_msgs::msg::Header & header)
{
  nav_msgs::msg::Path path;
  path.header = header;
  path.poses.reserve(poses.size());
  for (const auto & pose : poses) {
    auto & stamped = path.poses.emplace_back();
    stamped.header = header;
    stamped.pose.position.x = pose.x;
    stamped.pose.position.y = pose.y;
    stamped.pose.orientation.z = std::sin(pose.yaw / 2);
    stamped.pose.orientation.w = std::cos(pose.yaw / 2);
  }
  return path;
}

}  // namespace astar_planner
