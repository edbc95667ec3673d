//! HotSpot's own description of its data, which it exports for its debugger, and checked reads
//! of that data. Nothing here is for the signal handler.

use std::collections::HashMap;
use std::ffi::CStr;

use crate::{Result, os, posix};

pub struct Vm {
    memory: os::Memory,
    /// By `Type::field`: the offset of a field, or the address of a static one.
    fields: HashMap<String, usize>,
    sizes: HashMap<String, usize>,
    /// The JVM's shared library.
    pub library: String,
}

/// Data for which any bytes are a value.
pub trait Plain: Copy + Default {}
impl Plain for u8 {}
impl Plain for u16 {}
impl Plain for u32 {}
impl Plain for i32 {}
impl Plain for usize {}
impl Plain for [u8; 8] {}

/// One of the exported tables: entries of equal size, up to one without a name.
struct Table {
    first: usize,
    /// The start of the names of the symbols that give its layout.
    prefix: &'static str,
}

fn exported(name: &str) -> Result<usize> {
    let address = posix::symbol(name).ok_or_else(|| format!("this JVM is not HotSpot: it does not export {name}"))?;
    // SAFETY: each of these symbols is a pointer or a 64-bit number.
    Ok(unsafe { *(address as *const usize) })
}

/// # Safety
/// `field` holds a pointer to a C string that outlives the call, or null.
unsafe fn text_at(field: usize) -> Option<String> {
    // SAFETY: by the caller's promise.
    unsafe {
        let pointer = *(field as *const *const std::ffi::c_char);
        (!pointer.is_null()).then(|| CStr::from_ptr(pointer).to_string_lossy().into_owned())
    }
}

impl Table {
    fn column(&self, name: &str) -> Result<usize> {
        exported(&format!("{}Entry{name}Offset", self.prefix))
    }

    /// Each entry's address, with the text in one of its columns.
    fn entries(&self, column: &str) -> Result<impl Iterator<Item = (usize, String)> + use<>> {
        let (stride, column) = (exported(&format!("{}EntryArrayStride", self.prefix))?, self.column(column)?);
        // SAFETY: the JVM's static table, read as it describes it.
        Ok((self.first..).step_by(stride).map_while(move |entry| Some((entry, unsafe { text_at(entry + column) }?))))
    }
}

impl Vm {
    pub fn find() -> Result<Self> {
        let table = |symbol: &str, prefix| exported(symbol).map(|first| Table { first, prefix });
        let structs = table("gHotSpotVMStructs", "gHotSpotVMStruct")?;
        let library = posix::library_at(structs.first).unwrap_or_default();
        let mut vm = Self { memory: os::Memory::open()?, fields: HashMap::new(), sizes: HashMap::new(), library };
        let [name, is_static, offset, address] =
            ["FieldName", "IsStatic", "Offset", "Address"].map(|it| structs.column(it));
        let (name, is_static, offset, address) = (name?, is_static?, offset?, address?);
        for (entry, owner) in structs.entries("TypeName")? {
            // SAFETY: as in `entries`.
            let (name, place) = unsafe {
                let column = if *((entry + is_static) as *const i32) == 0 { offset } else { address };
                (text_at(entry + name).unwrap_or_default(), *((entry + column) as *const usize))
            };
            vm.fields.insert(format!("{owner}::{name}"), place);
        }
        let types = table("gHotSpotVMTypes", "gHotSpotVMType")?;
        let size = types.column("Size")?;
        // SAFETY: as in `entries`.
        vm.sizes.extend(
            types.entries("TypeName")?.map(|(entry, name)| (name, unsafe { *((entry + size) as *const usize) })),
        );
        Ok(vm)
    }

    /// `names` are the ones that a field has had in different versions, with `|` between them.
    pub fn offset(&self, names: &str) -> Result<usize> {
        look_up(&self.fields, names)
    }

    pub fn size_of(&self, names: &str) -> Result<usize> {
        look_up(&self.sizes, names)
    }

    /// Fails, and does not crash, where nothing is mapped.
    pub fn read<T: Plain>(&self, address: usize) -> Result<T> {
        let mut value = T::default();
        // SAFETY: the bytes of a value for which any bytes will do.
        let bytes = unsafe { std::slice::from_raw_parts_mut((&raw mut value).cast(), size_of::<T>()) };
        self.memory.read(address, bytes).map(|()| value)
    }

    pub fn field<T: Plain>(&self, object: usize, names: &str) -> Result<T> {
        self.read(object.wrapping_add(self.offset(names)?))
    }

    pub fn global<T: Plain>(&self, names: &str) -> Result<T> {
        self.field(0, names)
    }

    /// A method's `package.Class.name`, and its bytes of bytecode.
    pub fn method(&self, method: usize) -> Result<(String, u16)> {
        let constant: usize = self.field(method, "Method::_constMethod")?;
        let pool: usize = self.field(constant, "ConstMethod::_constants")?;
        let class = self.symbol(self.field(self.field(pool, "ConstantPool::_pool_holder")?, "Klass::_name")?)?;
        let index: u16 = self.field(constant, "ConstMethod::_name_index")?;
        // A constant pool's entries follow it.
        let entry = pool.wrapping_add(self.size_of("ConstantPool")? + usize::from(index) * size_of::<usize>());
        let name = self.symbol(self.read(entry)?)?;
        Ok((format!("{}.{name}", class.replace('/', ".")), self.field(constant, "ConstMethod::_code_size")?))
    }

    /// How often a method has been called and has turned a loop: before it had a profile, and since.
    pub fn counters(&self, method: usize) -> Result<[[u32; 2]; 2]> {
        // A counter's lowest bit is a carry, and up to JDK 14 two more are a state.
        let shift = if self.global::<i32>("Abstract_VM_Version::_vm_major_version")? >= 15 { 1 } else { 3 };
        // A profile's two counters are not exported. From JDK 9 to 25, two more numbers lie between them and this field.
        let in_profile = self.offset("MethodData::_tenure_traps")? - 4 * size_of::<u32>();
        let pair = |holder: &str, offset: usize| -> Result<[u32; 2]> {
            let count = |at: usize| self.read::<u32>(at).map(|counter| counter >> shift);
            match self.field::<usize>(method, holder)? {
                0 => Ok([0, 0]),
                holder => {
                    Ok([count(holder.wrapping_add(offset))?, count(holder.wrapping_add(offset + size_of::<u32>()))?])
                }
            }
        };
        let before = pair("Method::_method_counters", self.offset("MethodCounters::_invocation_counter")?)?;
        Ok([before, pair("Method::_method_data", in_profile)?])
    }

    /// Where the value of each of the JVM's flags is kept.
    pub fn flags(&self) -> Result<HashMap<String, usize>> {
        let either = |name: &str| format!("JVMFlag{name}|Flag{name}");
        let (first, count) = (self.global::<usize>(&either("::flags"))?, self.global(&either("::numFlags"))?);
        let (name, value) = (self.offset(&either("::_name"))?, self.offset(&either("::_addr"))?);
        let flags = (first..).step_by(self.size_of(&either(""))?).take(count);
        // SAFETY: the JVM's static table of flags, whose last entry has no name.
        Ok(flags
            .map_while(|flag| unsafe { Some((text_at(flag + name)?, *((flag + value) as *const usize))) })
            .collect())
    }

    /// The value of a flag that holds text.
    pub fn text(&self, flag: usize) -> String {
        // SAFETY: such a flag is set at start-up.
        unsafe { text_at(flag) }.unwrap_or_default()
    }

    fn symbol(&self, symbol: usize) -> Result<String> {
        let mut bytes = vec![0; self.field::<u16>(symbol, "Symbol::_length")?.min(1000).into()];
        self.memory.read(symbol.wrapping_add(self.offset("Symbol::_body")?), &mut bytes)?;
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }
}

fn look_up(table: &HashMap<String, usize>, names: &str) -> Result<usize> {
    let found = names.split('|').find_map(|name| table.get(name).copied());
    found.ok_or_else(|| {
        format!("this JVM does not describe {names}; warmgate knows HotSpot's server VM from JDK 8 to 25")
    })
}
