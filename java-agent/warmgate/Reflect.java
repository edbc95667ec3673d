package warmgate;

import java.lang.reflect.AccessibleObject;
import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;

/** Access by name, so that one agent serves every version of JMH and Truffle in any class loader. */
final class Reflect {
    /** Methods found so far: a short list, since a HashMap would take on the agent's type profile. */
    private static Found found;

    private static final class Found {
        Class<?> type;
        Method method;
        Found next;
    }

    private Reflect() {}

    /** Calls a method by name and argument count, and throws whatever it throws. */
    static Object call(Object target, String name, Object... arguments) throws Throwable {
        Method method = method(target.getClass(), name, arguments.length);
        if (method == null) {
            throw new NoSuchMethodException(target.getClass().getName() + "." + name);
        }
        return invoke(method, target, arguments);
    }

    static Object invoke(Method method, Object target, Object... arguments) throws Throwable {
        try {
            return Sampler.isLoaded ? Sampler.invoke(method, target, arguments) : method.invoke(target, arguments);
        } catch (InvocationTargetException e) {
            throw e.getCause();
        }
    }

    /** Follows a chain of getters. */
    static Object get(Object target, String... getters) throws Throwable {
        Object value = target;
        for (String getter : getters) {
            value = call(value, getter);
        }
        return value;
    }

    static String text(Object target, String... getters) throws Throwable {
        return String.valueOf(get(target, getters));
    }

    static long number(Object target, String... getters) throws Throwable {
        return ((Number) get(target, getters)).longValue();
    }

    static synchronized Method method(Class<?> type, String name, int arity) {
        for (Found known = found; known != null; known = known.next) {
            if (known.type == type && known.method.getName() == name && known.method.getParameterCount() == arity) {
                return known.method;
            }
        }
        for (Class<?> owner = type; owner != null; owner = owner.getSuperclass()) {
            for (Method method : owner.getDeclaredMethods()) {
                if (method.getName().equals(name) && method.getParameterCount() == arity) {
                    open(owner, method);
                    Found known = new Found();
                    known.type = type;
                    known.method = method;
                    known.next = found;
                    found = known;
                    return method;
                }
            }
        }
        return null;
    }

    private static Field field(Object target, String name) throws NoSuchFieldException {
        for (Class<?> owner = target.getClass(); owner != null; owner = owner.getSuperclass()) {
            for (Field field : owner.getDeclaredFields()) {
                if (field.getName().equals(name)) {
                    open(owner, field);
                    return field;
                }
            }
        }
        throw new NoSuchFieldException(name);
    }

    static Object read(Object target, String name) throws ReflectiveOperationException {
        return field(target, name).get(target);
    }

    /** Loads a class of JMH, by its name below org.openjdk.jmh, from the loader of another. */
    static Class<?> jmhClass(Object sibling, String name) throws ClassNotFoundException {
        return Class.forName("org.openjdk.jmh." + name, true, sibling.getClass().getClassLoader());
    }

    static Object create(Class<?> type, Object... arguments) throws ReflectiveOperationException {
        for (Constructor<?> constructor : type.getConstructors()) {
            if (constructor.getParameterCount() == arguments.length) {
                open(type, constructor);
                return constructor.newInstance(arguments);
            }
        }
        throw new NoSuchMethodException(type.getName() + ".<init>");
    }

    private static void open(Class<?> owner, AccessibleObject member) {
        if (Sampler.isLoaded) {
            Sampler.open(member);
        } else {
            Opener.open(owner, member);
        }
    }

    /** Throws a checked exception of JMH's through an interface that declares none. */
    @SuppressWarnings("unchecked")
    static <T extends Throwable> RuntimeException rethrow(Throwable cause) throws T {
        throw (T) cause;
    }
}
