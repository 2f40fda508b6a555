//! When the robot is stopped, and when it is not.

use astar_planner::internal::Patch;
use astar_planner::internal::engine::{StampedPose, Worker};

use crate::fixture::{Fixture, barrier, hall, takes_long_corridor, two_corridors};
use crate::sim::geometry::{Area, xy};
use crate::sim::slam::MapMessage;
use crate::sim::virtual_node::in_frame;

fn driving() -> Fixture {
    let mut fixture = Fixture::new(&two_corridors(), &[]);
    fixture.send_goal(11.0, 1.0);
    assert!(!fixture.path().is_empty() && !takes_long_corridor(fixture.path()));
    fixture
}

#[test]
fn no_stream_of_goals_keeps_a_robot_on_a_blocked_path() {
    // The same goal, and goals that each replace the last.
    for spread in [0.0, 0.6] {
        let mut fixture = driving();
        fixture.job_duration = Box::new(|worker| if worker == Worker::Goal { 1.5 } else { 0.0 });
        fixture.send_map(MapMessage::of(&two_corridors().with([barrier(7.0)])));
        let mut side = 1.0;
        let stopped_after = fixture.run_until(|fixture| {
            side = -side;
            fixture.send_goal(11.0, 1.0 + side * spread / 2.0);
            fixture.path().is_empty()
        });
        assert!(stopped_after < 0.2, "{stopped_after}");
        fixture.run_until(|fixture| takes_long_corridor(fixture.path()));
    }
}

#[test]
fn a_stream_of_the_same_goal_does_not_starve_a_slow_search() {
    let mut fixture = Fixture::new(&two_corridors(), &[]);
    fixture.job_duration = Box::new(|worker| if worker == Worker::Goal { 0.5 } else { 0.0 });
    let took = fixture.run_until(|fixture| {
        fixture.send_goal(11.0, 1.0 + fixture.time / 100.0);
        !fixture.path().is_empty()
    });
    assert!(took < 0.6, "{took}");
}

#[test]
fn a_slow_costmap_stops_the_robot_only_for_what_may_block_its_path() {
    for (obstacle, blocks) in [
        (barrier(2.5), true),
        (Area::new([0.5, 1.5], [2.5, 3.0]), false),
    ] {
        for by_scan in [true, false] {
            let (mut fixture, world) = (driving(), two_corridors().with([obstacle]));
            fixture.job_duration =
                Box::new(|worker| if worker == Worker::Costmap { 0.6 } else { 0.0 });
            if by_scan {
                fixture.world = Some(world);
                fixture.step();
            } else {
                fixture.send_map(MapMessage::of(&world));
            }
            fixture.run_for(0.15);
            assert_eq!(fixture.path().is_empty(), blocks);
            fixture.run_for(5.0);
            assert_eq!(
                (
                    takes_long_corridor(fixture.path()),
                    fixture.paths.iter().any(Vec::is_empty)
                ),
                (blocks, blocks)
            );
        }
    }
}

#[test]
fn a_path_that_was_blocked_during_its_search_is_not_sent() {
    let mut fixture = Fixture::new(&two_corridors(), &[]);
    fixture.job_duration = Box::new(|worker| if worker == Worker::Goal { 0.5 } else { 0.0 });
    fixture.send_goal(11.0, 1.0);
    fixture.send_map(MapMessage::of(&two_corridors().with([barrier(7.0)])));
    fixture.run_until(|fixture| !fixture.paths.is_empty());
    assert!(takes_long_corridor(fixture.path()));
}

#[test]
fn a_stream_of_unusable_goals_stops_the_robot_after_the_transform_tolerance() {
    let mut fixture = driving();
    let stopped_after = fixture.run_until(|fixture| {
        fixture
            .engine
            .handle_goal(in_frame("kitchen", xy(1.0, 1.0)));
        fixture.settle();
        fixture.path().is_empty()
    });
    assert!((0.29..0.5).contains(&stopped_after), "{stopped_after}");
}

#[test]
fn a_malformed_goal_stops_the_robot_at_once() {
    let (mut fixture, mut goal) = (driving(), StampedPose::default());
    goal.orientation.w = f64::NAN;
    fixture.engine.handle_goal(goal);
    fixture.settle();
    assert!(fixture.path().is_empty() && fixture.errors()[0].starts_with("bad_goal"));
}

#[test]
fn a_failure_gives_one_stop_and_one_error_however_long_it_lasts() {
    for (x, y, status) in [
        (6.0, 4.0, "goal_occupied"),
        (20.0, 1.0, "goal_outside_map"),
        (5.0, 1.0, "no_valid_path"),
    ] {
        let world = two_corridors().with([barrier(3.0), barrier(7.0)]);
        let mut fixture = Fixture::new(&world, &[]);
        fixture.world = Some(world);
        fixture.send_goal(x, y);
        fixture.run_for(20.0);
        assert_eq!(
            (
                fixture.paths.len(),
                fixture.errors().len(),
                fixture.status("goal")
            ),
            (1, 1, status)
        );
    }
}

#[test]
fn nothing_is_sent_after_arrival_or_after_the_stop_for_a_cancel() {
    let mut fixture = driving();
    fixture.robot = Some(xy(10.9, 1.0));
    fixture.run_for(10.0);
    assert_eq!(
        (fixture.paths.len(), fixture.status("goal")),
        (1, "reached")
    );

    let mut fixture = driving();
    fixture.job_duration = Box::new(|_| 0.5);
    fixture.run_for(1.2);
    assert!(fixture.engine.cancel_goal());
    fixture.run_for(10.0);
    assert_eq!(
        fixture.paths.iter().map(Vec::is_empty).collect::<Vec<_>>(),
        [false, true]
    );
}

#[test]
fn a_goal_that_is_sent_again_and_again_keeps_its_side_of_a_pillar() {
    let passes_above = |path: &[crate::sim::geometry::Xy]| path.iter().any(|point| point.y > 4.5);
    for by_request in [false, true] {
        let mut fixture = Fixture::new(&hall([Area::around(xy(6.0, 4.0), xy(1.0, 1.0))]), &[]);
        for turn in 0..20 {
            let side = if turn % 2 == 0 { 1.0 } else { -1.0 };
            let goal = xy(10.0, 4.0 + side * 0.04);
            fixture.robot = Some(xy(2.0, 4.0 + side * 0.08));
            fixture.run_for(0.5);
            let path = if by_request {
                crate::sim::virtual_node::positions(
                    &fixture.compute_path(goal.x, goal.y).unwrap().poses,
                )
            } else {
                fixture.send_goal(goal.x, goal.y);
                fixture.path().to_vec()
            };
            assert!(
                passes_above(&path) && path.last() == Some(&goal),
                "at turn {turn}"
            );
        }
    }
}

#[test]
fn a_sealed_goal_is_searched_for_again_only_when_a_way_could_have_opened() {
    let (map, sealed) = (
        two_corridors().with([barrier(9.0)]),
        two_corridors().with([barrier(9.0), barrier(2.5)]),
    );
    let mut fixture = Fixture::new(&map, &[]);
    fixture.world = Some(sealed.clone());
    fixture.run_for(0.2);
    fixture.send_goal(7.0, 1.0);
    fixture.run_for(2.0);
    for turn in 0..100 {
        // Marks come and go, but not where that opens a way.
        fixture.world = Some(sealed.with([Area::around(
            xy(1.0, 2.0 + f64::from(turn % 5) * 0.2),
            xy(0.2, 0.2),
        )]));
        fixture.run_for(0.2);
        let report = &fixture.diagnostics["goal"];
        assert_eq!(
            (report.status, report.values[0].1.as_str()),
            ("no_valid_path", "0"),
            "{report:?}"
        );
    }
    fixture.world = Some(map);
    assert!(fixture.run_until(|fixture| !fixture.path().is_empty()) < 0.35);
}

#[test]
fn a_costmap_that_always_lags_neither_strands_the_robot_nor_stops_it_for_distant_patches() {
    let mut fixture = Fixture::new(&two_corridors(), &[]);
    fixture.job_duration = Box::new(|_| 0.3);
    fixture.world = Some(two_corridors());
    fixture.send_goal(11.0, 1.0);
    fixture.world = Some(two_corridors().with([barrier(2.5)]));
    assert!(fixture.run_until(|fixture| takes_long_corridor(fixture.path())) < 5.0);
    fixture.paths.clear();
    for turn in 0..40 {
        fixture.engine.handle_map_update(
            0,
            "map",
            Patch {
                corner: [120, 20],
                size: [1, 1],
                data: vec![turn % 2 * 100],
            },
        );
        fixture.run_for(0.1);
    }
    assert!(!fixture.paths.is_empty() && !fixture.paths.iter().any(Vec::is_empty));
}

#[test]
fn no_path_follows_the_last_stop() {
    let mut fixture = driving();
    fixture.engine.shut_down();
    fixture.send_goal(11.0, 7.0);
    fixture.run_for(1.0);
    assert!(fixture.path().is_empty());
}
