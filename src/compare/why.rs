//! The few differences between two sets of forks that account for the difference in their scores.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::Serialize;

use super::profile::{Forks, Method, Profile};
use crate::timeline::{Barrier, Call, Tier, brief};
use crate::words::{count, fine_duration};

const MOST_CAUSES: usize = 3;
/// A method is named where it gained this share of the difference.
const NOTABLE: f64 = 0.2;
/// Allocation counts as changed from this factor, and this many bytes an operation.
const MORE_ALLOCATION: (f64, f64) = (2.0, 8.0);
/// Fewer bytes than this in all say nothing, since threads take the heap in blocks of megabytes and JMH allocates too.
const FEWEST_BYTES: f64 = 32e6;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    /// It runs in another tier, or by OSR on one side only.
    Tier,
    Inlining,
    /// A call has too many targets to be inlined.
    Megamorphic,
    /// Its bytecode differs, or that of something inlined into it.
    Code,
    Allocation,
    /// The time went to native code, to the VM, or to waiting.
    Outside,
    /// Nothing in its compilation differs, which points at its data, at memory layout or at the machine.
    Same,
}

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Cause {
    pub kind: Kind,
    /// The method or guest function that differs; empty where it is none.
    pub name: String,
    /// What it takes more on the slower side, per operation.
    pub seconds: f64,
    pub message: String,
}

/// The slower of two sides against the faster, with the words for each.
struct Contrast<'a> {
    slow: &'a Profile,
    fast: &'a Profile,
    names: [&'static str; 2],
}

/// For a comparison. It is empty without samples.
pub fn explain<'a>(base: Forks<'a>, head: Forks<'a>) -> Vec<Cause> {
    causes([base, head], ["the base", "the head"])
}

/// For the forks of one run that disagree.
pub fn explain_forks(forks: Forks) -> Vec<Cause> {
    let (benchmark, forks) = forks;
    let mut scored: Vec<_> = forks.iter().filter_map(|&it| Some((benchmark.unit.cost(it.1.score?), it))).collect();
    scored.sort_by(|a, b| a.0.total_cmp(&b.0));
    let [(_, fastest), .., (_, slowest)] = scored[..] else { return Vec::new() };
    causes([(benchmark, &[fastest]), (benchmark, &[slowest])], ["the fastest fork", "the slowest fork"])
}

fn causes([one, other]: [Forks; 2], names: [&'static str; 2]) -> Vec<Cause> {
    Profile::of(one).zip(Profile::of(other)).map(|(one, other)| between([&one, &other], names)).unwrap_or_default()
}

/// With the words for each side.
pub fn between([one, other]: [&Profile; 2], [first, second]: [&'static str; 2]) -> Vec<Cause> {
    let contrast = match other.cost > one.cost {
        true => Contrast { slow: other, fast: one, names: [second, first] },
        false => Contrast { slow: one, fast: other, names: [first, second] },
    };
    let difference = contrast.slow.cost - contrast.fast.cost;
    let mut methods: Vec<_> = contrast.slow.methods.iter().collect();
    let gain = |(name, method): &(&String, &Method)| method.seconds - contrast.fast.seconds(name);
    methods.sort_by(|a, b| gain(b).total_cmp(&gain(a)));
    let mut causes: Vec<Cause> = methods.into_iter().map(|(name, it)| contrast.of_method(name, it)).collect();
    causes.extend(contrast.waiting());
    causes.sort_by(|a, b| b.seconds.total_cmp(&a.seconds));
    // A slowdown that is spread over all the code still gets its largest part named.
    let notable = causes.iter().filter(|cause| cause.seconds >= NOTABLE * difference).count();
    causes.truncate(notable.max(1));
    let whole = [contrast.megamorphic(), contrast.allocation()].into_iter().flatten();
    causes.splice(..0, whole.filter(|cause| cause.kind == Kind::Allocation || cause.seconds >= NOTABLE * difference));
    // What differs says more than what does not, but a difference in compiled code explains no time outside it.
    let inside: f64 = causes.iter().filter(|cause| cause.kind != Kind::Outside).map(|cause| cause.seconds).sum();
    causes.sort_by_key(|cause| match cause.kind {
        Kind::Outside if cause.seconds > inside => 1,
        Kind::Tier | Kind::Megamorphic => 0,
        Kind::Inlining => 2,
        Kind::Allocation => 3,
        Kind::Code => 4,
        Kind::Outside | Kind::Same => 5,
    });
    causes.truncate(MOST_CAUSES);
    causes
}

impl Contrast<'_> {
    fn of_method(&self, name: &str, slow: &Method) -> Cause {
        // What it gained beyond the whole difference, it took over from the code that it was inlined into.
        let seconds = (slow.seconds - self.fast.seconds(name)).min(self.slow.cost - self.fast.cost);
        let (kind, culprit, detail) = (self.outside(slow))
            .or_else(|| self.tier(name, slow))
            .or_else(|| self.inlining(name))
            .or_else(|| self.code(name, slow))
            .unwrap_or_else(|| self.same(name, slow));
        let subject = if slow.site.name.is_empty() { format!("Code in {name}") } else { brief(name).to_owned() };
        let message = format!("{subject} takes {} more in {}{detail}.", fine_duration(seconds), self.names[0]);
        Cause { kind, name: culprit.unwrap_or_else(|| slow.site.name.clone()), seconds, message }
    }

    fn outside(&self, slow: &Method) -> Option<Detail> {
        let detail = if slow.site.name.is_empty() { "" } else { ", as native code" };
        matches!(slow.site.tier, Tier::Native | Tier::Vm).then(|| (Kind::Outside, None, detail.to_owned()))
    }

    fn tier(&self, name: &str, slow: &Method) -> Option<Detail> {
        let fast = self.fast.methods.get(name).map(|method| &method.site);
        if let Some((function, failure)) = self.costliest_failure().filter(|_| slow.site.tier == Tier::GuestInterpreter)
        {
            return Some((
                Kind::Tier,
                Some(function.clone()),
                format!(", after the {}", failure.trim_end_matches('.')),
            ));
        }
        let detail = match (&slow.site, fast) {
            (site, _) if site.barrier == Some(Barrier::TooLarge) => {
                "it has over 8,000 bytes, which HotSpot does not compile".to_owned()
            }
            (site, Some(fast)) if site.tier != fast.tier => {
                format!("it runs in {}, and not in {}", site.tier.label(), fast.tier.label())
            }
            (site, Some(fast)) if site.osr != fast.osr => {
                format!("it is {} there", if site.osr { "an OSR compilation only" } else { "no OSR compilation" })
            }
            (site, None) if site.tier == Tier::GuestInterpreter => "guest code is not compiled there".to_owned(),
            (site, None) if !matches!(site.tier, Tier::Optimized | Tier::GuestLast) => {
                format!("it runs in {}", site.tier.label())
            }
            _ => return None,
        };
        Some((Kind::Tier, None, format!(": {detail}")))
    }

    /// A sample in the guest's interpreter names no function, but the faster side shows where the time belongs.
    /// The entry from Java has time only for the functions that it inlines, of which the hottest failed first.
    fn costliest_failure(&self) -> Option<&(String, String)> {
        let is_entry = |(name, _): &&(String, String)| name.starts_with("org.graalvm.polyglot.");
        let lost = |(name, _): &&(String, String)| self.slow.seconds(name) - self.fast.seconds(name);
        self.slow.failures.iter().min_by(|a, b| is_entry(a).cmp(&is_entry(b)).then(lost(a).total_cmp(&lost(b))))
    }

    /// The method runs by itself, where the faster side has it inlined.
    fn inlining(&self, name: &str) -> Option<Detail> {
        let (caller, inlined) = self.fast.inlined(name).filter(|_| self.slow.inlined(name).is_none())?;
        let why = self.slow.calls_of(name).next().map(|(_, call)| refusal(call, inlined)).unwrap_or_default();
        Some((
            Kind::Inlining,
            None,
            format!(": it is not inlined there{why}, but is in {}, into {}", self.names[1], brief(caller)),
        ))
    }

    /// What differs in a method that both sides compiled alike.
    fn code(&self, name: &str, slow: &Method) -> Option<Detail> {
        let Some(fast) = self.fast.methods.get(name) else {
            return Some((Kind::Code, None, format!(": it takes no time in {}", self.names[1])));
        };
        let twin = |call: &Call| {
            fast.calls
                .iter()
                .filter(|other| other.name == call.name)
                .min_by_key(|other| (other.size != call.size, other.refusal != call.refusal))
        };
        let inlined = || slow.calls.iter().filter(|call| call.refusal.is_none());
        let sized = |size: u32, other: u32| format!("{size} bytes of bytecode, and {other} in {}", self.names[1]);
        let resized = inlined().find_map(|call| Some((call, twin(call).filter(|twin| twin.size != call.size)?)));
        let flipped = slow
            .calls
            .iter()
            .find_map(|call| Some((call, twin(call).filter(|twin| twin.refusal.is_some() != call.refusal.is_some())?)));
        let added =
            inlined().filter(|call| twin(call).is_none() && !fast.calls.is_empty()).max_by_key(|call| call.size);
        let (kind, call, detail) = if let Some((call, twin)) = resized {
            (Kind::Code, call, format!("which is inlined into it, has {}", sized(call.size, twin.size)))
        } else if slow.size != fast.size && slow.size.min(fast.size) > 0 {
            return Some((Kind::Code, None, format!(": it has {}", sized(slow.size, fast.size))));
        } else if let Some((call, twin)) = flipped {
            let (side, refused, inlined) = if call.refusal.is_some() { (0, call, twin) } else { (1, twin, call) };
            (
                Kind::Inlining,
                call,
                format!("which it calls, is not inlined in {}{}", self.names[side], refusal(refused, inlined)),
            )
        } else {
            (Kind::Code, added?, "which is inlined into it, is there only".to_owned())
        };
        Some((kind, Some(call.name.clone()), format!(": {}, {detail}", brief(&call.name))))
    }

    fn same(&self, name: &str, slow: &Method) -> Detail {
        let losses = self.fast.methods.get(name).map_or(0, |fast| fast.losses);
        let alike = if slow.calls.is_empty() { "in the same tier" } else { "with the same tier and inlining" };
        let detail = match slow.losses > losses + 1 {
            true => format!(", {alike}, after {} against {losses}", count(slow.losses, "deoptimization")),
            false => format!(", {alike}, which points at its data, at memory layout or at the machine"),
        };
        (Kind::Same, None, detail)
    }

    /// Several methods of one name run by themselves, with no refusal logged, where the faster side inlines one.
    fn megamorphic(&self) -> Option<Cause> {
        let own_name = |name: &'_ str| name.rsplit('.').next().unwrap_or_default().to_owned();
        let is_dispatched = |name: &&str| self.slow.calls_of(name).next().is_none() && self.fast.seconds(name) == 0.0;
        let dispatched: Vec<&str> = self.slow.methods.keys().map(String::as_str).filter(is_dispatched).collect();
        let was_inlined = dispatched.iter().filter(|name| self.fast.inlined(name).is_some());
        let found = was_inlined.map(|name| own_name(name)).collect::<BTreeSet<_>>().into_iter().filter_map(|method| {
            let targets: Vec<_> = dispatched.iter().filter(|name| own_name(name) == method).collect();
            let (caller, _) = targets.iter().find_map(|name| self.fast.inlined(name))?;
            // The JVM's dispatch stubs take their part of it.
            let stubs = (self.slow.seconds(Tier::Vm.label()) - self.fast.seconds(Tier::Vm.label())).max(0.0);
            let seconds = targets.iter().map(|name| self.slow.seconds(name)).sum::<f64>() + stubs;
            let message = format!(
                "The call of {method} in {} is megamorphic in {}: it goes to {}, which take {} and are not inlined.",
                brief(caller),
                self.names[0],
                count(targets.len(), "method"),
                fine_duration(seconds)
            );
            (targets.len() > 1).then(|| Cause {
                kind: Kind::Megamorphic,
                name: targets[0].to_string(),
                seconds,
                message,
            })
        });
        found.max_by(|a, b| a.seconds.total_cmp(&b.seconds))
    }

    fn allocation(&self) -> Option<Cause> {
        let sides = [self.slow.allocated.filter(|it| it.bytes >= FEWEST_BYTES)?, self.fast.allocated?];
        let [slow, fast] = sides.map(|it| it.bytes / it.operations.max(1.0));
        let seconds = self.slow.collector - self.fast.collector;
        let hint = if fast < MORE_ALLOCATION.1 { ", as when escape analysis is lost" } else { "" };
        let message = format!(
            "An operation allocates about {slow:.0} bytes in {} and {fast:.0} in {}{hint}; pauses take {} more.",
            self.names[0],
            self.names[1],
            fine_duration(seconds.max(0.0))
        );
        (slow > MORE_ALLOCATION.0 * fast + MORE_ALLOCATION.1).then(|| Cause {
            kind: Kind::Allocation,
            name: String::new(),
            seconds,
            message,
        })
    }

    fn waiting(&self) -> [Cause; 2] {
        let parts = [
            ("The collector's pauses take", self.slow.collector - self.fast.collector),
            ("Waiting takes", self.slow.waiting - self.fast.waiting),
        ];
        parts.map(|(subject, seconds)| {
            let message = format!("{subject} {} more in {}.", fine_duration(seconds), self.names[0]);
            Cause { kind: Kind::Outside, name: String::new(), seconds, message }
        })
    }
}

/// The kind of a difference, the method that has it where that is another, and the end of a sentence.
type Detail = (Kind, Option<String>, String);

fn refusal(refused: &Call, inlined: &Call) -> String {
    let grown = if refused.size == inlined.size {
        String::new()
    } else {
        format!(", at {} bytes against {}", refused.size, inlined.size)
    };
    refused.refusal.as_ref().map(|why| format!(" ({why}{grown})")).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::compare::profile::Allocated;
    use crate::timeline::Site;

    /// Each method has its name, its tier and its seconds. The rest of `cost` is the collector's.
    fn profile(cost: f64, bytes: f64, methods: &[(&str, Tier, f64)]) -> Profile {
        let mut profile = Profile { cost, collector: cost, ..Profile::default() };
        profile.allocated = Some(Allocated { bytes: bytes * 1e6, operations: 1e6 });
        for &(name, tier, seconds) in methods {
            let method = profile.methods.entry(name.to_owned()).or_default();
            (method.seconds, method.site) = (seconds, Site { name: name.to_owned(), tier, ..Site::default() });
            profile.collector -= seconds;
        }
        profile
    }

    fn first(fast: &Profile, slow: &Profile) -> (Kind, String) {
        let cause = between([fast, slow], ["the base", "the head"]).remove(0);
        (cause.kind, cause.name)
    }

    #[test]
    fn allocation_explains_time_in_compiled_code_and_in_pauses_but_not_in_a_native_library() {
        let fast = profile(1.0, 0.0, &[("work", Tier::Optimized, 1.0)]);
        let slow = |methods| profile(10.0, 100.0, methods);
        assert_eq!(first(&fast, &slow(&[("work", Tier::Optimized, 9.9)])).0, Kind::Allocation);
        assert_eq!(first(&fast, &slow(&[("work", Tier::Optimized, 1.0)])).0, Kind::Allocation);
        let native = slow(&[("work", Tier::Optimized, 1.9), ("libc", Tier::Native, 8.0)]);
        assert_eq!(first(&fast, &native), (Kind::Outside, "libc".to_owned()));
    }

    #[test]
    fn of_the_functions_that_failed_to_compile_the_one_that_had_the_time_is_named() {
        let fast = profile(1.0, 0.0, &[("hot", Tier::GuestLast, 0.9), ("helper", Tier::GuestLast, 0.1)]);
        for names in [["hot", "helper", "cold"], ["cold", "hot", "helper"], ["helper", "cold", "hot"]] {
            let failures = names.map(|name| (name.to_owned(), String::new())).to_vec();
            let slow = Profile { failures, ..profile(50.0, 0.0, &[("interpreter", Tier::GuestInterpreter, 50.0)]) };
            assert_eq!(first(&fast, &slow), (Kind::Tier, "hot".to_owned()));
        }
    }

    #[test]
    fn the_entry_from_java_is_not_named_for_the_function_that_it_inlined() {
        let entry = "org.graalvm.polyglot.Value<InteropBoundFunction>.execute";
        let fast = profile(1.0, 0.0, &[(entry, Tier::GuestLast, 1.0)]);
        let named = |names: &[&str]| {
            let failures = names.iter().map(|&name| (name.to_owned(), String::new())).collect();
            let slow = Profile { failures, ..profile(50.0, 0.0, &[("interpreter", Tier::GuestInterpreter, 50.0)]) };
            first(&fast, &slow).1
        };
        assert_eq!(named(&["sieve", entry, "Uint8Array"]), "sieve");
        assert_eq!(named(&[entry]), entry);
    }
}
