//! Zones, many goals and blockers, against a directed Dijkstra on seeded random maps.

mod reference;

use std::f64::consts::{FRAC_PI_4, PI};
use std::fmt::Write;

use astar_planner::{
    Costmap, Goal, OccupancyMap, Params, PlanError, Planner, Point, Pose, Request,
};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use reference::driving::{Robot, request};
use reference::random::{maps, options, seeded};
use reference::zones::{Traffic, Zone, site, write_zones};
use reference::{Grid, facing_x, map_of, number, params, with};

/// Triangles and aisles, which may overlap and reach past the map's edge.
fn zoned_maps(max_side: usize) -> impl Strategy<Value = (OccupancyMap, Vec<Zone>)> {
    let heading = prop_oneof![
        (-4..4).prop_map(|eighths| f64::from(eighths) * FRAC_PI_4),
        -PI..PI
    ];
    let rules = prop_oneof![
        3 => (heading.prop_map(Some), proptest::option::weighted(0.2, 1..=252u8)),
        1 => (Just(None), (1..=252u8).prop_map(Some)),
    ];
    let has_area = |&[a, b, c, d, e, f]: &[f64; 6]| {
        ((c - a) * (d - b) * ((c - a) * (f - b) - (e - a) * (d - b))).abs() > 1e-4
    };
    let zone = (
        proptest::array::uniform6(-0.1..1.1).prop_filter("no area", has_area),
        any::<bool>(),
        rules,
    );
    (maps(max_side), vec(zone, 1..6)).prop_map(|(map, zones)| {
        let (grid, geometry) = (
            Grid::new(&Costmap::new(&map, &params(&[])), &params(&[])),
            map.geometry(),
        );
        let zone = |([a, b, c, d, e, f], is_aisle, (heading, cost)): (
            [f64; 6],
            bool,
            (Option<f64>, _),
        )| {
            let shares = if is_aisle {
                vec![[a, b], [c, b], [c, d], [a, d]]
            } else {
                vec![[a, b], [c, d], [e, f]]
            };
            let corners = shares.iter().map(|[x, y]| {
                grid.world(x * geometry.width() as f64, y * geometry.height() as f64)
            });
            let one_way = heading.map(|heading| (heading + geometry.origin().yaw) % (2.0 * PI));
            Zone {
                corners: corners.map(|at| [at.x, at.y]).collect(),
                one_way,
                cost,
            }
        };
        let zones = zones.into_iter().map(zone).collect();
        (map, zones)
    })
}

fn is_close(found: f64, optimum: f64) -> bool {
    (found - optimum).abs() <= 1e-4 * optimum
}

/// Anywhere on the map, and so often blocked.
fn places(grid: &Grid, picks: &[Index]) -> Vec<Point> {
    let cells = grid.cells(|_| true);
    picks
        .iter()
        .map(|pick| grid.centre(*pick.get(&cells)))
        .collect()
}

/// The rows of `astar-planner matrix`.
fn matrix(
    map: &OccupancyMap,
    params: &Params,
    zones: &[Zone],
    stations: &[Point],
) -> Vec<Vec<Option<f64>>> {
    let (folder, geometry) = (tempfile::tempdir().unwrap(), map.geometry());
    let write =
        |name: &str, content: &[u8]| std::fs::write(folder.path().join(name), content).unwrap();
    let mut image = format!("P5 {} {} 255\n", geometry.width(), geometry.height()).into_bytes();
    image.extend(
        map.data()
            .chunks(geometry.width())
            .rev()
            .flatten()
            .map(|&value| value as u8),
    );
    write("map.pgm", &image);
    let Pose { x, y, yaw, .. } = geometry.origin();
    let yaml = "image: map.pgm\nmode: raw\nresolution: 0.05\nnegate: 0\noccupied_thresh: 0.65\nfree_thresh: 0.196";
    write(
        "map.yaml",
        format!("{yaml}\norigin: [{x}, {y}, {yaw}]").as_bytes(),
    );
    let mut csv = "name,x,y\n".to_string();
    stations
        .iter()
        .enumerate()
        .for_each(|(name, at)| writeln!(csv, "{name},{},{}", at.x, at.y).unwrap());
    write("stations.csv", csv.as_bytes());
    write_zones(&folder.path().join("zones.yaml"), zones);

    let mut command = reference::command_line(env!("CARGO_BIN_EXE_astar-planner"));
    command
        .current_dir(&folder)
        .args("matrix map.yaml stations.csv --zones zones.yaml --json".split(' '));
    let varied = "connectivity robot_radius footprint_padding inflation_radius cost_scaling_factor cost_travel_multiplier tolerance";
    command.args(
        varied
            .split(' ')
            .map(|name| format!("-p{name}:={}", number(params, name))),
    );
    for name in ["allow_unknown", "prefer_mapped_routes"] {
        command.arg(format!("-p{name}:={}", number(params, name) > 0.0));
    }
    let output = command.output().unwrap();
    let object: serde_json::Value =
        serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{output:?}"));
    serde_json::from_value(object["cost"].clone()).unwrap()
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn a_cost_zone_is_the_least_that_its_cells_cost((map, zones) in zoned_maps(80), params in options()) {
        let plain = Grid::new(&Costmap::new(&map, &params), &params);
        let zoned = Grid::new(&site(&map, &params, &zones).costmap(), &params);
        for cell in plain.cells(|_| true) {
            let least = zones.iter().filter(|zone| zone.holds(plain.centre(cell))).filter_map(|zone| zone.cost).max();
            prop_assert_eq!(zoned.cost(cell), plain.cost(cell).max(least));
        }
    }

    #[test]
    fn plans_are_optimal_and_go_with_the_traffic_with_each_technique_on_and_off(
        (map, zones) in zoned_maps(120), params in options(), picks in any::<[Index; 8]>(),
    ) {
        let costmap = site(&map, &params, &zones).costmap();
        let grid = Grid::new(&costmap, &params);
        let (traffic, free) = (Traffic::new(&grid, &zones), grid.cells(|cell| grid.price(cell).is_some()));
        prop_assume!(!free.is_empty());
        let start = *picks[0].get(&free);
        let optima = traffic.dijkstra(start);
        for has_tables in [false, true] {
            let mut planner = Planner::default();
            if has_tables {
                planner.prepare(&costmap, &params);
            }
            for goal in picks.map(|pick| *pick.get(&free)) {
                let request = Request::new(facing_x(grid.centre(start)), grid.centre(goal));
                match (planner.plan(&costmap, &params, &request), optima.get(&goal)) {
                    (Ok(plan), Some(&optimum)) => {
                        prop_assert!(is_close(plan.grid_cost, optimum), "{} for {optimum}", plan.grid_cost);
                        prop_assert_eq!(traffic.offence(&plan.poses), None);
                        prop_assert!(grid.path_cost(&plan.poses).unwrap() <= 1.005 * optimum + 1e-9);
                        prop_assert_eq!(costmap.blocked_poses(&params, &plan.poses), [0; 0]);
                    }
                    (Err(PlanError::NoValidPath(_)), None) => prop_assert!(planner.blocker().is_some()),
                    other => prop_assert!(false, "from {start:?} to {goal:?}: {other:?}"),
                }
            }
        }
    }

    #[test]
    fn a_path_ends_at_the_nearest_cell_that_the_traffic_lets_it_reach(
        (map, zones) in zoned_maps(70), params in options(), tolerance in 0.0..1.0, picks in any::<[Index; 6]>(),
    ) {
        let params = with(&params, "tolerance", tolerance);
        let costmap = site(&map, &params, &zones).costmap();
        let (grid, mut planner) = (Grid::new(&costmap, &params), Planner::default());
        let free = grid.cells(|cell| grid.price(cell).is_some());
        prop_assume!(!free.is_empty());
        let start = *picks[0].get(&free);
        let reachable: Vec<_> = Traffic::new(&grid, &zones).dijkstra(start).into_keys().collect();
        planner.prepare(&costmap, &params);
        for goal in places(&grid, &picks) {
            let result = planner.plan(&costmap, &params, &Request::new(facing_x(grid.centre(start)), goal));
            let verdict = reference::tolerance::check_end_of_path(&result, &map, &grid, &reachable, goal, tolerance);
            prop_assert_eq!(verdict, Ok(()));
        }
    }

    #[test]
    fn the_matrix_and_the_cheapest_goal_equal_single_plans(
        (map, zones) in zoned_maps(90), params in options(), tolerance in select(&[0.0, 0.25]),
        picks in any::<[Index; 5]>(),
    ) {
        let params = with(&params, "tolerance", tolerance);
        let costmap = site(&map, &params, &zones).costmap();
        let (stations, mut planner) = (places(&Grid::new(&costmap, &params), &picks), Planner::default());
        planner.prepare(&costmap, &params);
        for (from, row) in matrix(&map, &params, &zones, &stations).into_iter().enumerate() {
            let to = |goal: Point| Request::new(facing_x(stations[from]), goal);
            let mut singles: Vec<_> =
                stations.iter().map(|&goal| planner.plan(&costmap, &params, &to(goal)).ok().map(|plan| plan.grid_cost)).collect();
            let agree = |a: Option<f64>, b: Option<f64>| a.zip(b).map_or(a == b, |(a, b)| is_close(a, b));
            prop_assert!(row.iter().zip(&singles).all(|(&a, &b)| agree(a, b)), "{row:?} for {singles:?}");

            let mut goals = stations.clone();
            (_, _) = (goals.remove(from), singles.remove(from));
            let others: Vec<Goal> = goals[1..].iter().map(|&goal| goal.into()).collect();
            let chosen = planner.plan_to_cheapest(&costmap, &params, &to(goals[0]), &others).ok();
            let least = singles.iter().flatten().copied().reduce(f64::min);
            prop_assert!(agree(chosen.as_ref().map(|(_, plan)| plan.grid_cost), least), "{chosen:?} for {singles:?}");
            prop_assert!(chosen.is_none_or(|(index, _)| agree(singles[index], least)));
        }
    }

    #[test]
    fn a_robot_just_under_fits_radius_gets_through_and_one_just_over_does_not(
        (map, zones) in zoned_maps(70), has_zones in any::<bool>(), params in options(), radius in 0.1..0.5,
        picks in any::<[Index; 8]>(),
    ) {
        let attempt = |radius: f64, [start, goal]: [Point; 2]| {
            let (params, mut planner) = (with(&with(&params, "robot_radius", radius), "max_escape_distance", 0), Planner::default());
            let costmap = site(&map, &params, if has_zones { &zones } else { &[] }).costmap();
            let outcome = planner.plan(&costmap, &params, &Request::new(facing_x(start), goal));
            outcome.map_err(|error| (planner.blocker().expect("a blocker").fits_radius, error))
        };
        let ends = places(&Grid::new(&Costmap::new(&map, &params), &params), &picks);
        for ends in ends.chunks(2).map(|pair| [pair[0], pair[1]]) {
            let Err((fits, error)) = attempt(radius, ends) else { continue };
            prop_assert!(fits <= radius && attempt(fits + 1e-4, ends).is_err(), "{fits}: {error}");
            prop_assert!(fits == 0.0 || attempt(fits - 1e-4, ends).is_ok(), "{fits}: {error}");
        }
    }
}

/// 12 × 8 m, with a block that has a corridor below it and another above.
fn round_a_block() -> OccupancyMap {
    map_of(240, 160, |x, y| {
        (60..180).contains(&x) && (40..120).contains(&y)
    })
}

#[test]
fn every_motion_model_goes_round_the_block_to_obey_a_one_way_aisle() {
    let (map, ends) = (
        round_a_block(),
        [Pose::new(1.5, 1.5, 0.0), Pose::new(10.5, 1.5, 0.0)],
    );
    let omni = Robot {
        model: "omni",
        ..Robot::cart()
    };
    for robot in [
        Robot {
            model: "round",
            ..Robot::cart()
        },
        Robot::cart().reversing(),
        omni,
        Robot::car().reversing(),
    ] {
        let (params, mut planner) = (
            with(&robot.params(), "max_planning_time", 0),
            Planner::default(),
        );
        let [along, against] =
            [0.0, PI].map(|heading| [Zone::aisle([4.0, 8.0], [0.0, 2.0], heading)]);
        let direct = planner
            .plan(
                &site(&map, &params, &along).costmap(),
                &params,
                &request(ends),
            )
            .unwrap();
        let costmap = site(&map, &params, &against).costmap();
        let round = planner.plan(&costmap, &params, &request(ends)).unwrap();
        assert!(
            direct.length < 10.0 && round.poses.iter().any(|pose| pose.y > 6.0),
            "{robot:?}"
        );
        assert_eq!(
            Traffic::new(&Grid::new(&costmap, &params), &against).offence(&round.poses),
            None
        );
        assert!(costmap.blocked_poses(&params, &round.poses).is_empty());
        assert!(
            !costmap.blocked_poses(&params, &direct.poses).is_empty(),
            "{robot:?}"
        );

        let both = [against[0].clone(), Zone::aisle([4.0, 8.0], [6.0, 8.0], PI)];
        let error = planner
            .plan(
                &site(&map, &params, &both).costmap(),
                &params,
                &request(ends),
            )
            .unwrap_err();
        assert!(
            error.status() == "no_valid_path" && error.to_string().contains("one-way zone"),
            "{robot:?}: {error}"
        );
        assert!(
            planner.blocker().unwrap().source.starts_with("zone ")
                && planner.effort().expansions < 50_000
        );
    }
}

#[test]
fn landmarks_know_the_way_round_one_way_aisles() {
    let (map, params) = (
        map_of(480, 400, |x, y| x % 60 < 10 && (60..340).contains(&y)),
        params(&[]),
    );
    let aisle = |number: i32| {
        let left = 3.0 * f64::from(number);
        Zone::aisle(
            [left, left + 3.0],
            [3.0, 17.0],
            PI * (f64::from(number % 2) - 0.5),
        )
    };
    let place = |n: i32| {
        Point::new(
            f64::from(n * 3 % 8) * 3.0 + 1.7,
            f64::from(n * 37 % 190) / 10.0 + 0.5,
        )
    };
    let [plain, zoned] = [0, 8].map(|count| {
        let costmap = site(&map, &params, &(0..count).map(aisle).collect::<Vec<_>>()).costmap();
        let mut planner = Planner::default();
        planner.prepare(&costmap, &params);
        let expansions = |n| {
            planner
                .plan(
                    &costmap,
                    &params,
                    &Request::new(facing_x(place(n)), place(n * n + 7)),
                )
                .unwrap();
            planner.effort().expansions
        };
        (0..50).map(expansions).sum::<u64>()
    });
    assert!(zoned < 3 * plain, "{zoned} against {plain}");
}

#[test]
fn the_blocker_is_the_wider_of_two_narrow_doors() {
    let map = map_of(200, 160, |x, y| {
        x == 100 && !(20..25).contains(&y) && !(100..107).contains(&y)
    });
    let (params, mut planner) = (params(&[]), Planner::default());
    let request = Request::new(Pose::new(1.0, 1.0, 0.0), Point::new(9.0, 1.0));
    let error = planner
        .plan(&Costmap::new(&map, &params), &params, &request)
        .unwrap_err();
    let blocker = planner.blocker().unwrap();
    assert!(
        reference::distance(blocker.place, Point::new(5.025, 5.175)) < 0.01
            && blocker.source == "map"
    );
    assert!((blocker.fits_radius - 0.2).abs() < 1e-6);
    assert!(
        ["the widest way is 0.40 m", "0.46 m"]
            .iter()
            .all(|words| error.to_string().contains(words)),
        "{error}"
    );
    planner
        .plan(
            &Costmap::new(&map, &params),
            &params,
            &Request::new(Pose::new(1.0, 1.0, 0.0), Point::new(2.0, 1.0)),
        )
        .unwrap();
    assert_eq!(planner.blocker(), None);
}

/// An empty map of 4 × 4 m in cells of 0.1 m, with one keepout zone, for a point robot.
fn site_with_keepout(corners: &[[f64; 2]]) -> astar_planner::Site {
    let file = tempfile::NamedTempFile::new().unwrap();
    let zones = format!("zones: [{{name: tape, polygon: {corners:?}, keepout: true}}]");
    std::fs::write(&file, zones).unwrap();
    let params = params(&[
        ("robot_radius", 0.into()),
        ("footprint_padding", 0.into()),
        ("zones_file", file.path().to_str().unwrap().into()),
    ]);
    let geometry = astar_planner::Geometry::new(40, 40, 0.1, Pose::default()).unwrap();
    let map = OccupancyMap::new(geometry, vec![0; 1600]).unwrap();
    astar_planner::Site::new(map, &params).unwrap()
}

#[test]
fn a_keepout_zone_covers_the_cells_that_it_overlaps_and_no_others() {
    use geo::Intersects;
    let mut rng = fastrand::Rng::with_seed(1);
    let mut polygons = vec![
        // This one lies exactly on the grid lines, and the next one between two rows of centres.
        vec![[1.0, 1.0], [3.0, 1.0], [3.0, 2.0], [1.0, 2.0]],
        vec![[-1.0, 2.01], [5.0, 2.01], [5.0, 2.03], [-1.0, 2.03]],
    ];
    for _ in 0..100 {
        let [a, b, c] = [(); 3].map(|()| [6.0 * rng.f64() - 1.0, 6.0 * rng.f64() - 1.0]);
        polygons.push(vec![a, b, c]);
        polygons.push(vec![a, b, [b[0] + 0.02, b[1] + 0.02]]);
    }
    for corners in polygons {
        let polygon = geo::Polygon::new(corners.clone().into(), Vec::new());
        let mut site = site_with_keepout(&corners);
        for (y, row) in (0..).zip(site.costmap().rows()) {
            for (x, &cost) in (0..).zip(row) {
                let overlaps_by = |margin_m: f64| {
                    let low = [x, y].map(|index: i32| 0.1 * f64::from(index) + margin_m);
                    let high = low.map(|coordinate| coordinate + 0.1 - 2.0 * margin_m);
                    geo::Rect::new(low, high).intersects(&polygon)
                };
                if cost == 254 {
                    assert!(overlaps_by(0.00005), "{corners:?} covers ({x}, {y})");
                } else {
                    assert!(!overlaps_by(0.0002), "{corners:?} misses ({x}, {y})");
                }
            }
        }
    }
}

/// An empty map of 5 × 5 m.
fn empty_room() -> OccupancyMap {
    let geometry = astar_planner::Geometry::new(100, 100, 0.05, Pose::default()).unwrap();
    OccupancyMap::new(geometry, vec![0; 100 * 100]).unwrap()
}

#[test]
fn a_site_takes_zones_from_a_list_and_keeps_them_if_the_next_list_is_refused() {
    let params = Params::default();
    let mut site = astar_planner::Site::new(empty_room(), &params).unwrap();
    let corners = [(2.0, 0.0), (3.0, 0.0), (3.0, 5.0), (2.0, 5.0)].map(|(x, y)| Point::new(x, y));
    let lane = || astar_planner::Zone::new("lane", &corners);
    site.set_zones(&[lane().one_way(0.0).cost(100)]).unwrap();
    for (zones, cause) in [
        (vec![lane()], "would do nothing"),
        (vec![lane().one_way(90.0)], "degrees"),
        (vec![lane().one_way(f64::NAN)], "one_way must be"),
        (vec![lane().cost(0)], "from 1 to 252"),
        (vec![lane().keepout(), lane().keepout()], "twice"),
    ] {
        let error = site.set_zones(&zones).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }

    let stations = [1.025, 4.025, 9.0].map(|x| Point::new(x, 2.525).into());
    let matrix = astar_planner::matrix(&site.costmap(), &params, &stations).unwrap();
    let with_traffic = matrix.rows[0][1];
    assert!((with_traffic.length - 3.0).abs() < 0.01 && with_traffic.cost > 3.5);
    assert!(matrix.rows[1][0].cost.is_infinite());
    assert_eq!(
        matrix.warnings,
        ["station 2 at (9.000, 2.525): it is outside the map"]
    );
}

#[test]
fn a_matrix_refuses_bad_stations_and_a_costmap_that_lacks_its_zones() {
    use astar_planner::{MatrixError, matrix};

    let mut params = Params::default();
    let costmap = Costmap::new(&empty_room(), &params);
    let station: Goal = Point::new(1.0, 1.0).into();
    let too_many = matrix(&costmap, &params, &vec![station; 2001]);
    assert_eq!(too_many, Err(MatrixError::TooManyStations(2001)));
    let not_finite = matrix(
        &costmap,
        &params,
        &[station, Point::new(f64::NAN, 1.0).into()],
    );
    assert_eq!(not_finite, Err(MatrixError::NotFinite(1)));

    params.set("zones_file", "missing.yaml").unwrap();
    let no_zones = matrix(&Costmap::new(&empty_room(), &params), &params, &[station]);
    assert!(matches!(no_zones, Err(MatrixError::BadSettings(_))));
}
