//! Checks that ROS will accept the names of the topics and frames. It refuses a bad topic only when
//! the node subscribes, which `astar-planner check` never does.

use crate::params::layer_config::FilterKind;
use crate::params::params::Params;

impl Params {
    /// Why one of the names cannot be used, if that is so.
    pub(crate) fn topic_or_frame_error(&self) -> Option<String> {
        let frames = self.frames();
        let sources = self.layer_config().sources.iter();
        let frames = [&frames.global_frame, &frames.robot_base_frame]
            .into_iter()
            .chain(sources.map(|source| &source.sensor_frame));
        let topics = self.topics();
        let mut names = frames.chain(topics.iter().copied());
        if let Some(name) = names.find(|name| name.contains("$(")) {
            return Some(format!(
                "{name:?} holds a substitution, which only a launch file expands; write its value \
                 there"
            ));
        }
        let topic = topics.into_iter().find(|topic| !is_topic_name(topic))?;
        Some(format!(
            "{topic:?} is not a valid name for a topic; its parts may hold only letters, digits \
             and underscores, and may not begin with a digit"
        ))
    }

    /// The topics that the parameters name.
    fn topics(&self) -> Vec<&String> {
        let config = self.layer_config();
        let mut topics = vec![&self.node().map_topic];
        topics.extend(config.maps.iter().filter_map(|map| map.topic.as_ref()));
        topics.extend(config.sources.iter().map(|source| &source.topic));
        for filter in &config.filters {
            if !filter.info_topic.is_empty() {
                topics.push(&filter.info_topic);
            }
            if let FilterKind::Speed { topic } | FilterKind::Binary { topic, .. } = &filter.kind {
                topics.push(topic);
            }
        }
        topics
    }
}

/// The braces are for the substitutions that ROS itself makes, such as `{node}`.
fn is_topic_name(name: &str) -> bool {
    let is_allowed = |letter: char| letter.is_ascii_alphanumeric() || "_{}".contains(letter);
    let is_valid_part = |part: &str| {
        part.starts_with(|first: char| !first.is_ascii_digit()) && part.chars().all(is_allowed)
    };
    let relative = name.strip_prefix("~/").or(name.strip_prefix('/'));
    name == "~" || relative.unwrap_or(name).split('/').all(is_valid_part)
}
