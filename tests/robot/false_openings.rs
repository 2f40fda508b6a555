//! Openings that the footprint's inscribed circle gets through, but the robot does not.

use astar_planner::{Costmap, Params, Plan, PlanError, Planner, Point, Pose};
use fastrand::Rng;

use crate::reference::driving::{Robot, request};
use crate::reference::halls::{Hall, Opening, wide_robot};
use crate::reference::with;

/// The result of one request, and the work that it took.
struct Attempt {
    result: Result<Plan, PlanError>,
    blocker_place: Option<Point>,
    expansions: u64,
}

fn attempt(hall: &Hall, params: &Params, ends: [Pose; 2]) -> Attempt {
    let params = with(params, "max_planning_time", 0);
    let mut planner = Planner::default();
    let result = planner.plan(&Costmap::new(&hall.map(), &params), &params, &request(ends));
    Attempt {
        result,
        blocker_place: planner.blocker().map(|blocker| blocker.place),
        expansions: planner.effort().expansions,
    }
}

/// Checks that the robot can drive the planned path, and that the path leads through the gate.
/// Returns the expansions that the plan took.
fn drive_through_gate(hall: &Hall, robot: &Robot, ends: [Pose; 2]) -> Result<u64, String> {
    let attempt = attempt(hall, &robot.params(), ends);
    let plan = attempt.result.map_err(|error| error.to_string())?;
    robot.check(&hall.map(), &plan.poses, ends)?;
    if !plan.poses.iter().any(|pose| hall.is_in_gate(pose)) {
        return Err("the path does not lead through the gate".into());
    }
    Ok(attempt.expansions)
}

fn false_openings() -> [(Robot, Opening); 4] {
    [
        (wide_robot(), Opening::Door { width: 0.9 }),
        (Robot::cart(), Opening::DogLeg { width: 0.8 }),
        (Robot::car(), Opening::DogLeg { width: 0.8 }),
        (Robot::car().reversing(), Opening::DogLeg { width: 0.8 }),
    ]
}

#[test]
fn the_gate_is_taken_when_a_nearer_opening_is_too_tight() {
    for (robot, opening) in false_openings() {
        let hall = Hall::with_gate(opening);
        let expansions = drive_through_gate(&hall, &robot, hall.ends()).unwrap();
        assert!(expansions < 10_000, "{robot:?}: {expansions} expansions");
    }
}

#[test]
fn a_hopeless_request_fails_soon_and_names_the_opening() {
    // The last opening is just narrower than the cart, but the heuristic's grid does not show that.
    let slit = (Robot::cart(), Opening::Door { width: 0.55 });
    for (robot, opening) in false_openings().into_iter().chain([slit]) {
        let hall = Hall {
            gate_y: None,
            ..Hall::with_gate(opening)
        };
        let attempt = attempt(&hall, &robot.params(), hall.ends());
        let error = attempt.result.unwrap_err();
        assert_eq!(error.status(), "no_valid_path", "{robot:?}: {error}");
        let place = attempt.blocker_place.unwrap();
        let opening = hall.opening_centre();
        let distance = (place.x - opening.x).hypot(place.y - opening.y);
        assert!(distance < 2.0, "{robot:?}: {error}");
        let expansions = attempt.expansions;
        assert!(expansions < 20_000, "{robot:?}: {expansions} expansions");
    }
}

#[test]
fn a_tight_opening_that_can_be_driven_is_not_given_up_for_the_gate() {
    let openings = [
        (wide_robot(), Opening::Door { width: 1.2 }),
        (Robot::cart(), Opening::Door { width: 0.65 }),
        (Robot::car(), Opening::Door { width: 0.65 }),
        (Robot::cart(), Opening::DogLeg { width: 1.0 }),
    ];
    for (robot, opening) in openings {
        let hall = Hall::with_gate(opening);
        let plan = attempt(&hall, &robot.params(), hall.ends()).result.unwrap();
        robot.check(&hall.map(), &plan.poses, hall.ends()).unwrap();
        assert!(
            plan.length < 25.0,
            "{robot:?}, {opening:?}: {} m",
            plan.length
        );
    }
}

#[test]
fn the_way_round_a_false_opening_is_found_in_any_hall() {
    let count = std::env::var("PROPTEST_CASES").map_or(12, |cases| cases.parse().unwrap());
    let mut faults = Vec::new();
    for seed in 0..count {
        let mut rng = Rng::with_seed(seed);
        let mut between = |low: f64, high: f64| low + (high - low) * rng.f64();
        let (robot, opening) = match false_openings()[seed as usize % 4].clone() {
            (robot, Opening::Door { .. }) => (
                robot,
                Opening::Door {
                    width: between(0.65, 0.95),
                },
            ),
            (robot, _) => (
                robot,
                Opening::DogLeg {
                    // The cart really gets through some dog-legs that are 0.8 m wide.
                    width: between(0.6, 0.75),
                },
            ),
        };
        let side = between(20.0, 100.0);
        let hall = Hall {
            side,
            opening,
            opening_y: between(3.0, 6.0),
            gate_y: Some(between(0.7 * side, side - 3.0)),
        };
        let mut ends = [-between(4.0, 7.0), between(4.0, side / 2.0 - 3.0)]
            .map(|offset| Pose::new(side / 2.0 + offset, between(3.0, 8.0), between(-3.1, 3.1)));
        if between(0.0, 1.0) < 0.3 {
            ends.reverse();
        }
        match drive_through_gate(&hall, &robot, ends) {
            Ok(expansions) if expansions < 30_000 => {}
            other => faults.push(format!("seed {seed}, {robot:?}, {hall:?}: {other:?}")),
        }
    }
    assert!(faults.is_empty(), "{faults:#?}");
}
