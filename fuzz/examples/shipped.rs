//! Runs a target on a plain release build: the machine code that users get, with the interpreter's
//! tail calls, which instrumentation turns off. It has no coverage to guide it, and is much faster.
//!
//! `shipped TARGET SECONDS SEED [PATH]..` replays the files and folders, then tries random inputs
//! and splices of those files. After a failure, `artifacts/TARGET/shipped-SEED` holds the input.

use std::fs::{self, File};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use fastrand::Rng;

/// An input that takes this long has outrun its fuel.
const PATIENCE_SECONDS: u32 = 300;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments = Vec::from_iter(std::env::args().skip(1));
    let [name, seconds, seed, paths @ ..] = &arguments[..] else {
        return Err("usage: shipped TARGET SECONDS SEED [PATH]..".into());
    };
    let known = hakmem_fuzz::TARGETS.iter().find(|(known, _)| known == name);
    let (_, target) = known.ok_or("no such target")?;
    let (duration, mut random) =
        (Duration::from_secs(seconds.parse()?), Rng::with_seed(seed.parse()?));
    let corpus = paths.iter().flat_map(|path| files(path.as_ref())).map(fs::read);
    let corpus = corpus.collect::<Result<Vec<_>, _>>()?;

    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("artifacts").join(name);
    fs::create_dir_all(&folder)?;
    let record_path = folder.join(format!("shipped-{seed}"));
    let record = File::create(&record_path)?;

    let (started, mut runs) = (Instant::now(), 0_u64);
    let fresh = std::iter::repeat_with(|| input(&mut random, &corpus));
    for input in corpus.iter().cloned().chain(fresh.take_while(|_| started.elapsed() < duration)) {
        // Written first, because a fault or the alarm leaves no chance to.
        record.write_all_at(&input, 0)?;
        record.set_len(input.len() as u64)?;
        // SAFETY: the call only sets a timer, whose signal ends the process.
        unsafe { libc::alarm(PATIENCE_SECONDS) };
        target(&input);
        runs += 1;
    }
    eprintln!("Done {runs} runs in {} second(s)", started.elapsed().as_secs());
    Ok(fs::remove_file(record_path)?)
}

fn files(path: &Path) -> Vec<PathBuf> {
    let Ok(entries) = fs::read_dir(path) else { return vec![path.to_owned()] };
    let mut files = Vec::from_iter(entries.flatten().flat_map(|entry| files(&entry.path())));
    files.sort();
    files
}

fn input(random: &mut Rng, corpus: &[Vec<u8>]) -> Vec<u8> {
    let mut noise = vec![0; 64 << random.usize(..7)];
    random.fill(&mut noise);
    let Some(mut input) = random.choice(corpus).filter(|_| random.bool()).cloned() else {
        return noise;
    };
    for _ in 0..random.usize(1..4) {
        let donor = random.choice(corpus).unwrap_or(&noise);
        let [cut, graft] = [input.len(), donor.len()].map(|len| {
            let start = random.usize(..=len);
            start..len.min(start + random.usize(..24))
        });
        input.splice(cut, donor[graft].iter().copied());
    }
    input
}
