//! `cargo xtask bench`: builds the selected contenders and runs them in turns.

use std::ops::RangeInclusive;
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};

use crate::load::Ticks;
use crate::process::Run;
use crate::results::{CaseSamples, RECORDED, Results};
use crate::selection::{Options, cases, full_name};
use crate::statistics::significant;
use crate::suite::{Case, Suite};
use crate::tools::{SCRATCH, Tools, spell};
use crate::{launch, page, suites, table};

/// Short runs are the noisiest, so a case gets further rounds until it has taken this long.
const SHORT_CASE: Duration = Duration::from_millis(700);
const MOST_ROUNDS: usize = 15;

pub fn run(tools: &Tools, options: &Options) -> Result<()> {
    if options.draw {
        return page::draw();
    }
    let scale = options.scale.unwrap_or(1.0);
    let suites = options.select(suites::all(scale))?;
    if options.list {
        for (name, case) in cases(&suites) {
            let names: Vec<_> = case.contenders.iter().map(|contender| contender.name).collect();
            println!("{name:32} {}", names.join(" "));
        }
        return Ok(());
    }
    // Everything is built before anything is timed.
    for (name, case) in cases(&suites) {
        for contender in &case.contenders {
            let command = (contender.prepare)(tools)?;
            if options.build {
                println!("{name} {}: {}", contender.name, spell(&command));
            }
        }
    }
    if options.build {
        return Ok(());
    }

    let mut progress = Progress { done: 0, total: cases(&suites).count(), start: Instant::now() };
    let mut failed = Vec::new();
    for suite in &suites {
        let rounds = match options.rounds {
            Some(rounds) => rounds.into()..=rounds.into(),
            None => suite.rounds..=MOST_ROUNDS,
        };
        let mut results = Results { scale, rounds: *rounds.start(), ..Results::default() };
        let ticks = Ticks::now()?;
        for case in &suite.cases {
            let name = full_name(suite.name, case);
            progress.begin(&name);
            match measure(tools, case, &rounds, |command| launch::apart(command)) {
                Ok(samples) => _ = results.cases.insert(case.name.clone(), samples),
                Err(error) => {
                    eprintln!("{name} FAILED: {error:#}");
                    failed.push(name);
                }
            }
        }
        results.other_load = ticks.other_load_since()?;
        let recording = options.records() && results.cases.len() == suite.cases.len();
        publish(suite, results, recording)?;
    }
    eprintln!("done in {} s; the samples are in {SCRATCH}/results", progress.seconds());
    if !failed.is_empty() {
        bail!("these cases failed, and their suites were not recorded: {}", failed.join(", "));
    }
    Ok(())
}

struct Progress {
    done: usize,
    total: usize,
    start: Instant,
}

impl Progress {
    fn begin(&mut self, case: &str) {
        self.done += 1;
        eprintln!("[{:3}/{}] {:3} s  {case}", self.done, self.total, self.seconds());
    }

    fn seconds(&self) -> u64 {
        self.start.elapsed().as_secs()
    }
}

/// Runs the contenders in turns. Each round starts with another, so that none always goes first.
fn measure(
    tools: &Tools,
    case: &Case,
    rounds: &RangeInclusive<usize>,
    run: fn(&mut Command) -> Result<Run>,
) -> Result<CaseSamples> {
    let mut samples = CaseSamples::new();
    let mut first_answer = None;
    let count = case.contenders.len();
    let start = Instant::now();
    let wanted = |round: &usize| round < rounds.start() || start.elapsed() < SHORT_CASE;
    for round in (0..*rounds.end()).take_while(wanted) {
        let turns = case.contenders.iter().cycle().skip(round % count).take(count);
        for contender in turns.filter(|contender| round == 0 || !contender.slow) {
            let name = contender.name;
            let run = run(&mut (contender.prepare)(tools)?).context(name)?;
            let (first, expected) = first_answer.get_or_insert_with(|| (name, run.answer.clone()));
            ensure!(
                run.answer == *expected,
                "the answers differ\n{first}:\n{expected:.400}\n{name}:\n{:.400}",
                run.answer
            );
            let metrics = samples.entry(name.to_owned()).or_default();
            for (metric, value) in run.figures {
                metrics.entry(metric).or_default().push(significant(value, 4).parse()?);
            }
        }
    }
    Ok(samples)
}

fn publish(suite: &Suite, mut results: Results, recording: bool) -> Result<()> {
    for sheet in table::sheets(suite, &results) {
        println!("\n{}", sheet.format_with_verdicts());
    }
    println!("Other work took {}% of the machine during `{}`.\n", results.other_load, suite.name);
    // The peers that a partial run leaves out need not be installed.
    results.stamp(if recording { &suite.versions } else { &[] })?;
    results.save(&format!("{SCRATCH}/results"), suite.name)?;
    if recording {
        results.save(RECORDED, suite.name)?;
        page::draw()?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::process;
    use crate::suite::Contender;

    fn echo(name: &'static str, answer: &'static str) -> Contender {
        Contender::new(name, move |_| {
            let mut command = Command::new("echo");
            command.arg(answer);
            Ok(command)
        })
    }

    #[test]
    fn different_answers_fail_the_case() {
        let case = Case { name: "sum".into(), contenders: vec![echo("a", "1"), echo("b", "2")] };
        let error = measure(&Tools::default(), &case, &(1..=1), process::run).unwrap_err();
        assert!(error.to_string().contains("the answers differ"));
    }

    #[test]
    fn a_slow_peer_runs_once() {
        let contenders = vec![echo("quick", "1"), echo("slow", "1").slow()];
        let case = Case { name: "sum".into(), contenders };
        let samples = measure(&Tools::default(), &case, &(3..=3), process::run).unwrap();
        assert_eq!((samples["quick"]["ms"].len(), samples["slow"]["ms"].len()), (3, 1));
    }
}
