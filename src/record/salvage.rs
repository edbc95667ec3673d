//! Where JMH's internals are not recognized, its console output still says what ran and what it scored.

use crate::timeline::event::{Declared, Event, Exit, Launch};
use crate::timeline::{Benchmark, Ending, Phase, Setup};

/// The events of a benchmark whose forks are known by their scores alone, because of `problem`.
pub fn events(benchmark: Benchmark, problem: &str) -> Vec<Event> {
    let Benchmark { id, unit, setup, declared, forks, .. } = benchmark;
    let setup = Setup { time_unit: unit.time().to_owned(), ..setup };
    let declared = Declared { id: id.clone(), settings: declared.unwrap_or_default(), setup, ..Declared::default() };
    let forks = forks.into_iter().flat_map(|fork| {
        let scores = fork.indices(Phase::Measurement).map(|index| Some(fork.scores[index])).collect();
        let failure = if let Ending::Failed(failure) = fork.ending { Some(failure) } else { None };
        [
            Event::Launch(Launch { id: id.clone(), warmup: fork.is_warmup, probe: false, t: 0 }),
            Event::Exit(Exit { id: id.clone(), failure, scores, problem: Some(problem.to_owned()), t: 0 }),
        ]
    });
    let done = Event::Done { id: id.clone(), tuning: None };
    [Event::Declared(Box::new(declared))].into_iter().chain(forks).chain([done]).collect()
}
