//! Whether a change has touched the code that a benchmark runs. A fork's record has the size of every Java method
//! that was sampled, compiled or inlined, so a change shows where it alters one of those sizes.

use std::collections::BTreeSet;

use super::profile::is_foreign;
use crate::timeline::Fork;

/// So many forks of each side decide, and always the first, so that later rounds agree.
const FORKS: usize = 2;

/// Names, each with its bytes of bytecode.
type Methods<'a> = BTreeSet<(&'a str, u32)>;

/// The name of a method that has one size in the base and another in the head.
pub fn touched<'a>(base: &'a [Fork], head: &'a [Fork]) -> Option<&'a str> {
    let [base, head] = [base, head]
        .map(|forks| forks.iter().filter(|fork| fork.counts()).take(FORKS).map(methods).collect::<Vec<_>>());
    resized(&base, &head)
}

fn methods(fork: &Fork) -> Methods<'_> {
    let compiled = fork.jit.iter().map(|event| (event.code.name.as_str(), event.code.size));
    let called = fork.inlining.values().flatten().map(|call| (call.name.as_str(), call.size));
    let samples = fork.windows.iter().filter_map(|window| window.cpu_samples.as_ref());
    let sites = samples.flat_map(|it| it.shares.iter().map(|it| &it.site).chain(it.callers.iter().map(|it| &it.site)));
    let sampled = sites.map(|site| (site.name.as_str(), site.size));
    compiled.chain(called).chain(sampled).filter(|&(name, size)| size > 0 && !is_foreign(name)).collect()
}

/// Overloads share a name, and which of them are compiled varies. So each side must have a size of its own, in every fork.
fn resized<'a>(base: &[Methods<'a>], head: &[Methods<'a>]) -> Option<&'a str> {
    let own = |side: &[Methods<'a>], other: &[Methods<'a>]| -> BTreeSet<&'a str> {
        let is_own = |it: &&(&str, u32)| {
            side.iter().all(|fork| fork.contains(it)) && !other.iter().any(|fork| fork.contains(it))
        };
        side.iter().take(1).flatten().filter(is_own).map(|&(name, _)| name).collect()
    };
    own(base, head).intersection(&own(head, base)).next().copied()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn resized_overloads(base: [&[u32]; 2], head: [&[u32]; 2]) -> bool {
        let [base, head] =
            [base, head].map(|forks| forks.map(|sizes| sizes.iter().map(|&size| ("add", size)).collect::<Methods>()));
        resized(&base, &head).is_some()
    }

    #[test]
    fn another_size_counts_but_not_an_overload_that_only_some_forks_compiled() {
        assert!(resized_overloads([&[10], &[10]], [&[11], &[11]]));
        assert!(resized_overloads([&[10, 20], &[10, 20]], [&[10, 21], &[21]]));
        assert!(!resized_overloads([&[10], &[10]], [&[10, 20], &[10, 20]]));
        assert!(!resized_overloads([&[10], &[10]], [&[20], &[10, 20]]));
        assert!(!resized_overloads([&[10], &[]], [&[20], &[20]]));
    }
}
