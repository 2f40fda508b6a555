"""Opening an incident, and planning on it."""

from pathlib import Path

import pytest
from astar_planner import Incident, PlanError

FILE = Path(__file__).parents[2] / "tests/data/incident_v1/narrow_door.tar.gz"


def test_the_recorded_failure_is_repeated_and_its_marks_block_other_plans_too():
    incident = Incident(FILE)
    assert (incident.start[:2], incident.via, incident.goal[:2]) == ((1, 1), [], (11, 1))
    for plan in (incident.replay, lambda: incident.planner.plan((1, 3), (9, 3))):
        with pytest.raises(PlanError) as failure:
            plan()
        assert failure.value.status == incident.recorded_status == "no_valid_path"
        assert failure.value.blocker.source == "scan"
    assert incident.planner.plan((1, 1), (1, 3)).length == pytest.approx(2)
    assert incident.planner.zones


def test_another_radius_can_be_tried():
    assert Incident(FILE, robot_radius=0.1).replay().poses[-1, :2] == pytest.approx((11, 1))


def test_a_file_that_is_cut_off_is_refused(tmp_path):
    (tmp_path / "cut.tar.gz").write_bytes(FILE.read_bytes()[:500])
    with pytest.raises(ValueError, match="cut off"):
        Incident(tmp_path / "cut.tar.gz")
