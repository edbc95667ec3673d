//! Times a fixed piece of code on the core that the benchmark is on.

use crate::posix;

/// Turns of the loop: some 500 ns, which is many steps of the clock, and a ten-thousandth of a period.
/// Stored runs are compared with new ones, so the loop must stay as it is.
const TURNS: usize = 200;

/// In nanoseconds. Instructions that do nothing are limited only by how many the core takes in at once, which a
/// hyperthread shares with its sibling. They read no data, so they leave the benchmark's in the caches.
pub fn time() -> u32 {
    // The first turns fetch the code.
    idle(TURNS / 10);
    let start = posix::now();
    idle(TURNS);
    (posix::now() - start).try_into().unwrap_or(u32::MAX)
}

#[inline(never)]
fn idle(turns: usize) {
    for _ in 0..turns {
        // SAFETY: it does nothing.
        unsafe { std::arch::asm!(".rept 64", "nop", ".endr", options(nomem, nostack, preserves_flags)) };
    }
}
