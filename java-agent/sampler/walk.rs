//! Walks the Java frames of an interrupted thread. Frames have the same shape on x86-64 and AArch64: the return
//! address and the saved frame pointer lie just below the caller's frame. A walk ends at the first thing that
//! does not fit, so a thread caught between two frames gives its top frame alone.

use crate::Registers;
use crate::code::{CodeCache, Frame, Kind};

/// The most frames that are visited, which bounds the handler's time to some microseconds.
pub const DEEPEST: usize = 96;
const WORD: usize = size_of::<usize>();

/// The part of a thread's stack that is in use.
struct Stack {
    top: usize,
    base: usize,
}

impl Stack {
    /// The word that lies `words` above an address.
    fn read(&self, address: usize, words: isize) -> Option<usize> {
        let address = address.checked_add_signed(words * WORD as isize)?;
        let is_inside = address >= self.top && address < self.base && address.is_multiple_of(WORD);
        // SAFETY: the thread's own stack, above the frames of the handler that is running on it.
        is_inside.then(|| unsafe { (address as *const usize).read() })
    }

    /// The caller, given where its frame begins.
    fn caller_at(&self, sp: usize) -> Option<Registers> {
        Some(Registers { pc: self.read(sp, -1)?, sp, fp: self.read(sp, -2)?, link: None })
    }

    /// The caller of code that has pushed nothing.
    fn caller_of_leaf(&self, at: Registers) -> Option<Registers> {
        match at.link {
            Some(pc) => Some(Registers { pc, link: None, ..at }),
            None => Some(Registers { pc: self.read(at.sp, 0)?, sp: at.sp + WORD, ..at }),
        }
    }
}

/// Fills `frames` from the top of the stack, each frame once, and counts them.
pub fn walk(code: &CodeCache, registers: Registers, stack_base: usize, frames: &mut [Frame; DEEPEST]) -> usize {
    // Native code may have switched to a stack of its own, and no thread's is this large.
    let is_own_stack = stack_base.checked_sub(registers.sp).is_some_and(|used| used < 1 << 30);
    let stack = Stack { top: registers.sp, base: if is_own_stack { stack_base } else { 0 } };
    frames[0] = Frame { address: registers.pc, ..Frame::default() };
    let (mut depth, mut next) = (0, Some(registers));
    for visited in 0..DEEPEST {
        let Some((frame, caller)) = next.and_then(|at| step(code, &stack, at, visited == 0)) else { break };
        if !frames[..depth].contains(&frame) {
            frames[depth] = frame;
            depth += 1;
        }
        next = caller;
    }
    depth.max(1)
}

/// The frame at some registers, and the registers of its caller.
fn step(code: &CodeCache, stack: &Stack, at: Registers, is_top: bool) -> Option<(Frame, Option<Registers>)> {
    if code.is_interpreter(at.pc) {
        // Below an interpreted frame's pointer lie the caller's stack pointer and, two further, the method.
        let frame = Frame { kind: Kind::Interpreted, address: stack.read(at.fp, -3).unwrap_or(0), ..Frame::default() };
        let caller =
            || Some(Registers { sp: stack.read(at.fp, -1)?, ..stack.caller_at(at.fp.checked_add(2 * WORD)?)? });
        return Some((frame, caller().filter(|caller| caller.sp > at.sp)));
    }
    let blob = code.blob_at(at.pc)?;
    let by_size = || stack.caller_at(at.sp.checked_add(blob.frame_size).filter(|_| blob.has_frame)?);
    if !is_top {
        return Some((blob.frame, by_size()));
    }
    let is_java = |caller: &Registers| {
        code.is_interpreter(caller.pc) || code.blob_at(caller.pc).is_some_and(|blob| blob.frame.kind == Kind::Compiled)
    };
    // The top frame may be in its prologue or epilogue, or be a stub's, which is linked by the frame pointer.
    let half_built = stack.caller_at(at.sp + 2 * WORD);
    let linked =
        at.fp.checked_add(2 * WORD).filter(|_| blob.frame.kind == Kind::Stub).and_then(|sp| stack.caller_at(sp));
    let guesses = [by_size(), stack.caller_of_leaf(at), half_built, linked];
    Some((blob.frame, guesses.into_iter().flatten().find(is_java)))
}
