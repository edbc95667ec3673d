//! The few functions of JNI and JVMTI that the sampler calls, by their places in the specifications' tables.

use std::ffi::{CStr, CString, c_char, c_void};
use std::ptr::null_mut;
use std::sync::OnceLock;

use crate::Result;

pub const JNI_VERSION: i32 = 0x0001_0008;
const JVMTI_VERSION: i32 = 0x3001_0000;

#[derive(Clone, Copy)]
pub enum Event {
    VmInit = 50,
    ThreadStart = 52,
    ClassFileLoad = 54,
}

/// A global reference to its class, and its id.
#[derive(Clone, Copy)]
pub struct StaticMethod(usize, usize);

pub type Object = *mut c_void;

/// `JavaVM*`, `JNIEnv*` and `jvmtiEnv*`: each points to a pointer to a table of functions.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Machine(*const *const usize);
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Env(*const *const usize);
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Tools(*const *const usize);

/// Calls the function at some place in an interface's table.
macro_rules! call {
    ($interface:expr, $place:literal ($($argument:expr => $kind:ty),*) -> $result:ty) => {{
        // SAFETY: the place and the types are those of the specification, and the JVM gave the interface.
        unsafe {
            let function = std::mem::transmute::<usize, extern "system" fn(Self $(, $kind)*) -> $result>(*(*$interface.0).add($place));
            function($interface $(, $argument)*)
        }
    }};
}

impl Machine {
    fn interface(self, version: i32) -> Option<*const *const usize> {
        let mut found = std::ptr::null();
        (call!(self, 6(&mut found => &mut *const *const usize, version => i32) -> i32) == 0).then_some(found)
    }

    pub fn env(self) -> Option<Env> {
        self.interface(JNI_VERSION).map(Env)
    }

    /// Each call gives one with callbacks of its own.
    pub fn tools(self) -> Result<Tools> {
        self.interface(JVMTI_VERSION).map(Tools).ok_or_else(|| "this JVM has no JVMTI".to_owned())
    }
}

impl Env {
    fn class(self, name: &CStr) -> Object {
        call!(self, 6(name.as_ptr() => *const c_char) -> Object)
    }

    fn field(self, class: &CStr, name: &CStr, kind: &CStr) -> usize {
        let class = self.class(class);
        call!(self, 94(class => Object, name.as_ptr() => *const c_char, kind.as_ptr() => *const c_char) -> usize)
    }

    /// Binds native methods, each given by its name, its signature and its code.
    pub fn register(self, class: &CStr, methods: &[(&CStr, &CStr, *const c_void)]) -> bool {
        let entry =
            |&(name, signature, code): &(&CStr, &CStr, _)| [name.as_ptr().cast(), signature.as_ptr().cast(), code];
        let (class, table): (_, Vec<[*const c_void; 3]>) = (self.class(class), methods.iter().map(entry).collect());
        !class.is_null()
            && call!(self, 215(class => Object, table.as_ptr() => *const [*const c_void; 3], table.len() as i32 => i32) -> i32)
                == 0
    }

    /// Defines a class in the boot loader.
    pub fn define_class(self, bytes: &[u8]) -> bool {
        let (name, loader) = (std::ptr::null(), null_mut());
        let class = call!(self, 5(name => *const c_char, loader => Object, bytes.as_ptr() => *const u8, bytes.len() as i32 => i32) -> Object);
        self.clear_exception();
        !class.is_null()
    }

    pub fn static_method(self, class: &CStr, name: &CStr, signature: &CStr) -> Option<StaticMethod> {
        let class = Some(self.class(class)).filter(|class| !class.is_null())?;
        let id = call!(self, 113(class => Object, name.as_ptr() => *const c_char, signature.as_ptr() => *const c_char) -> usize);
        (id != 0).then(|| StaticMethod(call!(self, 21(class => Object) -> usize), id))
    }

    /// Calls a method that takes objects and gives one; none for null, or if it throws.
    pub fn call(self, StaticMethod(class, id): StaticMethod, arguments: &[Object]) -> Option<Object> {
        let result = call!(self, 116(class => usize, id => usize, arguments.as_ptr() => *const Object) -> Object);
        self.clear_exception();
        (!result.is_null()).then_some(result)
    }

    pub fn clear_exception(self) {
        call!(self, 17() -> ());
    }

    /// What `setAccessible(true)` does, without its check of modules.
    pub fn make_accessible(self, member: Object) {
        let field = self.field(c"java/lang/reflect/AccessibleObject", c"override", c"Z");
        if field != 0 {
            call!(self, 105(member => Object, field => usize, 1 => u8) -> ());
        }
    }

    pub fn string(self, text: &str) -> Object {
        let text = CString::new(text).unwrap_or_default();
        call!(self, 167(text.as_ptr() => *const c_char) -> Object)
    }

    pub fn array(self, bytes: &[u8]) -> Object {
        let array = call!(self, 176(bytes.len() as i32 => i32) -> Object);
        if !array.is_null() {
            call!(self, 208(array => Object, 0 => i32, bytes.len() as i32 => i32, bytes.as_ptr() => *const u8) -> ());
        }
        array
    }

    pub fn bytes(self, array: Object) -> Vec<u8> {
        let mut bytes = vec![0; call!(self, 171(array => Object) -> i32) as usize];
        call!(self, 200(array => Object, 0 => i32, bytes.len() as i32 => i32, bytes.as_mut_ptr() => *mut u8) -> ());
        bytes
    }

    pub fn text(self, string: Object) -> String {
        let chars = call!(self, 169(string => Object, null_mut() => *mut u8) -> *const c_char);
        // SAFETY: GetStringUTFChars gives a C string, which is released below.
        let text = unsafe { CStr::from_ptr(chars) }.to_string_lossy().into_owned();
        call!(self, 170(string => Object, chars => *const c_char) -> ());
        text
    }

    /// Null, or the error as a Java string.
    pub fn complaint(self, result: Result<()>) -> Object {
        result.err().map_or(null_mut(), |error| self.string(&error))
    }

    /// HotSpot's `JavaThread*` behind a `java.lang.Thread`; 0 for one that is virtual or has ended.
    pub fn native_thread(self, thread: Object) -> usize {
        static FIELD: OnceLock<usize> = OnceLock::new();
        let field = *FIELD.get_or_init(|| self.field(c"java/lang/Thread", c"eetop", c"J"));
        if field == 0 { 0 } else { call!(self, 101(thread => Object, field => usize) -> usize) }
    }

    pub fn tools(self) -> Result<Tools> {
        let mut machine = Machine(std::ptr::null());
        checked(call!(self, 219(&mut machine => &mut Machine) -> i32))?;
        machine.tools()
    }
}

#[repr(C)]
struct ThreadInfo {
    name: *mut c_char,
    priority: i32,
    is_daemon: u8,
    group: Object,
    loader: Object,
}

fn checked(error: i32) -> Result<()> {
    if error == 0 { Ok(()) } else { Err(format!("JVMTI gave error {error}")) }
}

impl Tools {
    /// Each function must have the type that the specification gives for its event.
    pub fn set_callbacks(self, callbacks: &[(Event, *const c_void)]) -> Result<()> {
        let mut table = [std::ptr::null(); 5];
        callbacks.iter().for_each(|&(event, function)| table[event as usize - Event::VmInit as usize] = function);
        checked(call!(self, 121(&table => &[*const c_void; 5], size_of_val(&table) as i32 => i32) -> i32))
    }

    pub fn enable(self, event: Event) -> Result<()> {
        checked(call!(self, 1(1 => i32, event as i32 => i32, null_mut() => Object) -> i32))
    }

    /// A copy in memory that the JVM will free.
    pub fn copy(self, bytes: &[u8]) -> Option<*mut u8> {
        let mut copy = null_mut();
        checked(call!(self, 45(bytes.len() as i64 => i64, &mut copy => &mut *mut u8) -> i32)).ok()?;
        // SAFETY: Allocate gave this many bytes.
        unsafe { std::ptr::copy_nonoverlapping(bytes.as_ptr(), copy, bytes.len()) };
        Some(copy)
    }

    pub fn threads(self) -> Result<Vec<Object>> {
        let (mut count, mut list) = (0, null_mut());
        checked(call!(self, 3(&mut count => &mut i32, &mut list => &mut *mut Object) -> i32))?;
        // SAFETY: GetAllThreads gave this many.
        let threads = unsafe { std::slice::from_raw_parts(list, count as usize) }.to_vec();
        self.free(list.cast());
        Ok(threads)
    }

    pub fn name_of(self, thread: Object) -> Result<String> {
        let mut info =
            ThreadInfo { name: null_mut(), priority: 0, is_daemon: 0, group: null_mut(), loader: null_mut() };
        checked(call!(self, 8(thread => Object, &mut info => &mut ThreadInfo) -> i32))?;
        // SAFETY: GetThreadInfo gives a C string, which is freed below.
        let name = unsafe { CStr::from_ptr(info.name) }.to_string_lossy().into_owned();
        self.free(info.name.cast());
        Ok(name)
    }

    fn free(self, memory: *mut c_void) {
        call!(self, 46(memory => *mut c_void) -> i32);
    }
}
