package warmgate;

import java.lang.instrument.Instrumentation;
import java.lang.reflect.AccessibleObject;
import java.util.Collections;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;

/**
 * Makes members of the JDK and of Truffle accessible without the native library. Their packages are opened only to a copy of Key in a class
 * loader of its own: the agent shares its module with the benchmark, which must not find more open than it would have.
 */
final class Opener extends ClassLoader {
    private static Consumer<AccessibleObject> key;

    /** Public, since the copy is in another run-time package. */
    public static final class Key implements Consumer<AccessibleObject> {
        @Override
        public void accept(AccessibleObject member) {
            member.setAccessible(true);
        }
    }

    private Opener() {
        super(null);
    }

    static void open(Class<?> owner, AccessibleObject member) {
        try {
            // Modules came with JDK 9, and the agent is compiled for 8.
            Object module = Class.class.getMethod("getModule").invoke(owner);
            if ((Boolean) module.getClass().getMethod("isNamed").invoke(module)) {
                unlock(module, owner.getName().substring(0, owner.getName().lastIndexOf('.')), member);
                return;
            }
        } catch (NoSuchMethodException e) {
            // There is nothing to open.
        } catch (Exception e) {
            throw new IllegalStateException(e);
        }
        member.setAccessible(true);
    }

    @SuppressWarnings("unchecked")
    private static synchronized void unlock(Object module, String name, AccessibleObject member) throws Exception {
        if (key == null) {
            byte[] bytes = Code.classFile(Opener.class.getClassLoader(), "warmgate.Opener$Key");
            key = (Consumer<AccessibleObject>) new Opener().defineClass(null, bytes, 0, bytes.length).getConstructor().newInstance();
        }
        Set<Object> ours = Collections.singleton(Class.class.getMethod("getModule").invoke(key.getClass()));
        Instrumentation.class.getMethod("redefineModule", module.getClass(), Set.class, Map.class, Map.class, Set.class, Map.class)
                .invoke(Premain.instrumentation, module, Collections.emptySet(), Collections.emptyMap(),
                        Collections.singletonMap(name, ours), Collections.emptySet(), Collections.emptyMap());
        key.accept(member);
    }
}
