use super::*;
use crate::compare::compare;
use crate::compare::tests::{build_cold_fork, build_live_run, build_warm_fork};
use crate::config::Config;
use crate::judge::tests::Made;
use crate::timeline::{Mode, Settings};

fn request_for_runs(base: &Run, head: &Run, config: &str) -> Option<ForkRequest> {
    let layers = Layers(vec![toml::from_str::<Config>(config).unwrap()]);
    request_fork(&compare(base, head, &layers, None)[0], &layers)
}

fn request_for_forks(base: &[Made], head: &[Made], config: &str) -> Option<ForkRequest> {
    request_for_runs(&build_live_run(base), &build_live_run(head), config)
}

fn build_warm_forks(costs: &[f64]) -> Vec<Made> {
    costs.iter().copied().map(build_warm_fork).collect()
}

#[test]
fn a_side_that_is_not_warm_gets_an_adaptive_fork_and_then_both_sides_do() {
    let (cold, warm) = (build_cold_fork(10.0), build_warm_fork(10.0));
    let request = request_for_forks(std::slice::from_ref(&cold), std::slice::from_ref(&warm), "").unwrap();
    assert!(request.needs_adaptive_warmup && request.keys.map(|key| key.is_some()) == [true, false]);
    let request = request_for_forks(&[cold, warm.clone()], std::slice::from_ref(&warm), "").unwrap();
    assert!(request.needs_adaptive_warmup && request.keys.iter().all(Option::is_some));
    assert!(!request_for_forks(&[warm], &build_warm_forks(&[10.0]), "").unwrap().needs_adaptive_warmup);
}

#[test]
fn cold_forks_that_cannot_be_warmed_up_are_not_repeated() {
    let [mut single_shot, mut profiled, mut unforked] = [(); 3].map(|()| build_live_run(&[build_cold_fork(10.0)]));
    single_shot.benchmarks[0].id.mode = Mode::SingleShot;
    profiled.benchmarks[0].setup.profilers.push("async".to_owned());
    unforked.benchmarks[0].declared = Some(Settings::default());
    let always_cold = build_live_run(&vec![build_cold_fork(10.0); MAX_EXCESS_UNUSABLE_FORKS]);
    for run in [single_shot, profiled, unforked, always_cold] {
        assert!(request_for_runs(&run, &run, "").is_none());
    }
}

#[test]
fn max_forks_counts_replaced_forks_too() {
    let forks = [build_cold_fork(10.0), build_warm_fork(10.0), build_warm_fork(10.0)];
    assert!(request_for_forks(&forks, &forks, "max-forks = 3").is_none());
    assert!(request_for_forks(&forks, &forks, "max-forks = 4").is_some());
}

#[test]
fn forks_that_cannot_change_the_gate_are_not_requested() {
    let (base, faster) =
        (build_warm_forks(&[9.3, 9.6, 10.0, 10.0, 10.4, 10.7]), build_warm_forks(&[8.8, 9.1, 9.4, 9.4, 9.7, 10.0]));
    assert!(request_for_forks(&base, &faster, "").is_none());
    assert!(request_for_forks(&base, &faster, "fail-on = ['inconclusive']").is_some());
    assert!(request_for_forks(&faster, &base, "").is_some_and(|request| request.is_suspected));
    assert!(request_for_forks(&faster, &base, "known-unstable = ['']").is_none());
}

#[test]
fn suspected_slowdowns_come_first_and_a_batch_fits_the_startup_time_and_the_budget() {
    let requests =
        [(false, 30.0), (true, 90.0), (false, 10.0), (true, 50.0)].map(|(is_suspected, remaining_seconds)| {
            ForkRequest {
                keys: [None, None],
                needs_adaptive_warmup: false,
                is_suspected,
                round_seconds: 10.0,
                remaining_seconds,
            }
        });
    let select = |startup_seconds, budget_seconds| -> Vec<f64> {
        select_batch(requests.to_vec(), startup_seconds, budget_seconds).iter().map(|it| it.remaining_seconds).collect()
    };
    assert_eq!(select(10.0, None), [50.0, 90.0, 10.0, 30.0]);
    assert_eq!(select(1.0, None), [50.0, 90.0]);
    assert_eq!(select(10.0, Some(155.0)), [50.0, 90.0, 10.0]);
    assert_eq!(select(10.0, Some(1.0)), [50.0]);
}
