//! Numbers as they appear in sentences and tables.

/// "1 fork", "3 forks".
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// What follows a list that was cut short: " and 3 others", or nothing.
pub fn and_others(number: usize) -> String {
    if number == 0 { String::new() } else { format!(" and {}", count(number, "other")) }
}

/// A fraction as a percentage, with a decimal only below 10%.
pub fn percent(fraction: f64) -> String {
    let text = if fraction.abs() < 0.0995 {
        format!("{:.1}", fraction * 100.0 + 0.0)
    } else {
        format!("{:.0}", fraction * 100.0)
    };
    format!("{}%", text.trim_end_matches(".0"))
}

/// A change, with its sign.
pub fn change(fraction: f64) -> String {
    format!("{:+.1}%", fraction * 100.0)
}

/// A score to four significant digits.
pub fn score(value: f64) -> String {
    match value.abs() {
        0.0 => "0".to_owned(),
        size @ 1e-4..1e9 => format!("{value:.*}", (3.0 - size.log10().floor()).max(0.0) as usize),
        _ => format!("{value:.3e}"),
    }
}

pub fn duration(seconds: f64) -> String {
    let (number, unit) = match seconds {
        ..0.9995 => (seconds * 1e3, "ms"),
        ..180.0 => (seconds, "s"),
        ..7200.0 => (seconds / 60.0, "min"),
        _ => (seconds / 3600.0, "h"),
    };
    format!("{} {unit}", format!("{number:.*}", usize::from(number < 10.0)).trim_end_matches(".0"))
}

/// The time of one operation, to two or three digits.
pub fn fine_duration(seconds: f64) -> String {
    let units = [(1.0, "s"), (1e-3, "ms"), (1e-6, "us")];
    let (size, unit) = units.into_iter().find(|&(size, _)| seconds.abs() >= size).unwrap_or((1e-9, "ns"));
    format!(
        "{:.*} {unit}",
        usize::from(seconds.abs() < 10.0 * size) + usize::from(seconds.abs() < size),
        seconds / size
    )
}

/// Text from a benchmark on one line, with nothing in it that a terminal or a CI runner would act on.
pub fn one_line(text: &str) -> String {
    let mut line = String::with_capacity(text.len());
    for c in text.chars() {
        if c.is_control() { line.extend(c.escape_default()) } else { line.push(c) }
    }
    line.replace("##[", "##\\[")
}

/// A CI runner takes a line that begins with "::" for a command.
pub fn guard(line: &str) -> String {
    if line.trim_start().starts_with("::") { line.replacen("::", "\\::", 1) } else { line.to_owned() }
}
