//! Chooses what to publish when paths are made faster than they can be sent.

use crate::grid::Pose;

/// Of the paths that wait to be published, with the oldest first, only the newest still holds. A
/// stop among the older ones goes out too, because it is quick to send and a long path is not.
pub fn paths_worth_publishing(waiting: impl IntoIterator<Item = Vec<Pose>>) -> Vec<Vec<Pose>> {
    let mut paths: Vec<Vec<Pose>> = waiting.into_iter().collect();
    let Some(newest) = paths.pop() else {
        return Vec::new();
    };
    if !newest.is_empty() && paths.iter().any(Vec::is_empty) {
        vec![Vec::new(), newest]
    } else {
        vec![newest]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stop_never_waits_behind_an_outdated_path() {
        let published = |lengths: &[usize]| -> Vec<usize> {
            let paths = lengths.iter().map(|&length| vec![Pose::default(); length]);
            paths_worth_publishing(paths).iter().map(Vec::len).collect()
        };
        assert_eq!(published(&[5, 6, 7, 0]), [0]);
        assert_eq!(published(&[5, 0, 6, 0, 7]), [0, 7]);
        assert_eq!(published(&[5, 6]), [6]);
    }
}
