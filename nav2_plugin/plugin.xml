<library path="astar_planner_nav2_plugin">
  <class type="astar_planner::AStarPlanner" base_class_type="nav2_core::GlobalPlanner">
    <description>An optimal, fast A* planner for round robots, carts and cars</description>
  </class>
</library>
