package warmgate;

import java.lang.reflect.InvocationTargetException;

/** The way to the native sampler in ../sampler. If that cannot start, the benchmark runs without it. */
final class Sampler {
    /** The library is there from the start, unless Premain says otherwise. */
    static volatile boolean isLoaded = true;
    private static volatile boolean running;

    private Sampler() {}

    static void load() throws Throwable {
        if (!isLoaded) {
            // System.load would print a warning from JDK 24 on.
            Reflect.invoke(Reflect.method(Runtime.class, "load0", 2), Runtime.getRuntime(), Sampler.class, Agent.library);
            isLoaded = true;
        }
    }

    /** The samples of each iteration will be written to `file`. */
    static void start(String file) {
        try {
            load();
            running = succeeded(start0(file));
        } catch (Throwable e) {
            succeeded(e + "; it takes HotSpot on Linux or macOS, and a cache directory (XDG_CACHE_HOME) that allows running code");
        }
    }

    static void resume() {
        if (running) {
            resume0();
        }
    }

    /** Writes the samples that lie between two readings of System.nanoTime(); false if there is no such file. */
    static boolean dump(long from, long to) {
        return running && succeeded(dump0(from, to));
    }

    /** HotSpot's id of the compilation that holds an address, or 0. */
    static int compilationAt(long address) {
        return running ? compilationAt0(address) : 0;
    }

    private static boolean succeeded(String complaint) {
        if (complaint != null) {
            Link.send(new Message("problem").text("message", "the sampler failed: ".concat(complaint)));
        }
        return complaint == null;
    }

    /** Sets JAVA_TOOL_OPTIONS, or with null unsets it, for the processes that this one starts. */
    static native void setOptions(String options);

    /** Makes a method or a field accessible. */
    static native void open(Object member);

    /** Method.invoke, without the classes that the JDK generates for it, and so without running what generates them. */
    static native Object invoke(Object method, Object target, Object[] arguments) throws InvocationTargetException;

    private static native String start0(String file);

    private static native void resume0();

    private static native String dump0(long from, long to);

    private static native int compilationAt0(long address);
}
