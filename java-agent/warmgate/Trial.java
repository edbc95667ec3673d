package warmgate;

/** Where a benchmark runs, around BaseRunner.runBenchmark(params, acceptor): its whole life in this JVM. */
final class Trial extends Hooks.Advice {
    static volatile boolean recording;
    /** Whether warmgate chooses the current trial's iterations. */
    static volatile boolean steered;
    /** Whether the current trial's setup is over. */
    static volatile boolean setUp;

    @Override
    void before() throws Throwable {
        steered = false;
        setUp = false;
        if (!recording) {
            recording = true;
            String[] answer = Link.ask(new Message("tracing").number("pid", pid()));
            if (answer != null) {
                HotSpotLog.start(answer[0]);
                Sampler.start(answer[1]);
            }
        }
        if (Suite.latest != null) {
            Environment.passOn(false);
        }
        // There is no acceptor for a trial that only warms up, as under -wm BULK.
        Message message = Params.settings(Params.identify(new Message("trial"), call[1]), call[1]).flag("measured", call[2] != null);
        String[] answer = Link.ask(message.real("timeout", Params.toNanos(Reflect.get(call[1], "getTimeout")) / 1e9));
        steered = answer != null && answer[0].equals("steered");
    }

    @Override
    void alone() {
        call[1] = Params.own(call[1]);
    }

    @Override
    void after(Object result, Throwable failure) throws Throwable {
        if (Suite.latest != null) {
            Environment.passOn(true);
        }
        Single.failed |= failure != null;
        Link.ask(new Message("trial_end").text("failure", describe(failure)).flag("truffle_loaded", Agent.truffleLoaded));
    }

    /** JMH wraps what the benchmark threw as the suppressed exceptions of its own. */
    static String describe(Throwable failure) {
        if (failure == null) {
            return null;
        }
        Throwable[] suppressed = failure.getSuppressed();
        if (suppressed.length == 0) {
            return String.valueOf(failure);
        }
        for (StackTraceElement frame : suppressed[0].getStackTrace()) {
            if (!frame.getClassName().matches("(java|jdk|sun)\\..*")) {
                return suppressed[0] + ", at " + frame;
            }
        }
        return String.valueOf(suppressed[0]);
    }

    /** ProcessHandle came with JDK 9, and starts much of the JDK's machinery. */
    private static long pid() throws Throwable {
        String name = new java.io.File("/proc/self").getCanonicalFile().getName();
        if (!name.equals("self")) {
            return Long.parseLong(name);
        }
        try {
            Class<?> handle = Class.forName("java.lang.ProcessHandle");
            return (Long) handle.getMethod("pid").invoke(handle.getMethod("current").invoke(null));
        } catch (ClassNotFoundException e) {
            return 0;
        }
    }
}
