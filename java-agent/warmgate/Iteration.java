package warmgate;

import java.util.Collection;
import java.util.Iterator;
import java.util.Map;

/**
 * Around BenchmarkHandler.runIteration, which includes setup and teardown. The measured window comes
 * from the workers: the times that JMH's stub wrote or, in sample mode, their announcements around it.
 */
final class Iteration extends Hooks.Advice {
    /** False during the iterations that only raise the invocation count of JMH's loop. */
    static volatile boolean isRecorded = true;
    private static volatile Iteration current;

    private boolean warmup;
    private long threads;
    private long ready;
    private long firstReady = Long.MAX_VALUE;
    private long lastReady = Long.MIN_VALUE;
    private long lastDone = Long.MIN_VALUE;
    private long firstStart = Long.MAX_VALUE;
    private long lastStop = Long.MIN_VALUE;

    static void workerReady() {
        Iteration it = current;
        if (it != null) {
            synchronized (it) {
                // JMH's timeout does not cover the setup, so warmgate starts its own clock only now.
                if (!Trial.setUp && ++it.ready == it.threads) {
                    Trial.setUp = true;
                    Link.send(new Message("set_up"));
                }
                it.lastReady = System.nanoTime();
                it.firstReady = Math.min(it.firstReady, it.lastReady);
            }
        }
    }

    static void workerDone() {
        Iteration it = current;
        if (it != null) {
            synchronized (it) {
                it.lastDone = System.nanoTime();
            }
        }
    }

    static void workerTimed(Object rawResults) throws ReflectiveOperationException {
        Iteration it = current;
        if (it != null) {
            synchronized (it) {
                it.firstStart = Math.min(it.firstStart, rawResults.getClass().getField("startTime").getLong(rawResults));
                it.lastStop = Math.max(it.lastStop, rawResults.getClass().getField("stopTime").getLong(rawResults));
            }
        }
    }

    @Override
    void before() throws Throwable {
        warmup = Reflect.text(call[2], "getType").equals("WARMUP");
        threads = Reflect.number(call[1], "getThreads");
        Link.ask(new Message("iteration_begin"));
        current = this;
        Sampler.resume();
    }

    @Override
    void after(Object result, Throwable failure) throws Throwable {
        current = null;
        if (failure != null) {
            return;
        }
        long heap = Runtime.getRuntime().totalMemory() - Runtime.getRuntime().freeMemory();
        if (firstStart > lastStop) {
            firstStart = (Boolean) Reflect.get(call[1], "shouldSynchIterations") ? lastReady : firstReady;
            lastStop = lastDone;
        }
        if (lastStop == Long.MIN_VALUE) {
            throw new IllegalStateException("this version of JMH does not show where an iteration's measured part begins");
        }
        String[] callers = Sampler.dump(firstStart, lastStop) ? Link.ask(new Message("sampled").number("start", firstStart).number("end", lastStop)) : null;
        Object primary = Reflect.get(result, "getPrimaryResult");
        Message message = new Message("iteration")
                .text("phase", warmup ? "warmup" : "measurement")
                .number("start", firstStart)
                .number("end", lastStop)
                .real("score", (Double) Reflect.get(primary, "getScore"))
                .number("heap", heap)
                .number("samples", Reflect.number(primary, "getSampleCount"))
                .number("operations", Reflect.number(result, "getMetadata", "getMeasuredOps"));
        histogram(message, primary).open("secondary", '{');
        if (!((Collection<?>) Reflect.get(result, "getRawSecondaryResults", "keys")).isEmpty()) {
            for (Map.Entry<?, ?> metric : ((Map<?, ?>) Reflect.get(result, "getSecondaryResults")).entrySet()) {
                message.open((String) metric.getKey(), '{')
                        .real("score", (Double) Reflect.get(metric.getValue(), "getScore"))
                        .text("unit", Reflect.text(metric.getValue(), "getScoreUnit"));
                // Another kind's policy is that for threads, and its iterations are averaged.
                if (metric.getValue().getClass().getName().endsWith(".ScalarResult")) {
                    message.text("joined", ((Enum<?>) Reflect.read(metric.getValue(), "policy")).name());
                }
                histogram(message, metric.getValue()).close('}');
            }
        }
        Climbers.describe(message.close('}'), callers);
        Link.ask(message);
    }

    /** In sample mode, each time with how often it was seen. */
    private Message histogram(Message message, Object result) throws Throwable {
        if (warmup || !result.getClass().getName().endsWith(".SampleTimeResult")) {
            return message;
        }
        message.open("histogram", '[');
        for (Iterator<?> each = (Iterator<?>) Reflect.get(result, "getStatistics", "getRawData"); each.hasNext(); ) {
            Map.Entry<?, ?> bucket = (Map.Entry<?, ?>) each.next();
            message.open(null, '[').real(null, (Double) bucket.getKey()).number(null, (Long) bucket.getValue()).close(']');
        }
        return message.close(']');
    }
}
