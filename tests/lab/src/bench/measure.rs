//! Runs programs in turn, and prints what they took as Markdown.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

use crate::process::Scratch;
use crate::{Lab, User, tools};

pub struct Programs {
    plugin: PathBuf,
    kubectl: PathBuf,
    helm: PathBuf,
    curl: PathBuf,
    /// GNU time, for peak memory.
    time: PathBuf,
    /// Holds kubectl's and Helm's caches, which the first, unmeasured run fills.
    home: Scratch,
}

/// A command line, with nothing of the user's environment.
#[derive(Clone)]
pub struct Run<'p> {
    programs: &'p Programs,
    pub name: String,
    program: &'p Path,
    args: Vec<String>,
    kubeconfig: PathBuf,
}

impl Programs {
    pub fn find(plugin: PathBuf) -> Result<Self> {
        let [kubectl, helm] = ["kubectl", "helm"].map(tools::find_or_install);
        let [curl, time] = ["curl", "time"].map(tools::on_path);
        Ok(Self {
            plugin,
            kubectl: kubectl?,
            helm: helm?,
            curl: curl?,
            time: time?,
            home: Scratch::new()?,
        })
    }

    pub fn plugin(&self, user: &User, words: &str) -> Run<'_> {
        self.run("kubectl-streamops", &self.plugin, user, words)
    }

    pub fn kubectl(&self, user: &User, words: &str) -> Run<'_> {
        self.run("kubectl", &self.kubectl, user, words)
    }

    pub fn helm(&self, user: &User, words: &str) -> Run<'_> {
        self.run("helm", &self.helm, user, words)
    }

    /// Fetches these URLs one after another over one connection, and parses nothing.
    pub fn curl(&self, lab: &Lab, user: &User, urls: &[String]) -> Run<'_> {
        let mut run = self.run(
            "curl",
            &self.curl,
            user,
            "--silent --show-error --compressed --globoff",
        );
        let (authority, login) = (
            lab.folder().join("ca.crt"),
            format!("Authorization: Bearer {}", user.token),
        );
        run.args.extend([
            "--cacert".into(),
            authority.display().to_string(),
            "--header".into(),
            login,
        ]);
        run.args.extend_from_slice(urls);
        Run {
            name: format!("curl, {} GET", urls.len()),
            ..run
        }
    }

    fn run<'p>(&'p self, name: &str, program: &'p Path, user: &User, words: &str) -> Run<'p> {
        let args = words.split_whitespace().map(str::to_owned).collect();
        Run {
            programs: self,
            name: format!("`{name} {words}`"),
            program,
            args,
            kubeconfig: user.kubeconfig.clone(),
        }
    }
}

impl Run<'_> {
    pub fn command(&self) -> Command {
        self.under(Command::new(self.program))
    }

    /// The same, for a run that lasts and must not outlive the benchmark.
    pub fn supervised_command(&self) -> Command {
        self.under(crate::process::command(self.program))
    }

    fn under(&self, mut command: Command) -> Command {
        let Programs { plugin, home, .. } = self.programs;
        command
            .args(&self.args)
            .env_clear()
            .env("HOME", home.path())
            .env("KUBECONFIG", &self.kubeconfig);
        command.env("PATH", plugin.parent().unwrap_or(plugin));
        command
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(Stdio::piped());
        command
    }

    /// From its start to its exit, which must be 0.
    pub fn time(&self) -> Result<Duration> {
        let began = Instant::now();
        self.succeed(self.command()).map(|_| began.elapsed())
    }

    /// In MiB. It takes a run of its own, so that `time` is in no timing.
    pub fn peak_memory(&self) -> Result<f64> {
        Ok(self.cost()?.mebibytes)
    }

    pub fn cost(&self) -> Result<Cost> {
        let mut time = Command::new(&self.programs.time);
        time.args(["-f", "%M %U %S"]).arg(self.program);
        let said = self.succeed(self.under(time))?;
        let figures = said.lines().last().unwrap_or_default().split(' ');
        let figures = figures.map(str::parse).collect::<Result<Vec<f64>, _>>()?;
        let [kibibytes, user, system] = figures.try_into().ok().context("GNU time said nothing")?;
        Ok(Cost {
            mebibytes: kibibytes / 1024.0,
            processor: Duration::from_secs_f64(user + system),
        })
    }

    fn succeed(&self, mut command: Command) -> Result<String> {
        let output = command.output()?;
        let said = String::from_utf8_lossy(&output.stderr).into_owned();
        ensure!(
            output.status.success(),
            "{} ended with {}:\n{said}",
            self.name,
            output.status
        );
        Ok(said)
    }
}

/// What one run took, by GNU time.
pub struct Cost {
    pub mebibytes: f64,
    pub processor: Duration,
}

/// Times in milliseconds, in rising order.
pub struct Samples(Vec<f64>);

impl Samples {
    pub fn median(&self) -> f64 {
        self.0[self.0.len() / 2]
    }

    pub fn range(&self) -> String {
        format!("{:.1}–{:.1}", self.0[0], self.0[self.0.len() - 1])
    }
}

/// Takes one sample of each item a round, beginning each round with another. The first round only
/// warms up.
pub fn interleave<T>(
    items: &[T],
    rounds: usize,
    mut sample: impl FnMut(&T) -> Result<Duration>,
) -> Result<Vec<Samples>> {
    let mut times = vec![Vec::new(); items.len()];
    for round in 0..=rounds {
        for index in (0..items.len()).map(|turn| (turn + round) % items.len()) {
            let time = sample(&items[index])?;
            times[index].extend((round > 0).then_some(time.as_secs_f64() * 1000.0));
        }
    }
    times
        .iter_mut()
        .for_each(|times| times.sort_by(f64::total_cmp));
    Ok(times.into_iter().map(Samples).collect())
}

/// A table whose ratios are to its first row. `note` fills a last column with the given heading.
pub fn report(
    title: &str,
    runs: &[Run],
    samples: &[Samples],
    heading: &str,
    mut note: impl FnMut(usize, &Run) -> Result<String>,
) -> Result<()> {
    println!("\n### {title} ({} runs)\n", samples[0].0.len());
    println!("| Command | Median, ms | Range | × the first | {heading} |\n|---|--:|--:|--:|--:|");
    for (index, (run, times)) in runs.iter().zip(samples).enumerate() {
        let (median, ratio) = (times.median(), times.median() / samples[0].median());
        println!(
            "| {} | {median:.1} | {} | {ratio:.2} | {} |",
            run.name,
            times.range(),
            note(index, run)?
        );
    }
    Ok(())
}

/// Times the runs, and reports them with their peak memory.
pub fn compare(title: &str, runs: &[Run], rounds: usize) -> Result<Vec<Samples>> {
    let samples = interleave(runs, rounds, Run::time)?;
    report(title, runs, &samples, "Peak MiB", |_, run| {
        Ok(format!("{:.1}", run.peak_memory()?))
    })?;
    Ok(samples)
}
