//! HotSpot's map of compiled code. It is read while the JVM changes it, which is safe because the code cache
//! never gives memory back, and every read here is checked to lie within it.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crate::Result;
use crate::vm::Vm;

/// In a heap's segment map, a segment that holds no block.
const FREE: u8 = 0xFF;

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub enum Kind {
    /// Outside the code cache.
    #[default]
    Native,
    /// The JVM's own generated code: intrinsics, adapters and the like.
    Stub,
    Interpreted,
    Compiled,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Frame {
    pub kind: Kind,
    /// The `Method*`, or for native code the program counter.
    pub address: usize,
    /// The compile id, the tier and whether it is an OSR compilation.
    pub id: u32,
    pub tier: u8,
    pub osr: bool,
}

impl Frame {
    pub fn to_words(self) -> [u64; 2] {
        let flags = u32::from_le_bytes([self.kind as u8, self.tier, self.osr.into(), 0]);
        [self.address as u64, u64::from(self.id) << 32 | u64::from(flags)]
    }

    pub fn from_words([address, rest]: [u64; 2]) -> Self {
        let [kind, tier, osr, _] = (rest as u32).to_le_bytes();
        let kind = [Kind::Native, Kind::Stub, Kind::Interpreted, Kind::Compiled][usize::from(kind & 3)];
        Self { kind, address: address as usize, id: (rest >> 32) as u32, tier, osr: osr != 0 }
    }
}

/// The piece of generated code around an address.
pub struct Blob {
    pub frame: Frame,
    /// The bytes of its stack frame; 0 where it has none of a fixed size.
    pub frame_size: usize,
    /// Whether the frame is built by the time that the address is reached.
    pub has_frame: bool,
}

/// Memory that the JVM commits bit by bit.
struct Space {
    start: usize,
    /// Where the JVM keeps the end of the committed part, which only rises.
    end: usize,
}

struct Heap {
    memory: Space,
    /// A byte for each segment of a block: how many segments to go back towards its first.
    map: Space,
    segment_shift: u32,
}

pub struct CodeCache {
    heaps: Vec<Heap>,
    interpreter: Range<usize>,
    /// The address of the text "nmethod", which is the name of every compiled method's blob.
    nmethod_name: AtomicUsize,
    block: BlockLayout,
}

/// Offsets from the start of a heap's block, which is a header and then a blob.
struct BlockLayout {
    length: usize,
    used: usize,
    name: usize,
    frame_size: usize,
    frame_complete: usize,
    code: CodeStart,
    method: usize,
    id: usize,
    tier: usize,
    entry_bci: usize,
    blob: usize,
}

/// A blob holds where its instructions begin as an address from JDK 9 to 22, and otherwise as an offset.
enum CodeStart {
    Address(usize),
    Offset(usize),
}

impl Space {
    fn new(vm: &Vm, space: usize) -> Result<Self> {
        Ok(Self { start: vm.field(space, "VirtualSpace::_low")?, end: space + vm.offset("VirtualSpace::_high")? })
    }

    fn read<T: Copy>(&self, address: usize) -> Option<T> {
        // SAFETY: a field of the JVM's CodeHeap, which lives as long as the process.
        let end = unsafe { (self.end as *const usize).read_volatile() };
        let is_inside = address >= self.start && address.saturating_add(size_of::<T>()) <= end;
        // SAFETY: committed memory, and fields are aligned.
        is_inside.then(|| unsafe { (address as *const T).read_volatile() })
    }
}

impl Heap {
    fn read<T: Copy>(&self, address: usize) -> Option<T> {
        self.memory.read(address)
    }

    fn block_around(&self, address: usize) -> Option<usize> {
        let mut segment = address.checked_sub(self.memory.start)? >> self.segment_shift;
        loop {
            match self.map.read(self.map.start.checked_add(segment)?)? {
                FREE => return None,
                0 => return Some(self.memory.start + (segment << self.segment_shift)),
                back => segment = segment.checked_sub(back.into())?,
            }
        }
    }
}

impl CodeCache {
    pub fn new(vm: &Vm) -> Result<Self> {
        let (memory, map) = (vm.offset("CodeHeap::_memory")?, vm.offset("CodeHeap::_segmap")?);
        let heap = |heap: usize| {
            Ok(Heap {
                memory: Space::new(vm, heap + memory)?,
                map: Space::new(vm, heap + map)?,
                segment_shift: vm.field(heap, "CodeHeap::_log2_segment_size")?,
            })
        };
        let heaps = match vm.global::<usize>("CodeCache::_heaps") {
            Ok(list) => {
                let count: u32 = vm.field(list, "GrowableArrayBase::_len|GenericGrowableArray::_len")?;
                let data: usize = vm.field(list, "GrowableArray<int>::_data")?;
                (0..count as usize).map(|at| heap(vm.read(data + at * size_of::<usize>())?)).collect::<Result<_>>()?
            }
            Err(_) => vec![heap(vm.global("CodeCache::_heap")?)?],
        };
        let queue: usize = vm.global("AbstractInterpreter::_code")?;
        let start: usize = vm.field(queue, "StubQueue::_stub_buffer")?;
        let interpreter = start..start + vm.field::<u32>(queue, "StubQueue::_buffer_limit")? as usize;
        Ok(Self { heaps, interpreter, nmethod_name: AtomicUsize::new(0), block: BlockLayout::new(vm)? })
    }

    pub fn is_interpreter(&self, address: usize) -> bool {
        self.interpreter.contains(&address)
    }

    pub fn blob_at(&self, address: usize) -> Option<Blob> {
        let (heap, block) = self.heaps.iter().find_map(|heap| Some((heap, heap.block_around(address)?)))?;
        let layout = &self.block;
        heap.read::<u8>(block + layout.used).filter(|&used| used != 0)?;
        let frame = match heap.read::<usize>(block + layout.name)? == self.nmethod_name.load(Relaxed) {
            true => Frame {
                kind: Kind::Compiled,
                address: heap.read(block + layout.method)?,
                id: heap.read(block + layout.id)?,
                tier: heap.read(block + layout.tier)?,
                osr: heap.read::<i32>(block + layout.entry_bci)? >= 0,
            },
            false => Frame { kind: Kind::Stub, ..Frame::default() },
        };
        let code = match layout.code {
            CodeStart::Address(field) => heap.read(block + field)?,
            CodeStart::Offset(field) => block + layout.blob + heap.read::<u32>(block + field)? as usize,
        };
        // The field has 16 bits from JDK 23, and a prologue is never longer.
        let prologue = heap.read::<i16>(block + layout.frame_complete)?.max(0) as usize;
        let frame_size = heap.read::<i32>(block + layout.frame_size)?.max(0) as usize * size_of::<usize>();
        Some(Blob { frame, frame_size, has_frame: frame_size > 0 && address >= code.saturating_add(prologue) })
    }

    /// The compile ids of all that is installed now.
    pub fn installed(&self, vm: &Vm) -> Vec<u32> {
        let mut ids = Vec::new();
        for heap in &self.heaps {
            let mut block = heap.memory.start;
            while let Some(segments) = heap.read::<u32>(block + self.block.length) {
                if heap.block_around(block) != Some(block) {
                    block += 1 << heap.segment_shift;
                    continue;
                }
                if self.nmethod_name.load(Relaxed) == 0
                    && let Some(name) = heap.read(block + self.block.name)
                    && vm.read(name) == Ok(*b"nmethod\0")
                {
                    self.nmethod_name.store(name, Relaxed);
                }
                ids.extend(self.blob_at(block).map(|blob| blob.frame.id));
                block += (segments.max(1) as usize) << heap.segment_shift;
            }
        }
        ids
    }
}

impl BlockLayout {
    fn new(vm: &Vm) -> Result<Self> {
        let blob = vm.size_of("HeapBlock")?;
        let in_blob = |field: &str| vm.offset(field).map(|offset| blob + offset);
        Ok(Self {
            length: vm.offset("HeapBlock::Header::_length")?,
            used: vm.offset("HeapBlock::Header::_used")?,
            name: in_blob("CodeBlob::_name")?,
            frame_size: in_blob("CodeBlob::_frame_size")?,
            frame_complete: in_blob("CodeBlob::_frame_complete_offset")?,
            code: in_blob("CodeBlob::_code_begin")
                .map(CodeStart::Address)
                .or_else(|_| in_blob("CodeBlob::_code_offset").map(CodeStart::Offset))?,
            method: in_blob("nmethod::_method|CompiledMethod::_method")?,
            id: in_blob("nmethod::_compile_id")?,
            tier: in_blob("nmethod::_comp_level")?,
            entry_bci: in_blob("nmethod::_entry_bci")?,
            blob,
        })
    }
}
