//! Reads the ROS options and the remapping rules from the command line of the process.

/// An argument after `--ros-args`, together with the argument that follows it.
pub struct RosOption {
    pub flag: String,
    pub value: String,
}

/// A rule that was given as `-r from:=to`.
pub struct Remapping {
    pub from: String,
    pub to: String,
}

/// Returns every pair of neighbouring arguments between `--ros-args` and `--`. The pairs overlap:
/// `-p a:=1 -r x:=y` also gives (`a:=1`, `-r`). So the caller must select the flags that it knows.
pub fn ros_options() -> Vec<RosOption> {
    let mut options = Vec::new();
    let mut is_for_ros = false;
    for (flag, value) in std::env::args().zip(std::env::args().skip(1)) {
        match flag.as_str() {
            "--ros-args" => is_for_ros = true,
            "--" => is_for_ros = false,
            _ => {}
        }
        if is_for_ros {
            options.push(RosOption { flag, value });
        }
    }
    options
}

/// The remapping rules, in the order in which ROS tries them.
pub fn remappings() -> impl Iterator<Item = Remapping> {
    ros_options()
        .into_iter()
        .filter(|option| option.flag == "-r" || option.flag == "--remap")
        .filter_map(|option| parse_remapping(&option.value))
}

/// Parses `[node:]from:=to`, and discards the name of the node. Returns `None` for a rule that is
/// only for the costmap node.
fn parse_remapping(rule: &str) -> Option<Remapping> {
    let (node_and_from, to) = rule.split_once(":=")?;
    if node_and_from.starts_with("global_costmap:") {
        return None;
    }
    let from = node_and_from.rsplit(':').next()?;
    Some(Remapping {
        from: from.into(),
        to: to.into(),
    })
}

/// The fully qualified name of a topic after remapping. r2r has no function for this.
pub fn resolve_topic(topic: &str, namespace: &str) -> String {
    let full_name = fully_qualified(topic, namespace);
    match remappings().find(|rule| fully_qualified(&rule.from, namespace) == full_name) {
        Some(rule) => fully_qualified(&rule.to, namespace),
        None => full_name,
    }
}

fn fully_qualified(name: &str, namespace: &str) -> String {
    if name.starts_with('/') {
        name.into()
    } else {
        format!("{}/{name}", namespace.trim_end_matches('/'))
    }
}
