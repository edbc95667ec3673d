//! libFuzzer's target. `READER` chooses the reader, and whatever it accepts is judged and rendered too.

#![no_main]

use std::io::sink;

use libfuzzer_sys::{Corpus, fuzz_target};
use warmgate::config::{Config, Layers};
use warmgate::formats::{self, Kind, hotspot, journal};
use warmgate::report::{Assessment, Comparison, Summary, ci, html, json, markdown, story, text};
use warmgate::timeline::event::Event;
use warmgate::timeline::{Builder, Identity, Run};
use warmgate::tune::plan::Plan;

fn report(run: &Run, input: &[u8]) {
    let layers = Layers::default();
    let assessment = Assessment::new(run, &layers);
    let summary = Summary::of_run(&assessment);
    assert!(!run.sessions.is_empty() || assessment.gate.exit_code != 0, "a file of JMH's passed as stable");
    // Rendering takes many times as long as reading, so only some inputs get it.
    if !input.len().is_multiple_of(16) {
        return;
    }
    serde_json::to_writer(sink(), &json::run_report(&assessment)).unwrap();
    html::run_page(&assessment, &summary, &Default::default(), &mut sink()).unwrap();
    ci::junit(&summary).unwrap();
    drop((text::render(&summary, 80), markdown::render(&summary)));
    assessment.rows.iter().for_each(|row| drop(story::explain(row, 80)));
    Comparison::new(run, run, &layers, None).summary();
}

fuzz_target!(|bytes: &[u8]| -> Corpus {
    let text = String::from_utf8_lossy(bytes);
    match (std::env::var("READER").unwrap().as_str(), Kind::of(bytes)) {
        ("json", Kind::Json) | ("csv", Kind::Csv(_)) | ("console", Kind::Console) => {
            formats::read(bytes).iter().for_each(|run| report(run, bytes))
        }
        ("journal", _) => {
            let mut builder = Builder::default();
            if journal::read(bytes, &mut builder, |_, _, _| {}).is_ok() {
                report(&builder.finish(), bytes);
            }
        }
        ("hotspot", _) => {
            let (mut log, mut builder) = (hotspot::UnifiedLog::default(), Builder::default());
            text.lines().flat_map(|line| log.read(line, 1000)).for_each(|event: Event| builder.add(1, event));
        }
        ("toml", _) => {
            Plan::parse(&text).iter().flat_map(Plan::entries).for_each(|(_, entry)| assert!(entry.seconds() >= 0.0));
            drop(toml::from_str::<Config>(&text).map(|config| Layers(vec![config]).policy(&Identity::default())));
        }
        _ => return Corpus::Reject,
    }
    Corpus::Keep
});
