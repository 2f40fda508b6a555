//! When incidents are saved, what their folder keeps, and how their files are read back.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use astar_planner::internal::engine::Level;
use astar_planner::internal::{SavedIncident, save_incident_in};
use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;

use crate::fixture::{Fixture, barrier, hall, two_corridors};
use crate::sim::geometry::Area;

/// The map has a door, and the lidar sees that it is shut.
fn fixture_behind_a_shut_door() -> Fixture {
    let map = hall([
        Area::new([2.5, 2.6], [0.0, 0.6]),
        Area::new([2.5, 2.6], [1.4, 8.0]),
    ]);
    let mut fixture = Fixture::new(&map, &[]);
    fixture.world = Some(map.with([Area::new([2.5, 2.6], [0.6, 1.4])]));
    fixture.run_for(0.5);
    fixture.send_goal(11.0, 1.0);
    fixture.run_until(|fixture| fixture.last_incident.is_some());
    fixture
}

fn save_last(fixture: &Fixture, folder: &Path) -> PathBuf {
    save_incident_in(folder, fixture.last_incident.as_ref().unwrap()).unwrap()
}

fn unpack(file: &Path) -> Vec<(String, Vec<u8>)> {
    let mut archive = tar::Archive::new(GzDecoder::new(File::open(file).unwrap()));
    let entries = archive.entries().unwrap().map(|entry| {
        let mut entry = entry.unwrap();
        let mut bytes = Vec::new();
        entry.read_to_end(&mut bytes).unwrap();
        (entry.path().unwrap().display().to_string(), bytes)
    });
    entries.collect()
}

fn text_in(file: &Path, name: &str) -> String {
    let (_, bytes) = unpack(file).into_iter().find(|one| one.0 == name).unwrap();
    String::from_utf8(bytes).unwrap()
}

/// Replaces a text in one file of an incident.
fn edit(file: &Path, name: &str, old: &str, new: &str) {
    let edited = text_in(file, name).replacen(old, new, 1);
    assert_ne!(edited, text_in(file, name));
    let mut builder = tar::Builder::new(GzEncoder::new(Vec::new(), Compression::fast()));
    for (entry, bytes) in unpack(file) {
        let bytes = if entry == name {
            edited.as_bytes()
        } else {
            &bytes
        };
        let mut header = tar::Header::new_gnu();
        header.set_size(bytes.len() as u64);
        builder.append_data(&mut header, entry, bytes).unwrap();
    }
    fs::write(file, builder.into_inner().unwrap().finish().unwrap()).unwrap();
}

fn refusal(file: &Path) -> String {
    SavedIncident::load(file).err().unwrap().to_string()
}

#[test]
fn a_failure_that_only_the_marks_cause_is_repeated_with_its_log_and_its_track() {
    let folder = tempfile::tempdir().unwrap();
    let file = save_last(&fixture_behind_a_shut_door(), folder.path());
    let saved = SavedIncident::load(&file).unwrap();
    assert_eq!(saved.recorded_status(), "no_valid_path");
    assert_eq!(saved.replay().difference, None);
    assert!(text_in(&file, "marks.csv").contains("\nscan,"));
    assert!(text_in(&file, "log.txt").contains("no_valid_path"));
    assert!(text_in(&file, "track.csv").lines().count() > 4);
}

#[test]
fn a_goal_saves_one_incident_for_each_cause_and_a_flood_of_goals_only_a_few() {
    let mut fixture = fixture_behind_a_shut_door();
    for _ in 0..5 {
        fixture.send_goal(11.0, 1.0);
        assert!(fixture.compute_path(11.0, 1.0).is_err());
        fixture.run_for(20.0);
    }
    assert_eq!(fixture.incident_count, 1);

    fixture.send_goal(20.0, 1.0);
    fixture.step();
    assert_eq!(fixture.incident_count, 2);

    for number in 0..200 {
        fixture.send_goal(21.0 + f64::from(number), 1.0);
        fixture.step();
    }
    assert_eq!(fixture.incident_count, 11);

    // The last goal could not be saved during the flood, and it still fails.
    fixture.run_for(61.0);
    fixture.send_goal(220.0, 1.0);
    fixture.step();
    assert_eq!(fixture.incident_count, 12);
}

#[test]
fn a_drive_that_only_changes_its_route_saves_nothing_but_can_be_saved_on_request() {
    let mut fixture = Fixture::new(&two_corridors(), &[]);
    let cause = fixture.engine.incident_on_request().err().unwrap();
    assert!(cause.contains("nothing has been planned"), "{cause}");
    fixture.send_goal(11.0, 1.0);
    fixture.world = Some(two_corridors().with([barrier(2.5)]));
    fixture.run_for(8.0);
    assert_eq!(fixture.incident_count, 0);

    fixture.last_incident = fixture.engine.incident_on_request().ok();
    let folder = tempfile::tempdir().unwrap();
    let saved = SavedIncident::load(&save_last(&fixture, folder.path())).unwrap();
    assert_eq!(saved.recorded_status(), "ok");
    assert_eq!(saved.replay().difference, None);
}

#[test]
fn an_empty_incident_dir_turns_incidents_off() {
    let mut fixture = Fixture::new(&two_corridors(), &[("incident_dir", "".into())]);
    fixture.send_goal(20.0, 1.0);
    fixture.run_for(1.0);
    assert_eq!(fixture.incident_count, 0);
    let cause = fixture.engine.incident_on_request().err().unwrap();
    assert!(cause.contains("incident_dir is empty"), "{cause}");
}

#[test]
fn a_folder_that_cannot_be_written_gives_one_warning() {
    let mut fixture = Fixture::new(&two_corridors(), &[]);
    for _ in 0..3 {
        let failure = Err("the disk is full".into());
        fixture.engine.handle_incident_written(&failure);
        fixture.step();
    }
    let is_warning =
        |(_, level, text): &&(f64, Level, String)| *level > Level::Info && text.contains("disk");
    assert_eq!(fixture.log.iter().filter(is_warning).count(), 1);
}

#[test]
fn the_folder_keeps_the_newest_20_within_200_mib_and_every_file_that_is_not_an_incident() {
    let fixture = fixture_behind_a_shut_door();
    let folder = tempfile::tempdir().unwrap();
    let create = |name: &str, mebibytes: u64| {
        let path = folder.path().join(name);
        let file = File::create(&path).unwrap();
        file.set_len(mebibytes << 20).unwrap();
        file.set_modified(SystemTime::now() - Duration::from_secs(3600))
            .unwrap();
        path
    };
    let others = ["notes.txt", "incident_of_monday.tar.gz"].map(|name| create(name, 300));
    let abandoned = create(".incident_2020-01-01_00-00-00.000000_ok.tar.gz.partial", 1);
    let oldest = create("incident_2020-01-01_00-00-00.000000_ok.tar.gz", 120);
    let older = create("incident_2020-01-02_00-00-00.000000_ok.tar.gz", 120);

    let mut files = vec![save_last(&fixture, folder.path())];
    assert!(!abandoned.exists() && !oldest.exists() && older.exists());
    files.extend((0..21).map(|_| save_last(&fixture, folder.path())));
    let kept: Vec<bool> = files.iter().map(|file| file.exists()).collect();
    assert_eq!(kept, [[false; 2].as_slice(), &[true; 20]].concat());
    assert!(!older.exists() && others.iter().all(|file| file.exists()));
}

#[test]
fn after_the_clock_is_set_back_the_new_incidents_are_kept() {
    let fixture = fixture_behind_a_shut_door();
    let folder = tempfile::tempdir().unwrap();
    for day in 1..=20 {
        let name = format!("incident_2999-01-{day:02}_00-00-00.000000_ok.tar.gz");
        File::create(folder.path().join(name)).unwrap();
    }
    let files = [(); 3].map(|()| save_last(&fixture, folder.path()));
    assert!(files.iter().all(|file| file.exists()));
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 20);
}

#[test]
fn an_incident_that_is_cut_off_edited_too_large_or_of_a_later_format_is_refused() {
    let fixture = fixture_behind_a_shut_door();
    let folder = tempfile::tempdir().unwrap();
    let new_file = || save_last(&fixture, folder.path());

    let file = new_file();
    let bytes = fs::read(&file).unwrap();
    for length in [0, 5, bytes.len() / 2, bytes.len() - 1] {
        fs::write(&file, &bytes[..length]).unwrap();
        assert!(refusal(&file).contains("cut off"), "{}", refusal(&file));
    }

    let file = new_file();
    edit(&file, "marks.csv", "scan", "lidar");
    assert!(refusal(&file).contains("edited: marks.csv"));

    let file = new_file();
    let version = "\"format_version\": ";
    edit(&file, "incident.json", version, &format!("{version}9"));
    assert!(refusal(&file).contains("format version 91"));

    File::create(&file).unwrap().set_len(201 << 20).unwrap();
    assert!(refusal(&file).contains("too large"));

    // This header announces a map of 2 GiB, which is refused before any of it is read.
    let mut header = tar::Header::new_gnu();
    header.set_size(2 << 30);
    let mut builder = tar::Builder::new(GzEncoder::new(Vec::new(), Compression::fast()));
    builder
        .append_data(&mut header, "map.pgm", &[][..])
        .unwrap();
    fs::write(&file, builder.into_inner().unwrap().finish().unwrap()).unwrap();
    assert!(refusal(&file).contains("over 1024 MiB"));
}
