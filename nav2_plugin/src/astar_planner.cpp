// The Nav2 planner plugin. It only carries data between Nav2 and the Rust library, which makes
// every decision in src/engine/plugin. binding/src/bridge.rs describes the calls.

#include <chrono>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "convert.hpp"
#include "nav2_costmap_2d/costmap_layer.hpp"
#include "nav2_distros.hpp"
#include "pluginlib/class_list_macros.hpp"
#include "rust/cxx.h"

namespace astar_planner
{

constexpr std::chrono::milliseconds TICK_PERIOD{100};
// This is the frame's name in REP 105. Without it, changes of gear are found in the global frame.
constexpr char ODOMETRY_FRAME[] = "odom";

class AStarPlanner : public GlobalPlannerOfAnyDistro
{
public:
  // If a parameter is refused, this throws, and the server's `configure` fails with the cause.
  void configure(
    const ServerNode::WeakPtr & parent, std::string id, std::shared_ptr<tf2_ros::Buffer> tf,
    std::shared_ptr<nav2_costmap_2d::Costmap2DROS> costmap_ros) override
  {
    const auto node = parent.lock();
    node_ = parent;
    logger_ = node->get_logger();
    clock_ = node->get_clock();
    tf_ = tf;
    costmap_ros_ = costmap_ros;
    findLayersAndFilters();
    planner_ = binding::new_planner(id, sliceOf(toBinding(givenParameters(*node, id))));
    declareParameters(*node);
    parameter_callback_ = node->add_on_set_parameters_callback(
      [this](const std::vector<rclcpp::Parameter> & changes) {return setParameters(changes);});
    writeLog();
  }

  void activate() override
  {
    tick_guard_ = std::make_shared<TickGuard>();
    timer_ = node_.lock()->create_wall_timer(
      TICK_PERIOD, [this, guard = tick_guard_]() {
        const std::lock_guard lock(guard->mutex);
        if (guard->is_active) {
          tick();
        }
      });
  }

  void deactivate() override
  {
    if (tick_guard_) {
      const std::lock_guard lock(tick_guard_->mutex);
      tick_guard_->is_active = false;
    }
    timer_.reset();
  }

  void cleanup() override
  {
    deactivate();
    // Unlike a reset of the handle, the removal waits for a callback that is running.
    if (const auto node = node_.lock(); node && parameter_callback_) {
      node->remove_on_set_parameters_callback(parameter_callback_.get());
    }
    parameter_callback_.reset();
    planner_.reset();
    layers_.clear();
    filter_plugins_.clear();
  }

private:
  // On Ctrl-C, Nav2 deactivates and destroys the plugin on another thread, while the executor may
  // still run the timer. The timer's callback shares this guard, so it can tell that.
  struct TickGuard
  {
    std::mutex mutex;
    bool is_active = true;
  };

  // A layer that has a grid of its own. The costmap owns it.
  struct GridLayer
  {
    std::string name;
    std::string plugin;
    nav2_costmap_2d::CostmapLayer * grid;
  };

  Path plan(
    const PoseStamped & start, const PoseStamped & goal, const std::vector<PoseStamped> & viapoints,
    const std::function<bool()> & cancel_checker) override
  {
    binding::Request request{};
    request.start = toBinding(start);
    request.goal = toBinding(goal);
    for (const auto & viapoint : viapoints) {
      request.viapoints.push_back(toBinding(viapoint));
    }
    for (const auto & corner : costmap_ros_->getUnpaddedRobotFootprint()) {
      request.footprint.push_back({corner.x, corner.y});
    }
    request.footprint_padding = costmap_ros_->get_parameter("footprint_padding").as_double();

    binding::Answer answer{};
    try {
      copyCosts();
      answer = planner().plan(request, binding::CancelChecker{cancel_checker});
      writeLog();
    } catch (const rust::Error & panic) {
      throw nav2_core::PlannerException(panic.what());
    }
    if (answer.outcome != binding::Outcome::Success) {
      throwFailure(answer);
    }
    std_msgs::msg::Header header;
    header.stamp = clock_->now();
    header.frame_id = costmap_ros_->getGlobalFrameID();
    return toPath(answer.path, header);
  }

  // This is the only place that holds Nav2's locks. It takes them in the order in which Nav2's own
  // updates do: first the master grid's, and then those of the layers.
  void copyCosts()
  {
    auto & layered = *costmap_ros_->getLayeredCostmap();
    auto & master = *layered.getCostmap();
    std::vector<std::unique_lock<nav2_costmap_2d::Costmap2D::mutex_t>> locks;
    locks.emplace_back(*master.getMutex());
    std::vector<binding::Layer> layers;
    for (const auto & layer : layers_) {
      locks.emplace_back(*layer.grid->getMutex());
      layers.push_back({layer.name, layer.plugin, costsOf(*layer.grid)});
    }

    binding::Costmap costmap{};
    costmap.width = master.getSizeInCellsX();
    costmap.height = master.getSizeInCellsY();
    costmap.resolution = master.getResolution();
    costmap.origin = {master.getOriginX(), master.getOriginY()};
    costmap.costs = costsOf(master);
    costmap.layers = sliceOf(layers);
    costmap.filter_plugins = sliceOf(filter_plugins_);
    costmap.is_rolling = layered.isRolling();
    planner().copy_costs(costmap);
  }

  void findLayersAndFilters()
  {
    auto & layered = *costmap_ros_->getLayeredCostmap();
    for (const auto & layer : *layered.getPlugins()) {
      if (auto * grid = dynamic_cast<nav2_costmap_2d::CostmapLayer *>(layer.get())) {
        layers_.push_back({layer->getName(), classOf(*layer), grid});
      }
    }
    for (const auto & filter : *layered.getFilters()) {
      filter_plugins_.push_back(rust::String::lossy(classOf(*filter)));
    }
  }

  std::string classOf(const nav2_costmap_2d::Layer & layer) const
  {
    std::string plugin;
    costmap_ros_->get_parameter(layer.getName() + ".plugin", plugin);
    return plugin;
  }

  void tick()
  {
    std::vector<binding::Pose> poses;
    try {
      poses.push_back(robotPoseIn(costmap_ros_->getGlobalFrameID()));
      poses.push_back(robotPoseIn(ODOMETRY_FRAME));
    } catch (const tf2::TransformException &) {
      // The library does without the poses that are missing, and Nav2 reports a missing transform.
    }
    try {
      planner().tick(sliceOf(poses));
    } catch (const rust::Error & panic) {
      RCLCPP_ERROR(logger_, "%s", panic.what());
    }
  }

  binding::Pose robotPoseIn(const std::string & frame) const
  {
    const auto latest = tf_->lookupTransform(frame, costmap_ros_->getBaseFrameID(), tf2::TimePointZero);
    return toBinding(latest.transform.translation, latest.transform.rotation);
  }

  // The values in the parameter files, followed by those that are declared already. The latter may
  // have been set before an earlier cleanup.
  static std::vector<rclcpp::Parameter> givenParameters(ServerNode & node, const std::string & id)
  {
    const auto interface = node.get_node_parameters_interface();
    std::vector<rclcpp::Parameter> given;
    for (const auto & [name, value] : interface->get_parameter_overrides()) {
      given.emplace_back(name, value);
    }
    std::map<std::string, rclcpp::Parameter> declared;
    interface->get_parameters_by_prefix(id, declared);
    for (const auto & [key, parameter] : declared) {
      given.push_back(parameter);
    }
    return given;
  }

  void declareParameters(ServerNode & node)
  {
    for (const auto & parameter : planner().declarations()) {
      const std::string name(parameter.name);
      rcl_interfaces::msg::ParameterDescriptor descriptor;
      descriptor.description = std::string(parameter.description);
      // The library checks the types, and accepts a whole number for a real one.
      descriptor.dynamic_typing = true;
      // The value in the file has been read already, and may have been brought into range.
      const bool ignore_override = true;
      if (!node.has_parameter(name)) {
        node.declare_parameter(name, valueOf(parameter), descriptor, ignore_override);
      }
    }
  }

  rcl_interfaces::msg::SetParametersResult setParameters(
    const std::vector<rclcpp::Parameter> & changes)
  {
    rcl_interfaces::msg::SetParametersResult result;
    try {
      planner().set_parameters(sliceOf(toBinding(changes)));
      writeLog();
      result.successful = true;
    } catch (const rust::Error & refusal) {
      result.successful = false;
      result.reason = refusal.what();
    }
    return result;
  }

  void writeLog()
  {
    for (const auto & line : planner().take_log_lines()) {
      const std::string text(line.text);
      if (line.is_warning) {
        RCLCPP_WARN(logger_, "%s", text.c_str());
      } else {
        RCLCPP_INFO(logger_, "%s", text.c_str());
      }
    }
  }

  const binding::Planner & planner() const {return *planner_.value();}

  ServerNode::WeakPtr node_;
  rclcpp::Logger logger_ = rclcpp::get_logger("astar_planner");
  rclcpp::Clock::SharedPtr clock_;
  std::shared_ptr<tf2_ros::Buffer> tf_;
  std::shared_ptr<nav2_costmap_2d::Costmap2DROS> costmap_ros_;
  std::vector<GridLayer> layers_;
  std::vector<rust::String> filter_plugins_;
  std::optional<rust::Box<binding::Planner>> planner_;
  std::shared_ptr<TickGuard> tick_guard_;
  // These call the planner, so they come last, and are destroyed first.
  rclcpp::node_interfaces::OnSetParametersCallbackHandle::SharedPtr parameter_callback_;
  rclcpp::TimerBase::SharedPtr timer_;
};

}  // namespace astar_planner

PLUGINLIB_EXPORT_CLASS(astar_planner::AStarPlanner, nav2_core::GlobalPlanner)
