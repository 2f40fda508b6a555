// Calls the binding as the plugin's class does, with no ROS. What the planner decides is tested in
// tests/plugin. These tests are for what crosses the border between C++ and Rust.

#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <stdexcept>
#include <string>
#include <vector>

#include "astar_planner_binding/src/bridge.rs.h"
#include "rust/cxx.h"

using namespace astar_planner::binding;

#define CHECK(condition) \
  if (!(condition)) { \
    std::cerr << __FILE__ << ":" << __LINE__ << ": failed: " << #condition << "\n"; \
    std::exit(1); \
  }

namespace
{

constexpr double RESOLUTION = 0.05;
constexpr uint8_t LETHAL = 254;

// A square hall with a static layer and an obstacle layer. A wall runs from the bottom to two
// thirds of the height, halfway across.
struct Hall
{
  size_t side;
  std::vector<uint8_t> walls;
  std::vector<uint8_t> marks;

  explicit Hall(size_t side_cells)
  : side(side_cells), walls(side * side), marks(side * side)
  {
    for (size_t y = 0; y < side * 2 / 3; ++y) {
      walls[y * side + side / 2] = LETHAL;
    }
  }

  void copyTo(const Planner & planner) const
  {
    std::vector<uint8_t> costs = walls;
    for (size_t cell = 0; cell < costs.size(); ++cell) {
      costs[cell] = std::max(walls[cell], marks[cell]);
    }
    const Layer layers[] = {
      {"static_layer", "nav2_costmap_2d::StaticLayer", {walls.data(), walls.size()}},
      {"obstacle_layer", "nav2_costmap_2d::ObstacleLayer", {marks.data(), marks.size()}},
    };
    Costmap costmap{};
    costmap.width = side;
    costmap.height = side;
    costmap.resolution = RESOLUTION;
    costmap.costs = {costs.data(), costs.size()};
    costmap.layers = {layers, 2};
    planner.copy_costs(costmap);
  }
};

Pose poseAt(double x, double y, double yaw = 0)
{
  return {{x, y}, {0, 0, std::sin(yaw / 2), std::cos(yaw / 2)}};
}

// A request for a robot that is 0.4 m long and 0.3 m wide.
Request request(const Pose & start, const Pose & goal)
{
  Request request{};
  request.start = start;
  request.goal = goal;
  request.footprint = {{0.2, 0.15}, {0.2, -0.15}, {-0.2, -0.15}, {-0.2, 0.15}};
  request.footprint_padding = 0.01;
  return request;
}

Parameter numberParameter(const std::string & name, double number)
{
  Parameter parameter{};
  parameter.name = name;
  parameter.value_type = ValueType::Float;
  parameter.number = number;
  return parameter;
}

rust::Box<Planner> plannerFor(const Hall & hall)
{
  auto planner = new_planner("GridBased", {});
  hall.copyTo(*planner);
  return planner;
}

// The text of the exception that `call` throws. It is empty if there is none.
template<typename Call>
std::string errorOf(Call call)
{
  try {
    call();
  } catch (const rust::Error & error) {
    return error.what();
  }
  return "";
}

bool contains(const std::string & text, const std::string & part)
{
  return text.find(part) != std::string::npos;
}

double declaredNumber(const Planner & planner, const std::string & name)
{
  for (const auto & parameter : planner.declarations()) {
    if (std::string(parameter.name) == name && parameter.value_type == ValueType::Float) {
      return parameter.number;
    }
  }
  return NAN;
}

size_t residentKib()
{
  size_t total_pages = 0;
  size_t resident_pages = 0;
  std::ifstream("/proc/self/statm") >> total_pages >> resident_pages;
  return resident_pages * sysconf(_SC_PAGESIZE) / 1024;
}

size_t threadCount()
{
  const std::filesystem::directory_iterator threads("/proc/self/task");
  return std::distance(begin(threads), end(threads));
}

void aPathRunsFromTheExactStartThroughItsViapointToTheExactGoal()
{
  const auto planner = plannerFor(Hall(200));
  Request with_viapoint = request(poseAt(1.013, 1.027), poseAt(9.011, 1.042, 1.0));
  with_viapoint.viapoints.push_back(poseAt(2, 9));
  const Answer answer = planner->plan(with_viapoint, {});
  CHECK(answer.outcome == Outcome::Success);
  CHECK(std::hypot(answer.path.front().x - 1.013, answer.path.front().y - 1.027) < 1e-9);
  CHECK(std::hypot(answer.path.back().x - 9.011, answer.path.back().y - 1.042) < 1e-9);
  CHECK(std::abs(answer.path.back().yaw - 1.0) < 1e-9);
  const auto is_viapoint = [](const PathPose & pose) {
      return std::hypot(pose.x - 2, pose.y - 9) < 1e-9;
    };
  CHECK(std::any_of(answer.path.begin(), answer.path.end(), is_viapoint));
}

void eachFailureHasItsOutcomeAndItsSentence()
{
  Hall hall(200);
  const auto planner = plannerFor(hall);
  const auto outcome = [&](const Pose & start, const Pose & goal) {
      return planner->plan(request(start, goal), {}).outcome;
    };
  const auto set = [&](const std::string & key, double number) {
      const Parameter parameter = numberParameter("GridBased." + key, number);
      planner->set_parameters({&parameter, 1});
    };
  CHECK(outcome(poseAt(-1, 1), poseAt(9, 1)) == Outcome::StartOutsideMapBounds);
  CHECK(outcome(poseAt(1, 1), poseAt(11, 1)) == Outcome::GoalOutsideMapBounds);
  CHECK(outcome(poseAt(1, 1), poseAt(9, 1, NAN)) == Outcome::PlannerException);
  set("tolerance", 0);
  CHECK(outcome(poseAt(1, 1), poseAt(5.025, 1)) == Outcome::GoalOccupied);

  for (size_t y = 0; y < hall.side; ++y) {
    hall.marks[y * hall.side + hall.side / 2] = LETHAL;
  }
  hall.copyTo(*planner);
  const Answer shut = planner->plan(request(poseAt(1, 1), poseAt(9, 1)), {});
  CHECK(shut.outcome == Outcome::NoValidPathCouldBeFound);
  CHECK(contains(std::string(shut.message), "no_valid_path: there is no path"));
  CHECK(contains(std::string(shut.message), "obstacle_layer"));

  Hall(200).copyTo(*planner);
  set("max_planning_time", 1e-9);
  CHECK(outcome(poseAt(1, 1), poseAt(9, 1)) == Outcome::PlannerTimedOut);
}

void aCostmapThatIsEmptyOrTooLargeIsAFailureAndTheNextOneIsUsed()
{
  const auto planner = plannerFor(Hall(0));
  const Request across = request(poseAt(1, 1), poseAt(4, 1));
  CHECK(planner->plan(across, {}).outcome == Outcome::PlannerTimedOut);

  Costmap too_wide{};
  const std::vector<uint8_t> costs(2'000'000);
  too_wide.width = costs.size();
  too_wide.height = 1;
  too_wide.resolution = RESOLUTION;
  too_wide.costs = {costs.data(), costs.size()};
  planner->copy_costs(too_wide);
  const Answer refused = planner->plan(across, {});
  CHECK(refused.outcome == Outcome::PlannerException);
  CHECK(contains(std::string(refused.message), "at most 2^20 cells"));

  for (size_t side : {100, 300, 120}) {
    Hall(side).copyTo(*planner);
    CHECK(planner->plan(across, {}).outcome == Outcome::Success);
  }
}

void aRefusedParameterThrowsAndTheLastGoodValueStays()
{
  const Parameter good = numberParameter("GridBased.cusp_penalty", 2);
  const Parameter bad = numberParameter("GridBased.cusp_penalty", -2);
  const std::string cause = "cusp_penalty must be a number from 0 to 100";
  CHECK(contains(errorOf([&] {new_planner("GridBased", {&bad, 1});}), cause));

  const auto planner = new_planner("GridBased", {&good, 1});
  CHECK(contains(errorOf([&] {planner->set_parameters({&bad, 1});}), cause));
  CHECK(declaredNumber(*planner, "GridBased.cusp_penalty") == 2);

  const Parameter misspelt = numberParameter("GridBased.tolerence", 1);
  planner->set_parameters({&misspelt, 1});
  const auto lines = planner->take_log_lines();
  CHECK(lines.size() == 1 && lines[0].is_warning);
  CHECK(contains(std::string(lines[0].text), "the nearest name is \"tolerance\""));
}

void aCancelledRequestStopsTheSearch()
{
  const auto planner = plannerFor(Hall(200));
  const Request across = request(poseAt(1, 1), poseAt(9, 1));
  CHECK(planner->plan(across, {[] {return true;}}).outcome == Outcome::PlannerCancelled);
  CHECK(planner->plan(across, {[] {return false;}}).outcome == Outcome::Success);
}

// The binding panics in the middle of a search if the cancel checker throws.
void aPanicBecomesAnExceptionAndTheNextPlanSucceeds()
{
  const Hall hall(200);
  const auto planner = plannerFor(hall);
  const Request across = request(poseAt(1, 1), poseAt(9, 1));
  const CancelChecker broken{[]() -> bool {throw std::runtime_error("this panic is a test");}};
  const std::string error = errorOf([&] {planner->plan(across, broken);});
  CHECK(contains(error, "internal error") && contains(error, "this panic is a test"));

  hall.copyTo(*planner);
  CHECK(planner->plan(across, {}).outcome == Outcome::Success);
}

void tablesAreBuiltOnAThreadThatEndsWithThePlanner()
{
  {
    const auto planner = plannerFor(Hall(2000));
    CHECK(planner->plan(request(poseAt(1, 1), poseAt(99, 1)), {}).outcome == Outcome::Success);
    while (threadCount() == 1) {
      planner->tick({});
    }
  }
  // The kernel lists a thread for a moment after it has been joined.
  while (threadCount() > 1) {
  }
}

// The robot jumps about, its goal changes, a mark moves, and now and then the map is resized.
void memoryIsFlatOverTenThousandPlans()
{
  constexpr int PLANS = 10'000;
  constexpr int WARM_UP_PLANS = 2'000;
  constexpr size_t MAX_GROWTH_KIB = 1024;
  const auto planner = new_planner("GridBased", {});
  size_t warm_kib = 0;
  for (int plan = -WARM_UP_PLANS; plan < PLANS; ++plan) {
    const int step = plan + WARM_UP_PLANS;
    Hall hall(step / 500 % 2 == 0 ? 200 : 220);
    hall.marks[(60 + step % 47) * hall.side + 30 + step % 43] = LETHAL;
    hall.copyTo(*planner);
    const Pose robot = poseAt(1 + 0.01 * (step % 100), 1);
    planner->tick({&robot, 1});
    const Pose goal = poseAt(9, 1 + 0.3 * (step / 10 % 20));
    CHECK(planner->plan(request(robot, goal), {}).outcome == Outcome::Success);
    planner->take_log_lines();
    if (plan == 0) {
      warm_kib = residentKib();
    }
  }
  const size_t final_kib = residentKib();
  std::cout << "resident memory: " << warm_kib << " KiB before and " << final_kib << " KiB after "
            << PLANS << " plans\n";
  CHECK(final_kib <= warm_kib + MAX_GROWTH_KIB);
}

}  // namespace

int main()
{
  // A test that waits for something that never happens is ended by this signal.
  constexpr unsigned TIME_LIMIT_S = 300;
  alarm(TIME_LIMIT_S);
  aPathRunsFromTheExactStartThroughItsViapointToTheExactGoal();
  eachFailureHasItsOutcomeAndItsSentence();
  aCostmapThatIsEmptyOrTooLargeIsAFailureAndTheNextOneIsUsed();
  aRefusedParameterThrowsAndTheLastGoodValueStays();
  aCancelledRequestStopsTheSearch();
  aPanicBecomesAnExceptionAndTheNextPlanSucceeds();
  tablesAreBuiltOnAThreadThatEndsWithThePlanner();
  memoryIsFlatOverTenThousandPlans();
  std::cout << "the binding's tests have passed\n";
}
