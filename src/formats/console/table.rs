//! JMH's summary table, whose columns are set apart by spaces.

use anyhow::{Result, bail};

use crate::formats::rows::Row;
use crate::formats::{last_digit, number};
use crate::timeline::{Identity, Mode};

/// A word, and where it begins and ends. JMH pads its columns by UTF-16 units, so places count those.
#[derive(Clone, Copy)]
struct Word<'a> {
    text: &'a str,
    start: usize,
    end: usize,
}

fn words(line: &str) -> Vec<Word<'_>> {
    let (mut found, mut start) = (Vec::new(), 0);
    for text in line.split(char::is_whitespace) {
        let end = start + text.encode_utf16().count();
        found.extend((end > start).then_some(Word { text, start, end }));
        start = end + 1;
    }
    found
}

/// What a header says. The default serves for rows that have none.
#[derive(Default)]
pub struct Table {
    /// What a build tool or a CI service put before the header.
    prefix: String,
    /// Each parameter, and where its right-aligned column ends, from the start of the name.
    params: Vec<(String, usize)>,
    /// Where the mode ends; 0 without a header.
    width: usize,
    /// Until 2014 the count stood between the threads and the seconds.
    has_three_counts: bool,
}

pub enum Line {
    Row(Row),
    /// A row that is cut off.
    Damaged,
    Other,
}

impl Table {
    pub fn from_header(line: &str) -> Option<Self> {
        line.match_indices("Benchmark").find_map(|(start, _)| {
            let words = words(&line[start..]);
            let param = |word: &Word| Some((word.text.strip_prefix('(')?.strip_suffix(')')?.to_owned(), word.end));
            let params: Vec<_> = words[1..].iter().map_while(param).collect();
            let (mode, rest) = words[1 + params.len()..].split_first().filter(|(mode, _)| mode.text == "Mode")?;
            let has = |name: &str| rest.iter().any(|word| word.text == name);
            let (prefix, has_three_counts) = (line[..start].to_owned(), has("Thr") && has("Sec"));
            has("Units").then_some(Self { prefix, params, width: mode.end, has_three_counts })
        })
    }

    pub fn has_header(&self) -> bool {
        self.width > 0
    }

    /// `name [params] mode [count] score [± error] unit [remark]`. It is an error where the parameters are ambiguous.
    pub fn read(&self, line: &str) -> Result<Line> {
        let line = line.strip_prefix(&self.prefix).unwrap_or(line).replace('±', "± ");
        let words = words(&line);
        let is_name = |word: &Word| {
            word.text.starts_with(|c: char| c.is_alphabetic() || "_$*`".contains(c))
                && !self.prefix.split_whitespace().any(|own| own == word.text)
        };
        let Some(first) = words.iter().position(is_name) else { return Ok(Line::Other) };
        let (name, rest) = (words[first], &words[first + 1..]);
        let plain_name = name.text.trim_matches(['*', '`']);
        let is_method = plain_name.trim_end_matches('.').contains('.');
        let mut found = Line::Other;
        // A parameter, or a remark, may be spelt like a mode.
        for (at, mode) in rest.iter().enumerate().filter_map(|(at, word)| Some((at, Mode::from_label(word.text)?))) {
            let id = Identity { name: plain_name.to_owned(), mode, ..Identity::default() };
            match (self.figures(id, &rest[at + 1..]), self.values(&line, name, &rest[..=at])) {
                (Some(mut row), Some(values)) if is_method || self.has_header() => {
                    let params = self.params.iter().map(|(name, _)| name.clone()).zip(values);
                    row.id.params = params.filter(|(_, value)| value != "N/A").collect();
                    return Ok(Line::Row(row));
                }
                (Some(_), None) if is_method && self.has_header() => bail!(
                    "the parameters of {plain_name} cannot be told apart, since its row does not fit the header's columns; \
                     use the table with its spaces as JMH wrote it, or JMH's JSON"
                ),
                (Some(_), None) if is_method => {
                    bail!("the table's header is missing, which names the parameters of {plain_name}; put it back")
                }
                (None, Some(_)) if is_method && rest.get(at + 1).is_none_or(starts_with_digit) => found = Line::Damaged,
                _ => {}
            }
        }
        Ok(found)
    }

    /// The values between the name and the mode, which is the last of `words`.
    fn values(&self, line: &str, name: Word, words: &[Word]) -> Option<Vec<String>> {
        let (mode, words) = words.split_last()?;
        let units: Vec<u16> = line.encode_utf16().collect();
        let between = |from: usize, to: usize| Some(String::from_utf16_lossy(units.get(from..to)?));
        let ends = || self.params.iter().map(|(_, end)| name.start + end);
        let is_aligned = mode.end - name.start == self.width
            && ends().all(|end| between(end, end + 1).is_some_and(|after| after.trim().is_empty()))
            && words.last().is_none_or(|last| ends().next_back() >= Some(last.end));
        if is_aligned {
            let columns = [name.end].into_iter().chain(ends()).zip(ends());
            columns.map(|(from, to)| Some(between(from, to)?.trim().to_owned())).collect()
        } else if self.params.len() == 1 {
            Some(vec![between(name.end, mode.start)?.trim().to_owned()])
        } else {
            (words.len() == self.params.len()).then(|| words.iter().map(|word| word.text.to_owned()).collect())
        }
    }

    /// What follows the mode. In another code page "±" and "≈" are some other character, so they are told by their place.
    fn figures(&self, id: Identity, words: &[Word]) -> Option<Row> {
        let is_number = |word: &Word| starts_with_digit(word) || number(word.text).is_some();
        let is_sign = |word: &Word| !word.text.starts_with(|c: char| c.is_ascii_alphabetic());
        let is_figure =
            |at: usize| is_number(&words[at]) || is_sign(&words[at]) && words[at + 1..].iter().take(2).any(is_number);
        let unit = (0..words.len()).find(|&at| !is_figure(at))?;
        let mut figures: Vec<&str> = words[..unit].iter().map(|word| word.text).collect();
        if self.has_three_counts && figures.len() > 3 {
            figures = [&figures[1..2], &figures[3..]].concat();
        }
        let numbers: Vec<_> = figures.iter().map(|word| number(word)).collect();
        let is_count = figures.first()?.bytes().all(|byte| byte.is_ascii_digit());
        let counted = usize::from(is_count && figures.get(1).is_some_and(|next| *next != "±"));
        let (score, error) = match numbers[counted..] {
            [None, _] => (None, None),
            [score @ Some(_)] | [score @ Some(_), None, None, _] => (score, None),
            [score @ Some(_), error @ Some(_)] | [score @ Some(_), None, error] => (score, error),
            _ => return None,
        };
        let unit = Some(words[unit].text.trim_matches(['*', '`'])).filter(|unit| Mode::from_label(unit).is_none())?;
        let count = numbers[0].filter(|_| counted > 0).unwrap_or(1.0) as u64;
        Row { id, count, score, rounding: last_digit(figures[counted]), error, unit: unit.to_owned() }.checked().ok()
    }
}

fn starts_with_digit(word: &Word) -> bool {
    word.text.starts_with(|c: char| c.is_ascii_digit())
}
