//! What a HotSpot JVM's flags say of the tiers that a method can reach, and the flags that bring a tier-up forward.

use regex::RegexSet;
use serde::Deserialize;

use crate::timeline::Barrier;
use crate::timeline::event::Attempted;

/// HotSpot's `HugeMethodLimit`, in bytes of bytecode. A product build cannot change it.
const HUGE_METHOD: u32 = 8000;
/// HotSpot's `ProfileMaturityPercentage`: the part of the top tier's thresholds from which a profile is believed.
const MATURITY: f64 = 20.0;

#[derive(Debug, Deserialize)]
#[serde(rename_all = "PascalCase")]
pub struct Flags {
    use_compiler: bool,
    tiered_compilation: bool,
    dont_compile_huge_methods: bool,
    tiered_stop_at_level: u8,
    tier3_back_edge_threshold: f32,
    tier4_invocation_threshold: f32,
    tier4_min_invocation_threshold: f32,
    tier4_compile_threshold: f32,
    tier4_back_edge_threshold: f32,
    compile_command: String,
    /// JMH writes one for `@CompilerControl`.
    compile_command_file: String,
}

impl Flags {
    /// The methods that the user has excluded from compilation, to be matched with `package.Class.method`.
    pub fn exclusions(&self) -> RegexSet {
        let file = std::fs::read_to_string(&self.compile_command_file).unwrap_or_default();
        exclusions(&format!("{}\n{file}", self.compile_command))
    }

    /// What keeps a method in the tier that it is in.
    pub fn barrier(&self, tier: u8, size: u32, is_excluded: bool) -> Option<Barrier> {
        let is_capped = self.tiered_compilation && self.tiered_stop_at_level < 4 && tier >= self.tiered_stop_at_level;
        if !self.use_compiler || is_capped || (is_excluded && tier == 0) {
            Some(Barrier::OnPurpose)
        } else {
            (tier == 0 && size > HUGE_METHOD && self.dont_compile_huge_methods).then_some(Barrier::TooLarge)
        }
    }

    /// How near its calls and loop turns have brought a method to the top tier, by HotSpot's three conditions.
    /// Where there is no top tier to reach, it is 0.
    pub fn progress(&self, [before, since]: [[u32; 2]; 2]) -> f32 {
        if self.tiered_compilation && self.tiered_stop_at_level < 4 {
            return 0.0;
        }
        let part = |count: f32, needed: f32| count / needed.max(1.0);
        let [calls, turns] = [0, 1].map(|at| before[at] as f32 + since[at] as f32);
        // A loop in a method that is rarely called must first earn a profile.
        let for_profile = if since == [0, 0] { self.tier3_back_edge_threshold } else { before[1] as f32 };
        let by_both =
            part(calls, self.tier4_min_invocation_threshold).min(part(calls + turns, self.tier4_compile_threshold));
        part(calls, self.tier4_invocation_threshold)
            .max(by_both)
            .max(part(turns, for_profile + self.tier4_back_edge_threshold))
    }
}

/// A command is `exclude,a/B.c`, `exclude a.B::c` or `exclude,a/B,c`, with `*` at either end of a name.
fn exclusions(commands: &str) -> RegexSet {
    let patterns = commands.lines().filter_map(|line| {
        let (command, method) = line.trim().split_once([',', ' '])?;
        let method = method.split('(').next()?.trim().replace("::", ".").replace(['/', ',', ' '], ".");
        command.eq_ignore_ascii_case("exclude").then(|| format!("^{}$", regex::escape(&method).replace(r"\*", ".*")))
    });
    RegexSet::new(patterns).unwrap_or_default()
}

/// The flags that scale the thresholds of some Java methods. This form is the one that JDK 11 to 25 all take.
pub fn scaling(attempted: &[Attempted]) -> Vec<String> {
    // What follows a letter beyond ASCII, which a command line may not carry, or a generated class's number, is left open.
    let open_ended = |name: &str| {
        let end = name.find(|c: char| !c.is_ascii_alphanumeric() && !"_.$".contains(c));
        end.map_or(name.to_owned(), |end| format!("{}*", &name[..end]))
    };
    let flags = attempted.iter().filter_map(|it| {
        let ((class, method), scale) = (it.name.rsplit_once('.')?, it.scale?);
        let method = if method.starts_with('<') { method.to_owned() } else { open_ended(method) };
        Some(format!(
            "-XX:CompileCommand=option,{}::{method},double,CompileThresholdScaling,{scale:.3}",
            open_ended(class)
        ))
    });
    // A method that C1 has inlined into a caller is on no stack, and C2 ignores its profile until that is mature.
    let least = attempted.iter().filter_map(|it| it.scale).reduce(f64::min);
    flags
        .chain(least.map(|least| format!("-XX:ProfileMaturityPercentage={}", (MATURITY * least).floor().max(1.0))))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn exclusions_are_read_in_each_form_that_hotspot_takes() {
        let found =
            exclusions("quiet\ninline,a/B.kept\nexclude,a/B.one\nexclude a.C::*\nExclude,*D,two\nexclude,a/E.f()V");
        for (name, is_excluded) in [
            ("a.B.one", true),
            ("a.B.kept", false),
            ("a.B.ones", false),
            ("a.C.x", true),
            ("z.D.two", true),
            ("a.E.f", true),
        ] {
            assert_eq!(found.is_match(name), is_excluded, "{name}");
        }
    }

    #[test]
    fn a_name_that_differs_between_forks_or_is_not_ascii_is_left_open() {
        let flag = |name: &str| {
            scaling(&[Attempted { name: name.to_owned(), scale: Some(0.25), target: 0, due: 9.0 }])[0].clone()
        };
        assert_eq!(flag("a.B.c"), "-XX:CompileCommand=option,a.B::c,double,CompileThresholdScaling,0.250");
        assert!(flag("a.B$$Lambda*.call").contains(",a.B$$Lambda*::call,"));
        assert!(flag("a.Größe.zählen").contains(",a.Gr*::z*,"));
        assert!(flag("a.B.<init>").contains(",a.B::<init>,"));
    }
}
