package warmgate;

import java.util.function.BiFunction;

/**
 * Where patched methods arrive, with the hook's name and their receiver and arguments. They reach
 * INSTANCE through the system class loader and a JDK interface, which works from any loader or module.
 * A failure of the agent is reported and swallowed here; one of the benchmark passes through.
 */
public final class Hooks implements BiFunction<String, Object[], Object> {
    public static final Object INSTANCE = new Hooks();

    /** What the agent does around, or instead of, one call of a patched method. */
    abstract static class Advice {
        /** The receiver, then the arguments. */
        Object[] call;
        private String hook;

        void before() throws Throwable {}

        /** Runs before the stock method where warmgate is gone. */
        void alone() throws Throwable {}

        /** Whatever this throws reaches the caller. */
        Object proceed() throws Throwable {
            return stock();
        }

        /** Runs when the call has ended, with its result or its failure. */
        void after(Object result, Throwable failure) throws Throwable {}

        /** Runs the method as JMH wrote it. */
        final Object stock() throws Throwable {
            Object[] arguments = new Object[call.length - 1];
            System.arraycopy(call, 1, arguments, 0, arguments.length);
            return Reflect.call(call[0], hook, arguments);
        }
    }

    private Hooks() {}

    @Override
    public Object apply(String hook, Object[] call) {
        Advice advice = advice(hook);
        if (advice == null) {
            notice(hook, call[0]);
            return null;
        }
        advice.hook = hook;
        advice.call = call;
        boolean advised = Link.isUp();
        try {
            if (advised) {
                advice.before();
            }
            if (!Link.isUp()) {
                advice.alone();
                advised = false;
            }
        } catch (Throwable e) {
            Link.problem(e);
            advised = false;
        }
        Object result = null;
        Throwable failure = null;
        try {
            result = advised ? advice.proceed() : advice.stock();
        } catch (Throwable e) {
            failure = e;
        }
        try {
            if (advised) {
                advice.after(result, failure);
            }
        } catch (Throwable e) {
            Link.problem(e);
        }
        if (failure != null) {
            throw Reflect.<RuntimeException>rethrow(failure);
        }
        return result;
    }

    private static Advice advice(String hook) {
        switch (hook) {
            case "warmgate$suite": return new Suite();
            case "warmgate$single": return new Single();
            case "warmgate$rounds": return new Rounds();
            case "warmgate$fork": return new Launch();
            case "warmgate$trial": return new Trial();
            case "warmgate$loop": return new SteeredLoop();
            case "warmgate$iteration": return Iteration.isRecorded ? new Iteration() : new Advice() {};
            default: return null;
        }
    }

    private static void notice(String hook, Object receiver) {
        try {
            switch (hook) {
                case "warmgate$ready": Iteration.workerReady(); break;
                case "warmgate$done": Iteration.workerDone(); break;
                case "warmgate$timed": Iteration.workerTimed(receiver); break;
                case "warmgate$truffle": TruffleListener.attach(receiver); break;
                default: throw new IllegalArgumentException(hook);
            }
        } catch (Throwable e) {
            Link.problem(e);
        }
    }
}
