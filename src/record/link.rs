//! The private channel to the agents: loopback, behind a token that only the user can read.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use crossbeam_channel::Sender;

use super::Input;
use super::message::Message;
use crate::timeline::event::JvmId;

const LONGEST_MESSAGE: u64 = 16 << 20;

pub struct Listener {
    pub port: u16,
    pub token: String,
    closed: Arc<AtomicBool>,
}

/// The way back to one JVM.
pub struct Answers(TcpStream);

impl Listener {
    pub fn open(inputs: Sender<Input>) -> Result<Self> {
        let socket = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))
            .context("cannot listen on loopback, which JMH needs as well")?;
        let token = format!("{:016x}{:016x}", getrandom::u64()?, getrandom::u64()?);
        let listener = Self { port: socket.local_addr()?.port(), token: token.clone(), closed: Arc::default() };
        let closed = listener.closed.clone();
        thread::spawn(move || {
            for (jvm, stream) in (1..).zip(socket.incoming().flatten()).take_while(|_| !closed.load(Ordering::Relaxed))
            {
                let (token, inputs) = (token.clone(), inputs.clone());
                thread::spawn(move || {
                    if admit(jvm, &stream, &token, &inputs).is_ok() {
                        relay(jvm, &stream, &inputs);
                    }
                });
            }
        });
        Ok(listener)
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        self.closed.store(true, Ordering::Relaxed);
        // Wakes the accepting thread, which then closes the port.
        _ = TcpStream::connect((Ipv4Addr::LOCALHOST, self.port));
    }
}

fn admit(jvm: JvmId, mut stream: &TcpStream, token: &str, inputs: &Sender<Input>) -> Result<()> {
    let mut given = vec![0; token.len()];
    stream.set_read_timeout(Some(Duration::from_secs(30)))?;
    stream.read_exact(&mut given)?;
    ensure!(given == token.as_bytes());
    stream.set_read_timeout(None)?;
    stream.set_nodelay(true)?;
    ensure!(inputs.send(Input::Connected(jvm, Answers(stream.try_clone()?))).is_ok());
    Ok(())
}

fn relay(jvm: JvmId, stream: &TcpStream, inputs: &Sender<Input>) {
    let mut reader = BufReader::new(stream);
    let mut line = Vec::new();
    // A line without its end is what a killed JVM leaves.
    while reader.by_ref().take(LONGEST_MESSAGE).read_until(b'\n', &mut line).is_ok() && line.ends_with(b"\n") {
        let parsed = Message::parse(&line);
        let is_understood = parsed.is_ok();
        let mut message = parsed.unwrap_or_else(|error| Message::Problem {
            message: format!("the agent's message was not understood: {error}"),
        });
        if let Message::Class(file) = &mut message {
            _ = reader.by_ref().take(file.length).read_to_end(&mut file.bytes);
        }
        if inputs.send(Input::Message(jvm, message)).is_err() || !is_understood {
            break;
        }
        line.clear();
    }
    _ = inputs.send(Input::Disconnected(jvm));
}

impl Answers {
    /// A JVM that cannot be reached has died, which its reader reports.
    pub fn send(&mut self, answer: &[u8]) {
        _ = self.0.write_all(&[&(answer.len() as u32).to_be_bytes(), answer].concat());
    }
}

impl Drop for Answers {
    /// Releases an agent that is waiting for an answer.
    fn drop(&mut self) {
        _ = self.0.shutdown(std::net::Shutdown::Both);
    }
}
