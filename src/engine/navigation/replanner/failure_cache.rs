//! Remembers why the last search for a goal failed, so that slow work is not repeated.
//!
//! A goal that fails is tried again several times a second. Two things are slow then: a search that
//! has to visit everything it can reach, and the search for the blocker, which is the obstacle
//! that prevents a path.

use std::time::Duration;

use super::ReplanContext;
use crate::engine::snapshot::Revision;
use crate::engine::time::Moment;
use crate::planner::{Explanation, FailedSearch, Failure, Plan, PlanError, Problem, Workspace};

/// How long the blocker of a blocked start or goal is reused before it is looked for again.
const EXPLANATION_LIFETIME: Duration = Duration::from_secs(2);
/// The cooldown grows with each failure in a row, up to this multiple of the planner's own.
const MAX_COOLDOWN_FACTOR: u32 = 4;
/// It does not grow beyond this, so that the robot soon takes a way that has opened.
const MAX_GROWN_COOLDOWN: Duration = Duration::from_secs(3);

#[derive(Default)]
pub(super) struct FailureCache {
    /// The last search, if it found that no path exists, or ran out of time.
    no_path: Option<NoPath>,
    last_explained: Option<ExplainedFailure>,
    /// Set whenever a result comes from this cache, and not from a search. The owner resets it.
    pub was_used: bool,
}

struct NoPath {
    search: FailedSearch,
    explanation: Explanation,
    costs_revision: Revision,
    at: Moment,
    /// For this long after `at`, the search for the active goal is not repeated. Actions ignore
    /// the cooldown, and so does a goal that has been moved or turned.
    cooldown: Duration,
    /// How many searches in a row have found no path, including this one.
    failure_count: u32,
}

struct ExplainedFailure {
    /// The error as it reads without a blocker. It tells whether a later failure is the same.
    error_without_blocker: PlanError,
    explanation: Explanation,
    at: Moment,
}

impl FailureCache {
    /// Searches for a path, unless the last search found none, and either it would fail again or
    /// its cooldown is still running.
    pub fn search(
        &mut self,
        workspace: &mut Workspace,
        problem: &Problem,
        context: &ReplanContext,
    ) -> Result<Plan, Explanation> {
        if let Some(no_path) = &mut self.no_path
            && no_path.still_holds(problem, context)
        {
            self.was_used = true;
            return Err(no_path.explanation.clone());
        }
        let earlier_failures = self
            .no_path
            .take()
            .map_or(0, |no_path| no_path.failure_count);
        let explanation = match workspace.plan(problem) {
            Ok(plan) => return Ok(plan),
            Err(failure) => self.explain(&failure, problem, context),
        };
        // A failure while the robot is driving is not cached, because the next search still has to
        // find its blocker.
        let is_slow_to_repeat = matches!(
            explanation.error,
            PlanError::NoValidPath(_) | PlanError::Timeout(_)
        );
        if is_slow_to_repeat && !context.is_driving {
            let failure_count = earlier_failures.saturating_add(1);
            let cooldown = problem
                .backend()
                .cooldown_after_failure(workspace.expansions());
            self.no_path = Some(NoPath {
                search: FailedSearch::new(problem),
                explanation: explanation.clone(),
                costs_revision: context.snapshot.costs_revision,
                at: context.now.moment(),
                cooldown: grown_cooldown(cooldown, failure_count),
                failure_count,
            });
        }
        Err(explanation)
    }

    /// Puts a failure into words. It looks for the blocker unless the robot is driving, or the
    /// same blocked start or goal was explained a moment ago.
    pub fn explain(
        &mut self,
        failure: &Failure,
        problem: &Problem,
        context: &ReplanContext,
    ) -> Explanation {
        let plain = failure.explain_quickly(problem);
        if context.is_driving {
            return plain;
        }
        // The explanation of a `NoValidPath` is never reused, because its blocker may have changed
        // although the error reads the same.
        if let Some(last) = &self.last_explained
            && last.error_without_blocker == plain.error
            && !matches!(plain.error, PlanError::NoValidPath(_))
            && context.now.since(last.at) < EXPLANATION_LIFETIME
        {
            self.was_used = true;
            return last.explanation.clone();
        }
        let explanation = failure.explain(problem);
        self.last_explained = Some(ExplainedFailure {
            error_without_blocker: plain.error,
            explanation: explanation.clone(),
            at: context.now.moment(),
        });
        explanation
    }
}

fn grown_cooldown(cooldown: Duration, failure_count: u32) -> Duration {
    let grown = cooldown * failure_count.min(MAX_COOLDOWN_FACTOR);
    grown.min(MAX_GROWN_COOLDOWN).max(cooldown)
}

impl NoPath {
    /// Whether a new search would fail too, or has to wait for the cooldown.
    fn still_holds(&mut self, problem: &Problem, context: &ReplanContext) -> bool {
        let is_in_cooldown = context.may_wait() && context.now.since(self.at) < self.cooldown;
        if is_in_cooldown && self.search.has_goal_of(problem) {
            return true;
        }
        // A search that ran out of time may succeed with the same inputs.
        if matches!(self.explanation.error, PlanError::Timeout(_)) {
            return false;
        }
        let costs_have_changed = context.snapshot.costs_revision != self.costs_revision;
        let settings = context.snapshot.params.navigation();
        let backend = problem.backend();
        backend.would_fail_again(problem, &mut self.search, costs_have_changed, settings)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_cooldown_grows_with_repeated_failures_but_not_beyond_a_few_seconds() {
        let millis =
            |base: u64, count| grown_cooldown(Duration::from_millis(base), count).as_millis();
        assert_eq!(
            [1, 2, 100].map(|count| millis(500, count)),
            [500, 1000, 2000]
        );
        assert_eq!(
            [0, 1000, 5000].map(|base| millis(base, 100)),
            [0, 3000, 5000]
        );
    }
}
