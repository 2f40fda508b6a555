//! The planner against brute force and Dijkstra, on seeded random maps with every option.

mod reference;

use std::sync::Arc;

use astar_planner::internal::{KeptMarks, MasterGrid, Observation, Patch};
use astar_planner::{Costmap, OccupancyMap, Params, PlanError, Planner, Request};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use reference::random::{maps, options, seeded};
use reference::{Cell, Grid, brute_force_costs, distance, facing_x, map_of, params, with};

/// A rectangle of the map to overwrite with one value, or a scan from one of its cells.
#[derive(Clone, Debug)]
enum Change {
    Patch([Index; 4], i8),
    Scan([Index; 2], Vec<f32>),
}

fn changes() -> impl Strategy<Value = Vec<Change>> {
    let patch = (any::<[Index; 4]>(), select(&[0i8, 100, -1]))
        .prop_map(|(at, value)| Change::Patch(at, value));
    let ranges = vec(prop_oneof![0.1f32..1.5, Just(f32::INFINITY)], 12);
    let scan = (any::<[Index; 2]>(), ranges).prop_map(|(at, ranges)| Change::Scan(at, ranges));
    vec(prop_oneof![1 => patch, 2 => scan], 1..8)
}

/// Makes the change in the live costmap, and a patch in `data` too.
fn apply(change: &Change, live: &mut MasterGrid, grid: &Grid, data: &mut [i8]) {
    let (width, height) = (grid.geometry.width(), grid.geometry.height());
    match change {
        Change::Patch([x, y, across, up], value) => {
            let (x, y) = (x.index(width), y.index(height));
            let (across, up) = (1 + across.index(width - x), 1 + up.index(height - y));
            let (corner, size) = ([x as i32, y as i32], [across as u32, up as u32]);
            live.patch(&Patch {
                corner,
                size,
                data: vec![*value; across * up],
            })
            .unwrap();
            data.chunks_mut(width)
                .skip(y)
                .take(up)
                .for_each(|row| row[x..x + across].fill(*value));
        }
        Change::Scan([x, y], ranges) => {
            let at = grid.centre((x.index(width) as i32, y.index(height) as i32));
            let mut seen = Observation {
                origin: [at.x, at.y, 0.2].into(),
                robot: facing_x(at),
                ..Observation::default()
            };
            for (beam, range) in ranges.iter().enumerate() {
                let ((sin, cos), length) = ((0.5 * beam as f32).sin_cos(), range.min(5.0));
                let rays = if range.is_finite() {
                    &mut seen.hits
                } else {
                    &mut seen.misses
                };
                rays.push([cos * length, sin * length, 0.0].into());
            }
            live.observe(seen);
        }
    }
}

/// Compares plans from one cell to several with Dijkstra, whose reach is also a flood fill.
fn assert_optimal(planner: &mut Planner, costmap: &Costmap, params: &Params, picks: &[Index]) {
    let grid = Grid::new(costmap, params);
    let free = grid.cells(|cell| grid.price(cell).is_some());
    if free.is_empty() {
        return;
    }
    let start = *picks[0].get(&free);
    let optima = grid.dijkstra(start);
    for goal in picks.iter().map(|pick| *pick.get(&free)) {
        let request = Request::new(facing_x(grid.centre(start)), grid.centre(goal));
        match (planner.plan(costmap, params, &request), optima.get(&goal)) {
            (Ok(plan), Some(optimum)) => {
                assert!(
                    (plan.grid_cost - optimum).abs() <= 1e-4 * optimum,
                    "{} for {optimum}",
                    plan.grid_cost
                )
            }
            (Err(PlanError::NoValidPath(_)), None) => {}
            other => panic!("from {start:?} to {goal:?}: {other:?}"),
        }
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn inflation_equals_brute_force(
        map in maps(90),
        robot in 0.0..0.5,
        radius in prop_oneof![0.0..1.0, 6.2..6.5, 0.0..20.0],
        decay in 0.0..10.0,
        threshold in select(&[64, 65, 100]),
    ) {
        let params = params(&[
            ("robot_radius", f64::into(robot)),
            ("inflation_radius", f64::into(radius)),
            ("cost_scaling_factor", f64::into(decay)),
            ("lethal_cost_threshold", threshold.into()),
        ]);
        prop_assert!(Costmap::new(&map, &params).rows().flatten().eq(&brute_force_costs(&map, &params)));
    }

    #[test]
    fn astar_equals_dijkstra_with_and_without_tables(
        map in maps(140), params in options(), picks in any::<[Index; 8]>(),
    ) {
        let costmap = Costmap::new(&map, &params);
        let mut planner = Planner::default();
        assert_optimal(&mut planner, &costmap, &params, &picks);
        planner.prepare(&costmap, &params);
        assert_optimal(&mut planner, &costmap, &params, &picks);
    }

    #[test]
    fn paths_that_cost_more_than_32_bits_hold_are_optimal(
        doors in vec(any::<[Index; 2]>(), 20..60), spacing in 2..10, params in options(), picks in any::<[Index; 8]>(),
    ) {
        // Each wall has one or two doors, so a tile holds cells of very different costs.
        let is_door = |x: i32, y: i32| {
            let [first, second] = doors[(x / spacing) as usize].map(|door| door.index(1200) as i32);
            y == first / 4 || y == second
        };
        let map = map_of(doors.len() as i32 * spacing, 300, |x, y| x % spacing == 0 && !is_door(x, y));
        let dear = [("robot_radius", 0.0), ("inflation_radius", 1.0), ("cost_scaling_factor", 0.5), ("cost_travel_multiplier", 100.0)];
        let params = dear.into_iter().fold(params, |params, (name, value)| with(&params, name, value));
        let (costmap, mut planner) = (Costmap::new(&map, &params), Planner::default());
        planner.prepare(&costmap, &params);
        assert_optimal(&mut planner, &costmap, &params, &picks);
    }

    #[test]
    fn plans_stay_optimal_when_costs_change_after_the_tables_were_built(
        map in maps(80), params in options(), others in options(), changes in changes(),
        picks in any::<[Index; 4]>(),
    ) {
        let mut live = MasterGrid::new(Arc::new(map.clone()), &params);
        let (mut planner, grid) = (Planner::default(), Grid::new(&live.snapshot(), &params));
        planner.prepare(&live.snapshot(), &params);
        for change in &changes {
            apply(change, &mut live, &grid, &mut map.data().to_vec());
            assert_optimal(&mut planner, &live.snapshot(), &params, &picks);
        }
        // Tables that were built among marks must not outlive them.
        planner.prepare(&live.snapshot(), &params);
        live.clear_marks(|_| true, &KeptMarks::default());
        assert_optimal(&mut planner, &live.snapshot(), &params, &picks);
        assert_optimal(&mut planner, &live.snapshot(), &others, &picks);
        live.set_params(&others);
        assert_optimal(&mut planner, &live.snapshot(), &others, &picks);
    }

    #[test]
    fn partial_inflation_equals_full_and_old_snapshots_stay(
        map in maps(140), params in options(), changes in changes(), hold in any::<[bool; 8]>(),
    ) {
        let mut live = MasterGrid::new(Arc::new(map.clone()), &params);
        let grid = Grid::new(&live.snapshot(), &params);
        let (mut data, mut held) = (map.data().to_vec(), Vec::new());
        let in_full = |data: Vec<i8>| Costmap::new(&OccupancyMap::new(grid.geometry, data).unwrap(), &params);
        for (change, hold) in changes.iter().zip(hold) {
            apply(change, &mut live, &grid, &mut data);
            let snapshot = live.snapshot();
            let marked = data.iter().zip(snapshot.rows().flatten());
            // Beams mark cells, and show unknown ones to be free.
            let as_seen = |(&value, &cost)| match (value, cost) {
                (_, 254) => 100,
                (-1, 0..=253) => 0,
                _ => value,
            };
            let full = in_full(marked.map(as_seen).collect());
            prop_assert!(snapshot.rows().eq(full.rows()));
            held.extend(hold.then_some((snapshot, full)));
        }
        live.clear_marks(|_| true, &KeptMarks::default());
        prop_assert!(live.snapshot().rows().eq(in_full(data).rows()));
        prop_assert!(held.iter().all(|(snapshot, full)| snapshot.rows().eq(full.rows())));
    }

    #[test]
    fn smoothed_paths_are_free_no_dearer_and_end_exactly(
        map in maps(140), params in options(), ends in vec((any::<Index>(), 0.01..0.99, 0.01..0.99), 6),
    ) {
        let costmap = Costmap::new(&map, &params);
        let (grid, mut planner) = (Grid::new(&costmap, &params), Planner::default());
        let free = grid.cells(|cell| grid.price(cell).is_some());
        let points: Vec<_> = (ends.iter().filter(|_| !free.is_empty()))
            .map(|(pick, dx, dy)| grid.world(f64::from(pick.get(&free).0) + dx, f64::from(pick.get(&free).1) + dy))
            .collect();
        for ends in points.windows(3) {
            let request = Request::new(facing_x(ends[0]), ends[2]);
            let reachable = grid.dijkstra(grid.cell(ends[0]));
            let [via_is_reachable, goal_is_reachable] = [ends[1], ends[2]].map(|end| reachable.contains_key(&grid.cell(end)));
            let through = planner.plan_through(&costmap, &params, &request, &[ends[1].into()]);
            let cells = planner.plan(&costmap, &with(&params, "smooth", false), &request);
            prop_assert_eq!((cells.is_ok(), through.is_ok()), (goal_is_reachable, goal_is_reachable && via_is_reachable));
            let Ok(cells) = cells else { continue };
            let poses = planner.plan(&costmap, &params, &request).unwrap().poses;
            prop_assert_eq!((poses[0].position(), poses[poses.len() - 1].position()), (ends[0], ends[2]));
            prop_assert!(grid.path_cost(&poses).unwrap() <= 1.005 * grid.path_cost(&cells.poses).unwrap());
            prop_assert!(poses.windows(2).all(|w| distance(w[0].position(), w[1].position()) < 0.1));
            if let Ok(through) = through {
                prop_assert!(grid.path_cost(&through.poses).is_some());
                prop_assert!(through.poses.iter().any(|pose| distance(pose.position(), ends[1]) < 1e-9));
            }
        }
    }

    #[test]
    fn a_path_ends_at_the_nearest_reachable_cell_within_the_tolerance(
        map in maps(100), params in options(), tolerance in 0.0..2.0, picks in any::<[Index; 8]>(),
    ) {
        let params = with(&params, "tolerance", tolerance);
        let costmap = Costmap::new(&map, &params);
        let (grid, mut planner) = (Grid::new(&costmap, &params), Planner::default());
        planner.prepare(&costmap, &params);
        let free = grid.cells(|cell| grid.price(cell).is_some());
        prop_assume!(!free.is_empty());
        let start = *picks[0].get(&free);
        let reachable: Vec<_> = grid.dijkstra(start).into_keys().collect();
        for goal in picks.map(|pick| grid.centre(*pick.get(&grid.cells(|_| true)))) {
            let result = planner.plan(&costmap, &params, &Request::new(facing_x(grid.centre(start)), goal));
            let verdict = reference::tolerance::check_end_of_path(&result, &map, &grid, &reachable, goal, tolerance);
            prop_assert_eq!(verdict, Ok(()));
        }
    }

    #[test]
    fn a_robot_in_the_band_gets_out_exactly_when_it_can_and_never_nears_an_obstacle(
        map in maps(70), params in options(), picks in any::<[Index; 8]>(),
    ) {
        let params = with(&params, "robot_radius", 0.17);
        let costmap = Costmap::new(&map, &params);
        let (grid, mut planner) = (Grid::new(&costmap, &params), Planner::default());
        let [lethal, band] = [254, 253].map(|cost| grid.cells(|cell| grid.cost(cell) == Some(cost)));
        let free = grid.cells(|cell| grid.price(cell).is_some());
        prop_assume!(!band.is_empty() && !free.is_empty());
        let clearance = |(x, y): Cell| lethal.iter().map(|(a, b)| (x - a).pow(2) + (y - b).pow(2)).min();
        let goal = *picks[0].get(&free);
        let reaches_goal = grid.dijkstra(goal);
        for start in picks.map(|pick| *pick.get(&band)) {
            let exits = exits(&grid, start, clearance);
            let can_arrive = exits.iter().any(|exit| reaches_goal.contains_key(exit));
            match planner.plan(&costmap, &params, &Request::new(facing_x(grid.centre(start)), grid.centre(goal))) {
                Ok(plan) => {
                    let cells: Vec<Cell> = plan.poses.iter().map(|pose| grid.cell(pose.position())).collect();
                    prop_assert!(can_arrive && exits.contains(&cells[plan.escape_len]));
                    prop_assert!(cells[..=plan.escape_len].is_sorted_by_key(|&cell| clearance(cell)));
                    prop_assert!(grid.path_cost(&plan.poses[plan.escape_len..]).is_some());
                    prop_assert!(costmap.blocked_poses(&params, &plan.poses).is_empty());
                }
                Err(PlanError::StartOccupied(_)) => prop_assert!(exits.is_empty(), "it could leave by {exits:?}"),
                Err(PlanError::NoValidPath(_)) => prop_assert!(!exits.is_empty() && !can_arrive),
                Err(other) => prop_assert!(false, "{other}"),
            }
        }
    }
}

/// The passable cells within 0.5 m of travel through the inscribed band, never nearing an obstacle.
fn exits(grid: &Grid, start: Cell, clearance: impl Fn(Cell) -> Option<i32>) -> Vec<Cell> {
    let steps = |&(x, y): &Cell| {
        let around = (-1..=1).flat_map(|dx| (-1..=1).map(move |dy| (dx, dy)));
        let is_allowed = |&(dx, dy): &Cell| {
            let next = (x + dx, y + dy);
            grid.cost((x, y)) == Some(253)
                && (grid.cost(next) == Some(253) || grid.price(next).is_some())
                && ![(x + dx, y), (x, y + dy)]
                    .iter()
                    .any(|&beside| grid.cost(beside) == Some(254))
                && clearance(next) >= clearance((x, y))
        };
        let step = |(dx, dy): Cell| ((x + dx, y + dy), if dx * dy == 0 { 1000 } else { 1414 });
        around.filter(is_allowed).map(step).collect::<Vec<_>>()
    };
    let reached = pathfinding::prelude::dijkstra_reach(&start, steps)
        .take_while(|at| at.total_cost <= 10_000);
    reached
        .map(|at| at.node)
        .filter(|&cell| grid.price(cell).is_some())
        .collect()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 24, ..seeded() })]

    #[test]
    fn a_cart_gets_the_same_path_whatever_was_planned_before_the_costs_changed(
        map in maps(140), changes in changes(), picks in any::<[Index; 2]>(),
    ) {
        let params = params(&[
            ("footprint", "[[-0.1, -0.1], [0.2, -0.1], [0.2, 0.1], [-0.1, 0.1]]".into()),
            ("motion_model", "differential".into()),
            ("max_planning_time", 0.0.into()),
        ]);
        let mut live = MasterGrid::new(Arc::new(map.clone()), &params);
        let grid = Grid::new(&live.snapshot(), &params);
        let free = grid.cells(|cell| grid.price(cell).is_some());
        prop_assume!(!free.is_empty());
        let [start, goal] = picks.map(|pick| grid.centre(*pick.get(&free)));
        let request = Request::new(facing_x(start), goal);
        let plan_on = |costmap: &Costmap| Planner::default().plan(costmap, &params, &request).ok();
        for change in &changes {
            plan_on(&live.snapshot());
            apply(change, &mut live, &grid, &mut map.data().to_vec());
            let snapshot = live.snapshot();
            // A copy has none of what earlier plans have stored in the costmap.
            prop_assert_eq!(plan_on(&snapshot), plan_on(&Costmap::clone(&snapshot)));
        }
    }
}
