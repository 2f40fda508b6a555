//! Looks in the ROS graph for the cause of a sensor that has never been heard, and for the
//! publishers of the filters' info topics.
//!
//! In r2r 0.9.7, `get_topic_names_and_types` reads past the end of an array when a topic has two
//! types, which can crash the process. So the names of the topics are listed by a short-lived child
//! process, and the node asks only about topics that it can name.

use std::process::{Command, ExitCode, Stdio};
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::watch;

use super::driver::Driver;
use super::executor::Executor;
use super::ros_args::resolve_topic;
use crate::engine::GraphFinding;
use crate::params::Source;

/// With this argument, the node's program only prints the names of all topics. The next argument is
/// the number of seconds to wait for discovery.
pub const LIST_TOPICS_ARGUMENT: &str = "--list-topics";
const CHECK_PERIOD: Duration = Duration::from_millis(500);
/// The child process waits this long for discovery. A busy computer needs the longer time, which is
/// used from the second listing on.
const FIRST_DISCOVERY_TIME: Duration = Duration::from_secs(4);
const LATER_DISCOVERY_TIME: Duration = Duration::from_secs(8);
/// While a sensor is missing, the topics are listed again after this time, which then doubles.
/// Every node in the graph has to discover the child process, so it is not started often.
const FIRST_LISTING_INTERVAL: Duration = Duration::from_secs(5);

pub fn watch(executor: &Executor, driver: Arc<Driver>) {
    let (topics_sender, topics) = watch::channel(Vec::new());
    tokio::spawn(list_topics_when_needed(driver.clone(), topics_sender));
    let task_sender = executor.task_sender();
    tokio::spawn(async move {
        loop {
            tokio::time::sleep(CHECK_PERIOD).await;
            let driver = driver.clone();
            let topics = topics.borrow().clone();
            let _ = task_sender.send(Box::new(move |executor| {
                let _ = check_graph(executor.node(), &driver, &topics);
            }));
        }
    });
}

async fn list_topics_when_needed(driver: Arc<Driver>, topics: watch::Sender<Vec<String>>) {
    let mut discovery_time = FIRST_DISCOVERY_TIME;
    let mut interval = FIRST_LISTING_INTERVAL;
    loop {
        tokio::time::sleep(CHECK_PERIOD).await;
        if driver.with_engine(|engine| engine.is_missing_a_sensor()) {
            let list_topics = move || topics_from_child_process(discovery_time);
            let listing = tokio::task::spawn_blocking(list_topics).await;
            topics.send_replace(listing.unwrap_or_default());
            tokio::time::sleep(interval).await;
            discovery_time = LATER_DISCOVERY_TIME;
            interval *= 2;
        }
    }
}

/// The list is empty if the child process fails. It is needed only for a hint.
fn topics_from_child_process(discovery_time: Duration) -> Vec<String> {
    let output = std::env::current_exe().and_then(|program| {
        let mut command = Command::new(program);
        command
            .args([LIST_TOPICS_ARGUMENT, &discovery_time.as_secs().to_string()])
            .stdin(Stdio::null());
        command.output()
    });
    let printed = output.map(|output| output.stdout).unwrap_or_default();
    let text = String::from_utf8_lossy(&printed);
    // The middleware may print lines of its own.
    let names = text.lines().filter(|line| line.starts_with('/'));
    names.map(String::from).collect()
}

/// The whole program of the child process.
pub fn print_topics() -> ExitCode {
    let Some(Ok(seconds)) = std::env::args().nth(2).map(|text| text.parse()) else {
        eprintln!("{LIST_TOPICS_ARGUMENT} needs a whole number of seconds");
        return ExitCode::FAILURE;
    };
    let topics = r2r::Context::create().and_then(|context| {
        // ROS's tools hide a node whose name starts with an underscore.
        let node = r2r::Node::create(context, "_astar_planner_topic_list", "")?;
        std::thread::sleep(Duration::from_secs(seconds));
        node.get_topic_names_and_types()
    });
    let Ok(topics) = topics else {
        return ExitCode::FAILURE;
    };
    for name in topics.keys() {
        println!("{name}");
    }
    ExitCode::SUCCESS
}

/// `topics` are the full names of the topics in the graph, as far as they are known.
fn check_graph(node: &r2r::Node, driver: &Driver, topics: &[String]) -> r2r::Result<()> {
    let params = driver.params();
    let config = params.layer_config();
    for index in driver.with_engine(|engine| engine.sources_never_received()) {
        let finding = finding_for(&config.sources[index], node, topics)?;
        driver.with_engine(|engine| engine.handle_graph_finding(index, finding));
    }
    for index in driver.with_engine(|engine| engine.filters_without_info_publisher()) {
        let topic = resolve_topic(&config.filters[index].info_topic, &node.namespace()?);
        if !published_types(node, &topic)?.is_empty() {
            driver.with_engine(|engine| engine.handle_filter_info_publisher(index));
        }
    }
    Ok(())
}

/// A publisher of the wrong type never matches our subscription, so only the graph shows it.
fn finding_for(
    source: &Source,
    node: &r2r::Node,
    topics: &[String],
) -> r2r::Result<Option<GraphFinding>> {
    let own_topic = resolve_topic(&source.topic, &node.namespace()?);
    let expected_type = format!("sensor_msgs/msg/{:?}", source.data_type);
    let mut wrong_types = published_types(node, &own_topic)?;
    wrong_types.retain(|topic_type| *topic_type != expected_type);
    if !wrong_types.is_empty() {
        return Ok(Some(GraphFinding::WrongTypes(wrong_types)));
    }
    let mut other_topics = Vec::new();
    for topic in topics {
        if *topic != own_topic && published_types(node, topic)?.contains(&expected_type) {
            other_topics.push(topic.clone());
        }
    }
    other_topics.sort();
    Ok((!other_topics.is_empty()).then_some(GraphFinding::OtherTopics(other_topics)))
}

/// The message types with which a topic is published.
fn published_types(node: &r2r::Node, topic: &str) -> r2r::Result<Vec<String>> {
    let publishers = node.get_publishers_info_by_topic(topic, false)?;
    let mut types: Vec<String> = publishers
        .into_iter()
        .map(|publisher| publisher.topic_type)
        .collect();
    types.sort();
    types.dedup();
    Ok(types)
}
