//! Keeps passwords and tokens out of everything that warmgate writes. Text is masked where it enters the record.

mod patterns;

use std::borrow::Cow;
use std::collections::{BTreeSet, HashMap};
use std::ffi::OsString;
use std::ops::Range;

use crate::timeline::{Ending, Identity, Run};
use patterns::{find, hides, is_secret};

const MASK: &str = "***";
const JVM_OPTION_VARIABLES: [&str; 3] = ["JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS"];
/// A shorter value is hidden only beside its name, since it turns up in other text by chance.
const SHORTEST_SOUGHT: usize = 4;

/// The secrets that have been seen so far, which are then hidden wherever they appear.
#[derive(Debug, Default)]
pub struct Secrets {
    values: BTreeSet<String>,
    /// For a benchmark, a parameter and a masked value, the values that it stands for, in the order of their coming.
    namesakes: HashMap<[String; 3], Vec<String>>,
}

impl Secrets {
    /// Knows the secrets in the variables from which a JVM takes options. JMH's list of a fork's arguments lacks them
    /// where `-jvmArgs` is given, although the fork inherits them.
    pub fn from_environment() -> Self {
        let mut secrets = Self::default();
        for options in JVM_OPTION_VARIABLES.iter().filter_map(std::env::var_os) {
            secrets.word(&options.to_string_lossy());
        }
        secrets
    }

    /// Masks a line of text.
    pub fn text<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let known = self.values.iter().flat_map(|value| text.match_indices(value.as_str()));
        let known = known.map(|(start, value)| start..start + value.len());
        let mut hidden: Vec<Range<usize>> = known.chain(find(text).into_iter().map(|found| found.at)).collect();
        if hidden.is_empty() {
            return Cow::Borrowed(text);
        }
        hidden.sort_by_key(|range| range.start);
        let (mut masked, mut done) = (String::new(), 0);
        for range in hidden {
            if range.start > done || masked.is_empty() {
                masked += &text[done..range.start];
                masked += MASK;
            }
            done = done.max(range.end);
        }
        Cow::Owned(masked + &text[done..])
    }

    /// Masks a command, or a JVM's arguments.
    pub fn words(&mut self, words: &[String]) -> Vec<String> {
        let option_before = |index: usize| index.checked_sub(1).map(|index| &words[index]).filter(|it| is_option(it));
        let masked: Vec<String> = (words.iter().enumerate())
            .map(|(index, word)| match option_before(index) {
                Some(option) if hides(option) => self.hide(word, is_secret(option)),
                _ => self.word(word),
            })
            .collect();
        masked.iter().map(|word| self.text(word).into_owned()).collect()
    }

    pub fn command(&mut self, command: &[OsString]) -> Vec<String> {
        self.words(&command.iter().map(|word| word.to_string_lossy().into_owned()).collect::<Vec<_>>())
    }

    /// JVM arguments as they may be stored: masked, and without warmgate's own.
    pub fn jvm_args(&mut self, arguments: &[String]) -> Vec<String> {
        let is_ours = |argument: &&String| argument.starts_with("-javaagent:") && argument.contains("warmgate-agent-");
        self.words(&arguments.iter().filter(|argument| !is_ours(argument)).cloned().collect::<Vec<_>>())
    }

    /// Masks a benchmark's parameters. Values that would look alike are numbered in the order of their coming, which
    /// is JMH's in every run. A checksum would give a weak password away, and change with it.
    pub fn identity(&mut self, id: &mut Identity) {
        for (key, value) in id.params.iter_mut().filter(|(_, value)| !is_masked(value)) {
            let masked =
                if is_secret(key) && !value.is_empty() { self.hide(value, true) } else { self.learn_from(value) };
            if masked != *value {
                let values = self.namesakes.entry([id.name.clone(), key.clone(), masked.clone()]).or_default();
                let place = values.iter().position(|known| known == value).unwrap_or(values.len());
                values.resize(values.len().max(place + 1), value.clone());
                *value = if place == 0 { masked } else { format!("{masked}#{}", place + 1) };
            }
        }
    }

    /// Masks what was read from JMH's files, or from the record of a version that masked less.
    pub fn run(&mut self, run: &mut Run) {
        for benchmark in &mut run.benchmarks {
            self.identity(&mut benchmark.id);
            benchmark.setup.jvm_args = self.jvm_args(&benchmark.setup.jvm_args);
        }
        for fork in run.benchmarks.iter_mut().flat_map(|benchmark| &mut benchmark.forks) {
            if let Ending::Failed(failure) = &mut fork.ending {
                *failure = self.text(failure).into_owned();
            }
        }
    }

    /// One argument. An option's value runs to its end, and a shell's line has arguments of its own.
    fn word(&mut self, word: &str) -> String {
        let inner = shell_words::split(word).ok().filter(|inner| inner.len() > 1).unwrap_or_default();
        let masked = self.words(&inner);
        match word.split_once('=').filter(|(name, _)| is_option(name) && hides(name)) {
            Some((name, value)) => format!("{name}={}", self.hide(value, is_secret(name))),
            None if masked != inner => shell_words::join(masked),
            None => self.learn_from(word),
        }
    }

    fn learn_from(&mut self, text: &str) -> String {
        for found in find(text).into_iter().filter(|found| found.is_sure) {
            self.hide(text[found.at].trim_matches(['"', '\'']), true);
        }
        self.text(text).into_owned()
    }

    fn hide(&mut self, value: &str, is_sure: bool) -> String {
        if is_sure && value.len() >= SHORTEST_SOUGHT && !is_masked(value) && !matches!(value, "true" | "false") {
            self.values.insert(value.to_owned());
        }
        MASK.to_owned()
    }
}

fn is_option(word: &str) -> bool {
    word.starts_with('-') && word.chars().all(|c| c.is_alphanumeric() || "._-".contains(c))
}

fn is_masked(value: &str) -> bool {
    value.strip_prefix(MASK).is_some_and(|rest| rest.trim_start_matches('#').chars().all(|c| c.is_ascii_digit()))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn words(words: &[&str]) -> Vec<String> {
        Secrets::default().words(&words.iter().map(|&word| word.to_owned()).collect::<Vec<_>>())
    }

    #[test]
    fn secrets_are_masked_and_other_arguments_kept() {
        for (given, expected) in [
            ("-Ddb.password=two words", "-Ddb.password=***"),
            ("-DAWS_SECRET_ACCESS_KEY=abc", "-DAWS_SECRET_ACCESS_KEY=***"),
            ("-javaagent:a.jar=port=1,apiKey=abc", "-javaagent:a.jar=port=1,apiKey=***"),
            ("-Durl=postgres://me:a/b@c@db/x", "-Durl=postgres://me:***@db/x"),
            ("-Dheader=Bearer abc.def", "-Dheader=Bearer ***"),
            ("mvn --password 'a b' verify", "mvn --password *** verify"),
            ("-Xmx2g", "-Xmx2g"),
            ("keySize=128", "keySize=128"),
            ("sbt 'bench one'", "sbt 'bench one'"),
            ("-XX:MaxInlineLevel=20", "-XX:MaxInlineLevel=20"),
        ] {
            assert_eq!(words(&[given]), [expected]);
        }
        let text = |text| Secrets::default().text(text).into_owned();
        assert_eq!(text("# VM options: -Dtoken=abc -Xss1m"), "# VM options: -Dtoken=*** -Xss1m");
        assert_eq!(text("Picked up JAVA_TOOL_OPTIONS: -Dx=1"), "Picked up JAVA_TOOL_OPTIONS: ***");
        assert_eq!(words(&["mvn", "--password", "abc", "x"]), ["mvn", "--password", "***", "x"]);
    }

    #[test]
    fn values_after_a_colon_and_oracle_passwords_are_masked() {
        let mask = |text| Secrets::default().text(text).into_owned();
        for (text, expected) in [
            (r#"{"user": "me", "password" : "a\"b", "port": 1}"#, r#"{"user": "me", "password" : "***", "port": 1}"#),
            (r#"{\"apiKey\":\"abc\",\"size\":1}"#, r#"{\"apiKey\":\"***\",\"size\":1}"#),
            ("{'token': 'abc'}", "{'token': '***'}"),
            ("  db.password: two words", "  db.password: ***"),
            ("jdbc:oracle:thin:me/a@b@host:1521:db", "jdbc:oracle:thin:me/***@host:1521:db"),
            ("Authorization: Bearer abc", "Authorization: Bearer ***"),
        ] {
            assert_eq!(mask(text), expected);
        }
        for text in [
            "a.BadCredentialsException: no such user",
            "at a.Secret.get(Secret.java:42)",
            "a.Secret::get",
            r#"{"keySize": 128, "tokens": 3}"#,
            "jdbc:oracle:thin:@//host:1521/db",
        ] {
            assert_eq!(mask(text), text);
        }
    }

    #[test]
    fn masked_parameters_stay_distinct_and_innocent_ones_readable() {
        let mut secrets = Secrets::default();
        let mut masked = |key: &str, value: &str| {
            let mut id = Identity { params: [(key.to_owned(), value.to_owned())].into(), ..Identity::default() };
            secrets.identity(&mut id);
            id.params[key].clone()
        };
        assert_eq!(["b", "a", "b", "***#2"].map(|value| masked("dbPassword", value)), ["***", "***#2", "***", "***#2"]);
        assert_eq!(["x://u:1@h", "x://u:2@h"].map(|value| masked("url", value)), ["x://u:***@h", "x://u:***@h#2"]);
        for innocent in ["keySize", "tokens", "key", "passes", "passwordLength", "author", "numTokens", "bypass"] {
            assert_eq!(masked(innocent, "1024"), "1024");
        }
        for secret in ["apiKey", "AUTH_TOKEN", "pwd", "db.pass", "clientSecret", "accessKeyId"] {
            assert_eq!(masked(secret, "4096"), "***", "{secret}");
        }
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn no_part_of_a_planted_secret_is_left(parts in ["Zq[a-z0-9]{3,8}", "Zq[a-z0-9]{3,8}"], gap in "[-_./:@+ ]", form in 0..6_usize) {
            let secret = parts.join(&gap);
            let (quoted, tight) = (shell_words::quote(&secret), secret.replace([' ', ':', '@'], "-"));
            let command = match form {
                0 => vec![format!("-Ddb.password={secret}")],
                1 => vec!["--token".to_owned(), secret.clone()],
                2 => vec!["-c".to_owned(), format!("run --password {quoted} now")],
                3 => vec![format!("java {} -jar x", shell_words::quote(&format!("-DapiKey={secret}")))],
                4 => vec![format!("-Durl=jdbc:x://me:{}@host/db", secret.replace(' ', "-"))],
                _ => vec![format!("-Dheader=Authorization: Bearer {tight}")],
            };
            let mut secrets = Secrets::default();
            let masked = secrets.words(&command).join(" ");
            let said = match form {
                4 => secret.replace(' ', "-"),
                5 => tight,
                _ => secret.clone(),
            };
            let line = secrets.text(&format!("connecting with {said}.")).into_owned();
            prop_assert!(!masked.contains("Zq") && !line.contains("Zq"), "{masked} | {line}");
        }
    }
}
