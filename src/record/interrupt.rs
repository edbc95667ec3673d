//! The user's request to stop.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::{io, thread};

use anyhow::Result;
use crossbeam_channel::Receiver;
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

/// Catches Ctrl-C, SIGTERM and SIGHUP from its creation on.
pub struct Interrupt {
    /// Set in the signal handler itself, so before any child can be seen to die of the same signal.
    raised: Arc<AtomicBool>,
    pub(crate) wakeups: Receiver<()>,
}

impl Interrupt {
    pub fn catch() -> Result<Self> {
        let raised = Arc::default();
        // Under nohup a hangup is ignored and output is redirected; it should then stay ignored.
        let on_terminal = io::IsTerminal::is_terminal(&io::stdout());
        let caught: Vec<_> = [SIGINT, SIGTERM].into_iter().chain(on_terminal.then_some(SIGHUP)).collect();
        for &signal in &caught {
            signal_hook::flag::register(signal, Arc::clone(&raised))?;
        }
        let mut signals = signal_hook::iterator::Signals::new(caught)?;
        let (sender, wakeups) = crossbeam_channel::bounded(1);
        thread::spawn(move || signals.forever().for_each(|_| _ = sender.try_send(())));
        Ok(Self { raised, wakeups })
    }

    pub fn is_raised(&self) -> bool {
        self.raised.load(Ordering::SeqCst)
    }
}
