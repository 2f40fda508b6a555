// Everything in which nav2_core::GlobalPlanner differs from Humble to Lyrical. Each difference is
// recognised by a header that came with it.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "astar_planner_binding/src/bridge.rs.h"
#include "nav2_core/global_planner.hpp"

#if __has_include("nav2_core/planner_exceptions.hpp")
#include "nav2_core/planner_exceptions.hpp"
#define ASTAR_PLANNER_SINCE_JAZZY
#else
#include "nav2_core/exceptions.hpp"
#endif

#if __has_include("nav2_ros_common/lifecycle_node.hpp")
#define ASTAR_PLANNER_SINCE_LYRICAL
#endif

namespace astar_planner
{

using geometry_msgs::msg::PoseStamped;
using nav_msgs::msg::Path;

#ifdef ASTAR_PLANNER_SINCE_LYRICAL
using ServerNode = nav2::LifecycleNode;
#else
using ServerNode = rclcpp_lifecycle::LifecycleNode;
#endif

// A GlobalPlanner whose subclass implements one function, `plan`, on every distro.
class GlobalPlannerOfAnyDistro : public nav2_core::GlobalPlanner
{
public:
#if defined(ASTAR_PLANNER_SINCE_LYRICAL)
  Path createPlan(
    const PoseStamped & start, const PoseStamped & goal, const std::vector<PoseStamped> & viapoints,
    std::function<bool()> cancel_checker) final
  {
    return plan(start, goal, viapoints, cancel_checker);
  }
#elif defined(ASTAR_PLANNER_SINCE_JAZZY)
  Path createPlan(
    const PoseStamped & start, const PoseStamped & goal, std::function<bool()> cancel_checker) final
  {
    return plan(start, goal, {}, cancel_checker);
  }
#else
  Path createPlan(const PoseStamped & start, const PoseStamped & goal) final
  {
    return plan(start, goal, {}, nullptr);
  }
#endif

private:
  virtual Path plan(
    const PoseStamped & start, const PoseStamped & goal, const std::vector<PoseStamped> & viapoints,
    const std::function<bool()> & cancel_checker) = 0;
};

// Throws Nav2's exception for a plan that has failed. Humble has only one for all causes.
[[noreturn]] inline void throwFailure(const binding::Answer & answer)
{
  const std::string message(answer.message);
#ifdef ASTAR_PLANNER_SINCE_JAZZY
  switch (answer.outcome) {
    case binding::Outcome::StartOutsideMapBounds:
      throw nav2_core::StartOutsideMapBounds(message);
    case binding::Outcome::GoalOutsideMapBounds:
      throw nav2_core::GoalOutsideMapBounds(message);
    case binding::Outcome::StartOccupied:
      throw nav2_core::StartOccupied(message);
    case binding::Outcome::GoalOccupied:
      throw nav2_core::GoalOccupied(message);
    case binding::Outcome::NoValidPathCouldBeFound:
      throw nav2_core::NoValidPathCouldBeFound(message);
    case binding::Outcome::PlannerTimedOut:
      throw nav2_core::PlannerTimedOut(message);
    case binding::Outcome::PlannerCancelled:
      throw nav2_core::PlannerCancelled(message);
    default:
      break;
  }
#endif
  throw nav2_core::PlannerException(message);
}

}  // namespace astar_planner
