//! What a secret looks like: by the name that it is given, or by its place in a URL or a header.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("a valid pattern")
}

/// Whether a name is surely that of a secret. `keySize`, `tokens` and `passwordLength` are benchmarks' parameters.
pub fn is_secret(name: &str) -> bool {
    static HUMP: LazyLock<Regex> = LazyLock::new(|| pattern("([a-z0-9])([A-Z])"));
    static SECRET: LazyLock<Regex> = LazyLock::new(|| {
        let anywhere = "passw|passphrase|secret|credential";
        let key = "(api|access|private|licen[sc]e|signing|encryption|auth|master|ssh|client|app|account)_?key";
        let at_end = format!("token|cookie|authorization|session_?id|pwd|(^|_)(pass|auth|dsn|bearer)|{key}");
        pattern(&format!("{anywhere}|({at_end})(_(id|value|string|header|hex|base64))?_?[0-9]*$"))
    });
    static QUANTITY: LazyLock<Regex> =
        LazyLock::new(|| pattern("(^(num|max|min)_|_(size|length|len|count|bits|type|mode|algorithm|enabled)$)"));
    let words = HUMP.replace_all(name.trim_start_matches('-'), "${1}_$2").to_lowercase().replace(['.', '-'], "_");
    SECRET.is_match(&words) && !QUANTITY.is_match(&words)
}

/// Whether an option's value is hidden. Little is lost by hiding an innocent one, so this takes in more.
pub fn hides(name: &str) -> bool {
    static DOUBTFUL: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"^-.*(?i:passw|pass\b|pwd|secret|token|credential|auth|cookie|key|dsn)|^[A-Z0-9_]*_KEY$")
    });
    is_secret(name) || DOUBTFUL.is_match(name)
}

/// A part of a text to hide, and whether it is surely a secret, to be hidden wherever else it appears.
pub struct Found {
    pub at: Range<usize>,
    pub is_sure: bool,
}

/// The secrets in a line of text, in no order.
pub fn find(text: &str) -> Vec<Found> {
    const VALUE: &str = r#"^(?:"[^"]*"|'[^']*'|\S+)"#;
    static NAMED: LazyLock<Regex> = LazyLock::new(|| pattern(r"([\w.-]+)(?:=| = )|(?:^|\s)(--?[\w.-]+) "));
    static AFTER: LazyLock<Regex> = LazyLock::new(|| pattern(VALUE));
    // A password in a URL may hold a slash or an at sign.
    static PLACED: LazyLock<Regex> = LazyLock::new(|| {
        let url = r"://[^/@:\s]*:(\S*)@|://([^/@\s]+)@|jdbc:oracle:\w+:[^/@\s]*/(\S*)@";
        pattern(&format!(r"{url}|(?i:bearer|authorization[:=] ?\w+) +([\w.~+/=-]+)"))
    });
    // Every JVM echoes these variables.
    static ECHOED: LazyLock<Regex> = LazyLock::new(|| pattern(r"Picked up \w*JAVA\w*OPTIONS: (.*)"));
    let named = NAMED.captures_iter(text).filter_map(|found| {
        let name = found.get(1).map(|name| name.as_str()).filter(|name| hides(name));
        let name = name.or_else(|| found.get(2).map(|option| option.as_str()).filter(|option| is_secret(option)))?;
        let start = found.get(0)?.end();
        Some(Found { at: start..start + AFTER.find(&text[start..])?.end(), is_sure: is_secret(name) })
    });
    let group = |is_sure| {
        move |found: regex::Captures| Some(Found { at: found.iter().skip(1).flatten().next()?.range(), is_sure })
    };
    let placed = PLACED.captures_iter(text).filter_map(group(true));
    named
        .chain(placed)
        .chain(find_colon_separated(text))
        .chain(ECHOED.captures_iter(text).filter_map(group(false)))
        .collect()
}

/// The values after a secret's name and a colon: a JSON member, also inside another JSON string, or `password: value`.
fn find_colon_separated(text: &str) -> impl Iterator<Item = Found> {
    // Without quotes the colon needs a space after it, which keeps `Secret.java:42` and `Secret::get` readable.
    static NAME: LazyLock<Regex> = LazyLock::new(|| pattern(r#"([\w.-]+)(?:\\?["']\s*:\s*|:[ \t]+)"#));
    static VALUE: LazyLock<Regex> =
        LazyLock::new(|| pattern(r#"^(?:"((?:[^"\\]|\\.)*)"|\\"(.*?)\\"|'([^']*)'|([^\s{\[](?:.*\S)?))"#));
    // An exception's message explains a failure, and an authorization header keeps its scheme.
    static EXEMPT: LazyLock<Regex> = LazyLock::new(|| pattern("(Exception|Error|(?i:authorization))$"));
    NAME.captures_iter(text).filter(|name| is_secret(&name[1]) && !EXEMPT.is_match(&name[1])).filter_map(|name| {
        let start = name.get_match().end();
        let value = VALUE.captures(&text[start..])?.iter().skip(1).flatten().next()?;
        Some(Found { at: start + value.start()..start + value.end(), is_sure: true })
    })
}
