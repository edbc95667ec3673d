package warmgate;

import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/**
 * Replaces JMH's warmup and measurement loops where warmgate chooses each iteration. JMH's own loop hands every
 * result on at once; this one holds measurements back. Each answer is a word, a length in nanoseconds, and arguments.
 */
final class SteeredLoop extends Hooks.Advice {
    private static final long MIN_ITERATION_NANOS = 1_000_000;

    private final List<Object> held = new ArrayList<>();
    private Method runIteration;
    private Object out;
    private Object params;
    private Object warmup;
    private Object measurement;
    private boolean tornDown;
    private int warmupsShown;
    private long warmupOperations;

    @Override
    void before() throws Throwable {
        if (Trial.steered) {
            Heap.shift();
            params = call[1];
            out = Reflect.read(call[0], "out");
            warmup = Reflect.get(params, "getWarmup");
            measurement = Reflect.get(params, "getMeasurement");
            // Later versions of JMH are also told which iteration is the first.
            runIteration = Reflect.method(call[2].getClass(), "runIteration", 4);
            if (runIteration == null) {
                runIteration = Reflect.method(call[2].getClass(), "runIteration", 3);
            }
        }
    }

    @Override
    Object proceed() throws Throwable {
        if (runIteration == null) {
            return stock();
        }
        long started = System.currentTimeMillis();
        long measuring = started;
        String[] answer;
        try {
            while ((answer = Link.ask(new Message("next_iteration"))) != null && !answer[0].equals("finish")) {
                if (answer[0].equals("promote")) {
                    Climbers.promote(answer);
                }
                if (answer[0].equals("warmup") && answer.length > 2) {
                    invokeLoop(Integer.parseInt(answer[2]));
                }
                resize(answer);
                if (answer[0].equals("warmup") || answer[0].equals("promote")) {
                    warmUp();
                    measuring = System.currentTimeMillis();
                } else {
                    held.add(iterate(measurement, answer[0].equals("last")));
                }
            }
            if (held.isEmpty()) {
                return stock();
            }
            // A fork without a result still owes the trial its teardown.
            if (!tornDown) {
                resize(answer);
                iterate(warmup, true);
            }
        } catch (Exception e) {
            answer = Link.ask(new Message("threw"));
            if (answer == null || !answer[0].equals("finish")) {
                throw e;
            }
        }
        report(answer, started, measuring);
        return null;
    }

    /**
     * The iteration is announced before it runs, as JMH does. A fork's first announcement initializes much of the JDK,
     * and any later that code would enter the type profiles of the library methods that the benchmark has made hot.
     */
    private void warmUp() throws Throwable {
        release(Collections.<Integer>emptyList());
        announce(warmup, ++warmupsShown);
        warmupOperations += show(warmup, warmupsShown, iterate(warmup, false));
        held.add(null);
    }

    /** Calls JMH's loop method invocationCount times, in iterations of minimal length that nothing records. */
    private void invokeLoop(int invocationCount) throws Throwable {
        Object stage = Params.resized(warmup, 1, MIN_ITERATION_NANOS, Reflect.get(measurement, "getBatchSize"));
        Iteration.isRecorded = false;
        try {
            for (int i = 0; i < invocationCount; i++) {
                iterate(stage, false);
            }
        } finally {
            Iteration.isRecorded = true;
        }
    }

    private void resize(String[] answer) throws Throwable {
        if (answer != null) {
            Object batch = Reflect.get(measurement, "getBatchSize");
            warmup = Params.resized(warmup, 1, Long.parseLong(answer[1]), batch);
            measurement = Params.resized(measurement, 1, Long.parseLong(answer[1]), batch);
        }
    }

    private Object iterate(Object stage, boolean last) throws Throwable {
        tornDown = last;
        Reflect.call(call[0], "runSystemGC");
        return runIteration.getParameterCount() == 4
                ? Reflect.invoke(runIteration, call[2], params, stage, held.isEmpty(), last)
                : Reflect.invoke(runIteration, call[2], params, stage, last);
    }

    /** Gives JMH the iterations that the last answer counts back to. */
    private void report(String[] answer, long started, long measuring) throws Throwable {
        List<Integer> kept = new ArrayList<>();
        for (int i = 2; answer != null && i < answer.length; i++) {
            kept.add(held.size() - Integer.parseInt(answer[i]));
        }
        release(kept);
        long measuredOperations = 0;
        for (int i = 0; i < kept.size(); i++) {
            Object result = held.get(kept.get(i));
            announce(measurement, i + 1);
            measuredOperations += show(measurement, i + 1, result);
            Reflect.call(call[3], "accept", result);
        }
        Reflect.call(call[3], "acceptMeta", Reflect.create(Reflect.jmhClass(params, "results.BenchmarkResultMetaData"),
                started, measuring, System.currentTimeMillis(), warmupOperations, measuredOperations));
    }

    /** Shows as warmup every held iteration but those given. */
    private void release(List<Integer> kept) throws Throwable {
        for (int i = 0; i < held.size(); i++) {
            if (held.get(i) != null && !kept.contains(i)) {
                announce(warmup, ++warmupsShown);
                warmupOperations += show(warmup, warmupsShown, held.set(i, null));
            }
        }
    }

    private Method output(String name, int arity) throws ClassNotFoundException {
        return Reflect.method(Reflect.jmhClass(params, "runner.format.OutputFormat"), name, arity);
    }

    private void announce(Object stage, int number) throws Throwable {
        Reflect.invoke(output("iteration", 3), out, params, stage, number);
    }

    private long show(Object stage, int number, Object result) throws Throwable {
        Reflect.invoke(output("iterationResult", 4), out, params, stage, number, result);
        return Reflect.number(result, "getMetadata", "getAllOps");
    }
}
