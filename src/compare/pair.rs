//! Takes one benchmark's two sides through the stages of a comparison.

use super::estimate::Estimate;
use super::instability::is_instability_shared;
use super::metrics::{self, MetricComparison};
use super::normalization::{Normalization, normalize_sides};
use super::outcome::{Decision, Outcome, Reason};
use super::sequential::{SequentialTest, TestResult};
use super::side::Side;
use super::touched::touched;
use super::warmup::bound_warmup_error;
use super::why::{self, Cause};
use crate::config::{Layers, Policy};
use crate::stats::forks::{PRIOR, SEQUENTIAL_PRIOR, prior};
use crate::timeline::{Difference, Identity, Key, Role};
use crate::tune::plan::Plan;

/// What all pairs of one comparison share.
pub(super) struct Context<'a> {
    pub layers: &'a Layers,
    pub plan: Option<&'a Plan>,
    pub test: SequentialTest,
    pub is_live: bool,
}

pub struct Pair<'a> {
    pub id: &'a Identity,
    pub base: Option<Side<'a>>,
    pub head: Option<Side<'a>>,
    pub policy: Policy,
    /// The most forks per side, in a live comparison; none in a stored one.
    pub max_forks: Option<usize>,
    pub decision: Decision,
    /// The test of the time per operation, where both sides have a score with the same meaning.
    pub time: Option<TestResult>,
    pub metrics: Vec<MetricComparison>,
    /// A gated metric that the base has and the head lacks.
    pub missing_metric: Option<String>,
    pub normalization: Option<Normalization>,
    /// What differs apart from the code under test.
    pub differences: Vec<Difference>,
    /// Whether the base shares what makes the head unstable or unwarmed.
    pub is_instability_shared: bool,
}

impl<'a> Pair<'a> {
    pub(super) fn new(mut base: Option<Side<'a>>, mut head: Option<Side<'a>>, context: &Context) -> Option<Self> {
        let id = &head.as_ref().or(base.as_ref())?.benchmark.id;
        let normalization = base.as_mut().zip(head.as_mut()).and_then(|(base, head)| normalize_sides(base, head));
        let both_sides = base.as_ref().zip(head.as_ref());
        let mut pair = Self {
            differences: both_sides.map_or(Vec::new(), |(base, head)| base.fingerprint.differences(&head.fingerprint)),
            is_instability_shared: both_sides
                .is_some_and(|(base, head)| is_instability_shared(base, head, context.is_live)),
            id,
            base,
            head,
            policy: context.layers.policy(id),
            max_forks: context.is_live.then(|| context.test.look_count()),
            decision: Decision::Continue,
            time: None,
            metrics: Vec::new(),
            missing_metric: None,
            normalization,
        };
        pair.decision = pair.decide(context);
        Some(pair)
    }

    fn decide(&mut self, context: &Context) -> Decision {
        let (base, head) = match (&self.base, &self.head, self.find_unusable_side()) {
            (_, None, _) => return Decision::Decided(Reason::OnlyInBase),
            (None, ..) => return Decision::Decided(Reason::OnlyInHead),
            (.., Some((_, side))) if side.has_failed() => return Decision::Decided(Reason::SideFailed),
            (.., Some(_)) => return Decision::Decided(Reason::MissingScore),
            _ if self.differences.iter().any(|it| it.part.changes_meaning()) => {
                return Decision::Decided(Reason::MeaningChanged);
            }
            (Some(base), Some(head), None) => (base, head),
        };
        let (threshold, warmup_error) = (self.policy.threshold, bound_warmup_error(base, head));
        let evaluate = |mut estimate: Estimate| {
            estimate.warmup_error = warmup_error;
            context.test.evaluate(estimate, threshold)
        };
        let planned_deviation =
            context.plan.and_then(|plan| plan.entry(head.benchmark)?.fork_variation).map(|it| it.fraction());
        let general_prior = if context.is_live { SEQUENTIAL_PRIOR } else { PRIOR };
        let prior = prior(general_prior, base.judgement.within.midpoint(head.judgement.within), planned_deviation);
        let mut estimate = Estimate::new([&base.samples, &head.samples], prior, threshold);
        estimate.normalization_error = self.normalization.map_or(0.0, |normalization| normalization.error);
        let time_decision = self.time.insert(evaluate(estimate)).decision;

        let gate_on = context.layers.gate_on();
        self.metrics = metrics::compare_metrics([&base.metrics, &head.metrics], gate_on, threshold, evaluate);
        let is_missing =
            |name: &&String| base.metrics.contains_key(*name) && self.metrics.iter().all(|it| it.name != **name);
        self.missing_metric = gate_on.iter().find(is_missing).cloned();
        let has_metric_regressed = self.metrics.iter().any(|it| it.is_gated && it.outcome() == Outcome::Regressed);
        if has_metric_regressed && time_decision.outcome() != Outcome::Regressed {
            Decision::Decided(Reason::GatedMetricRegressed)
        } else {
            time_decision
        }
    }

    pub fn outcome(&self) -> Outcome {
        self.decision.outcome()
    }

    /// That of the head, or else of the base.
    pub fn key(&self) -> Key {
        self.sides().next_back().map(|(_, side)| side.benchmark.key()).unwrap_or_default()
    }

    pub fn is_live(&self) -> bool {
        self.max_forks.is_some()
    }

    /// The base first.
    pub fn sides(&self) -> impl DoubleEndedIterator<Item = (Role, &Side<'a>)> {
        [(Role::Base, &self.base), (Role::Head, &self.head)]
            .into_iter()
            .filter_map(|(role, side)| Some((role, side.as_ref()?)))
    }

    /// The head, or else the base, if it has failed or has no score. A removed benchmark needs none.
    pub fn find_unusable_side(&self) -> Option<(Role, &Side<'a>)> {
        self.head.as_ref()?;
        self.sides().rfind(|(_, side)| side.has_failed() || side.explain_missing_score().is_some())
    }

    /// The tests that the gate depends on: that of the time, and those of gated metrics.
    pub fn list_gated_tests(&self) -> impl Iterator<Item = &TestResult> {
        self.time.iter().chain(self.metrics.iter().filter(|metric| metric.is_gated).map(|metric| &metric.result))
    }

    /// Whether a side of a live comparison has run `max_forks` forks, replaced ones included.
    pub fn has_reached_max_forks(&self) -> bool {
        self.sides().any(|(_, side)| self.max_forks.is_some_and(|max| side.benchmark.measured_forks().count() >= max))
    }

    /// The differences in the compiled code that account for the difference in time.
    pub fn find_causes(&self) -> Vec<Cause> {
        let (Some(base), Some(head)) = (&self.base, &self.head) else { return Vec::new() };
        why::explain((base.benchmark, &base.usable()), (head.benchmark, &head.usable()))
    }

    /// In a live comparison, a method that both sides run and whose bytecode differs in size.
    pub fn find_touched_method(&self) -> Option<&'a str> {
        let (base, head) = self.base.as_ref().zip(self.head.as_ref()).filter(|_| self.is_live())?;
        touched(&base.benchmark.forks, &head.benchmark.forks)
    }
}
