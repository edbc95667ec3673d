//! The samples of one iteration. Signal handlers append to it without a lock, and it is read once they are shut out.

use std::sync::OnceLock;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};

use crate::code::Frame;
use crate::walk::DEEPEST;
use crate::{Result, posix, yardstick};

/// 256 MB of address space, of which only what is written takes memory. It holds about a million samples.
const WORDS: usize = 32 << 20;

static STORE: OnceLock<Box<[AtomicU64]>> = OnceLock::new();
static USED: AtomicUsize = AtomicUsize::new(0);
static IS_OPEN: AtomicBool = AtomicBool::new(false);
static WRITERS: AtomicUsize = AtomicUsize::new(0);

pub struct Sample {
    /// On the clock of `System.nanoTime()`.
    pub t: i64,
    /// How many periods it stands for.
    pub ticks: u32,
    /// The nanoseconds that the yardstick took.
    pub yardstick: u32,
    /// From the top of the stack.
    pub frames: Vec<Frame>,
}

pub fn open() {
    // SAFETY: zero is a valid AtomicU64.
    STORE.get_or_init(|| unsafe { Box::new_zeroed_slice(WORDS).assume_init() });
    USED.store(0, SeqCst);
    IS_OPEN.store(true, SeqCst);
}

pub fn is_empty() -> bool {
    USED.load(SeqCst) == 0
}

/// Appends the frames that `walk` fills in and counts.
pub fn record(ticks: usize, walk: impl FnOnce(&mut [Frame; DEEPEST]) -> usize) {
    WRITERS.fetch_add(1, SeqCst);
    if let Some(store) = STORE.get().filter(|_| IS_OPEN.load(SeqCst)) {
        let mut frames = [Frame::default(); DEEPEST];
        let depth = walk(&mut frames);
        let length = 3 + 2 * depth;
        let start = USED.fetch_add(length, SeqCst);
        let head = [posix::now() as u64, (ticks as u64) << 32 | depth as u64, yardstick::time().into()];
        let words = head.into_iter().chain(frames[..depth].iter().flat_map(|frame| frame.to_words()));
        for (slot, word) in store.get(start..start + length).unwrap_or_default().iter().zip(words) {
            slot.store(word, Relaxed);
        }
    }
    WRITERS.fetch_sub(1, SeqCst);
}

/// Stops recording, and gives what was recorded since [`open`].
pub fn close() -> Result<impl Iterator<Item = Sample>> {
    IS_OPEN.store(false, SeqCst);
    while WRITERS.load(SeqCst) > 0 {
        std::thread::yield_now();
    }
    let used = STORE.get().and_then(|store| store.get(..USED.load(SeqCst)));
    let used = used.ok_or("an iteration gave more samples than fit; shorten the iterations")?;
    let mut words = used.iter().map(|word| word.load(Relaxed));
    Ok(std::iter::from_fn(move || {
        let (t, counts, yardstick) = (words.next()?, words.next()?, words.next()? as u32);
        let frames = (0..counts as u32).map(|_| Some(Frame::from_words([words.next()?, words.next()?])));
        Some(Sample { t: t as i64, ticks: (counts >> 32) as u32, yardstick, frames: frames.collect::<Option<_>>()? })
    }))
}
