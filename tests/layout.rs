//! The shape of src/: imports run one way, and the library has no ROS, thread or clock in it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

/// Each may import only from those before it.
const MODULES: [&str; 13] = [
    "grid", "params", "costmap", "search", "path", "steering", "planner", "engine", "formats", "site", "cli",
    "python", "ros",
];

/// Each file's code without its comments and unit tests, by its module path.
fn sources() -> BTreeMap<Vec<String>, String> {
    fn files(folder: &Path) -> Vec<PathBuf> {
        let entries = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
        entries.flat_map(|path| if path.is_dir() { files(&path) } else { vec![path] }).collect()
    }
    let src = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let read = |file: PathBuf| {
        let module = file.strip_prefix(&src).unwrap().with_extension("");
        let module =
            module.iter().map(|part| part.to_str().unwrap().to_string()).filter(|part| part != "mod");
        let text = std::fs::read_to_string(&file).unwrap();
        let lines = text.lines().take_while(|line| *line != "#[cfg(test)]");
        (module.collect(), lines.filter(|line| !line.trim().starts_with("//")).collect::<Vec<_>>().join("\n"))
    };
    MODULES.iter().flat_map(|module| files(&src.join(module))).map(read).collect()
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}

/// Each path that starts with `root`, with any list in braces after it.
fn paths<'a>(code: &'a str, root: &'a str) -> impl Iterator<Item = &'a str> {
    code.split(root).skip(1).map(|rest| {
        let end = rest.find(|c: char| !c.is_alphanumeric() && !"_:".contains(c)).unwrap_or(rest.len());
        &rest[..if rest[end..].starts_with('{') { rest.find(';').unwrap() } else { end }]
    })
}

#[test]
fn modules_import_only_from_those_before_them() {
    let rank = |name: &str| MODULES.iter().position(|module| *module == name);
    for (module, code) in sources() {
        for imported in paths(&code, "crate::").filter_map(|path| words(path).next()) {
            assert!(rank(imported) <= rank(&module[0]), "{module:?} imports {imported}");
        }
    }
}

#[test]
fn no_files_import_one_another_in_a_circle() {
    let sources = sources();
    let defines = |code: &str, name: &str| {
        let lines = code.lines().filter(|line| line.starts_with("pub") && !line.contains(" use "));
        lines.map(|line| words(line).collect::<Vec<_>>()).any(|line| {
            line.windows(2)
                .any(|w| ["struct", "enum", "type", "trait", "fn", "const"].contains(&w[0]) && w[1] == name)
        })
    };
    let mut imports: BTreeMap<_, BTreeSet<_>> = BTreeMap::new();
    for (module, code) in &sources {
        let own = format!("crate::{}::", module[0]);
        let children =
            sources.keys().filter(|other| other.len() == module.len() + 1 && other.starts_with(module));
        let called = children.filter(|child| {
            code.lines()
                .any(|line| !line.contains("use ") && line.contains(&format!("{}::", child[module.len()])))
        });
        let mut used: BTreeSet<_> = called.collect();
        for path in paths(code, "super::").chain(paths(code, &own)) {
            let siblings = || sources.iter().filter(|(other, _)| other[0] == module[0] && *other != module);
            let names_file = |other: &[String]| words(path).any(|word| other[other.len() - 1] == word);
            let files: Vec<_> = siblings()
                .filter(|(other, _)| names_file(other) && other.len() > 1)
                .map(|(other, _)| other)
                .collect();
            let owners = siblings()
                .filter(|(_, code)| words(path).any(|word| defines(code, word)))
                .map(|(other, _)| other);
            used.extend(if files.is_empty() { owners.collect() } else { files });
        }
        imports.insert(module, used);
    }
    assert!(imports.values().map(BTreeSet::len).sum::<usize>() > 100);
    let files: Vec<_> = imports.keys().copied().collect();
    let order = pathfinding::prelude::topological_sort(&files, |file| imports[file].clone());
    assert!(order.is_ok(), "{:?} is in a circle", order.unwrap_err());
}

#[test]
fn the_engine_has_no_ros_thread_clock_or_file_in_it() {
    for (module, code) in sources().iter().filter(|(module, _)| module[0] == "engine") {
        let outside = ["r2r", "tokio", "thread", "Mutex", "Instant", "SystemTime", "fs"];
        assert_eq!(words(code).find(|word| outside.contains(word)), None, "in {module:?}");
    }
}
