//! The shape of the source tree: imports run one way, and the engine does no input or output.

use std::path::{Path, PathBuf};

/// The top-level modules. Each may import only from those before it.
const MODULES: [&str; 16] = [
    "grid",
    "params",
    "costmap",
    "block_astar",
    "smoother",
    "hybrid_astar",
    "planner",
    "formats",
    "config",
    "engine",
    "incident",
    "site",
    "demo_controller",
    "cli",
    "python",
    "ros",
];

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(folder).unwrap();
    entries.map(|entry| entry.unwrap().path()).collect()
}

/// Every file in a folder and in the folders below it.
fn files_below(folder: &Path) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for path in entries(folder) {
        if path.is_dir() {
            files.extend(files_below(&path));
        } else {
            files.push(path);
        }
    }
    files
}

/// The files of a top-level module, each with its code. Comments and unit tests are left out.
fn sources(module: &str) -> Vec<(PathBuf, String)> {
    let folder = root().join("src").join(module);
    let files = if folder.is_dir() {
        files_below(&folder)
    } else {
        vec![folder.with_extension("rs")]
    };
    let read = |file: PathBuf| {
        let text = std::fs::read_to_string(&file).unwrap();
        let code: Vec<&str> = text
            .lines()
            .take_while(|line| *line != "#[cfg(test)]")
            .filter(|line| !line.trim().starts_with("//"))
            .collect();
        (file, code.join("\n"))
    };
    files.into_iter().map(read).collect()
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_')
        .filter(|word| !word.is_empty())
}

fn assert_engine_never_uses(forbidden: &[&str]) {
    for (file, code) in sources("engine") {
        let found = words(&code).find(|word| forbidden.contains(word));
        assert_eq!(found, None, "in {}", file.display());
    }
}

#[test]
fn modules_import_only_from_those_before_them() {
    for (rank, module) in MODULES.iter().enumerate() {
        let later = &MODULES[rank + 1..];
        for (file, code) in sources(module) {
            for path in code.split("crate::").skip(1) {
                let imported = words(path).next().unwrap();
                assert!(
                    !later.contains(&imported),
                    "{} imports {imported}",
                    file.display()
                );
            }
        }
    }
}

#[test]
fn the_engine_has_no_ros_thread_clock_or_file_in_it() {
    assert_engine_never_uses(&[
        "r2r",
        "tokio",
        "thread",
        "Mutex",
        "Instant",
        "SystemTime",
        "fs",
    ]);
}

#[test]
fn the_engine_does_not_know_which_planner_it_has() {
    assert_engine_never_uses(&[
        "MotionModel",
        "steering",
        "hybrid_astar",
        "BlockAStar",
        "GridPlanner",
        "HybridPlanner",
    ]);
}

#[test]
fn no_folder_has_more_than_18_files() {
    for top in ["src", "tests", "docs", "benches", "scripts", "config"] {
        for file in files_below(&root().join(top)) {
            let folder = file.parent().unwrap();
            let count = entries(folder).iter().filter(|path| path.is_file()).count();
            let is_generated = folder.ends_with("__pycache__");
            assert!(
                count <= 18 || is_generated,
                "{} has {count} files",
                folder.display()
            );
        }
    }
}
