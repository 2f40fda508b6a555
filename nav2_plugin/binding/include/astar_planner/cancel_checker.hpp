// The only C++ that the Rust library calls.
#pragma once

#include <functional>

namespace astar_planner::binding
{

// Lets a search ask Nav2 whether its request has been cancelled.
struct CancelChecker
{
  std::function<bool()> callback;

  bool is_cancelled() const {return callback && callback();}
};

}  // namespace astar_planner::binding
