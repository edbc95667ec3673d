package warmgate;

import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;

/** Reads JMH's BenchmarkParams and IterationParams, and makes changed copies: their fields are final. */
final class Params {
    /** In the order of the constructor's parameters. */
    private static final String[] FIELDS = {"benchmark", "generatedTarget", "synchIterations", "threads", "threadGroups", "threadGroupLabels",
        "forks", "warmupForks", "warmup", "measurement", "mode", "params", "timeUnit", "opsPerInvocation", "jvm", "jvmArgs",
        "jdkVersion", "vmName", "vmVersion", "jmhVersion", "timeout"};
    private static final int FORKS = 6;
    private static final int JVM_ARGS = 15;

    /** What each copy with other settings was made from. */
    private static final Map<Object, Object> OWN = new IdentityHashMap<>();

    private Params() {}

    static Message identify(Message message, Object params) throws Throwable {
        message.open("id", '{')
                .text("name", Reflect.text(params, "getBenchmark"))
                .text("mode", Reflect.text(params, "getMode", "shortLabel"))
                .number("threads", Reflect.number(params, "getThreads"))
                .open("params", '{');
        for (Object key : (Iterable<?>) Reflect.get(params, "getParamsKeys")) {
            message.text((String) key, (String) Reflect.call(params, "getParam", key));
        }
        return message.close('}').close('}');
    }

    static Message settings(Message message, Object params) throws Throwable {
        message.open("settings", '{').number("forks", Reflect.number(params, "getForks"));
        stage(message, "warmup", Reflect.get(params, "getWarmup"));
        stage(message, "measurement", Reflect.get(params, "getMeasurement"));
        return message.close('}');
    }

    private static long nanos(Object stage) throws Throwable {
        return toNanos(Reflect.get(stage, "getTime"));
    }

    static long toNanos(Object time) throws Throwable {
        return (Long) Reflect.call(time, "convertTo", TimeUnit.NANOSECONDS);
    }

    /** With the settings that follow an answer's first word: forks, then the count and nanoseconds of warmup and of measurement. */
    static synchronized Object with(Object own, String[] words, int warmupForks) throws Throwable {
        Object[] fields = fields(own);
        Object[] changed = {Integer.valueOf(words[1]), warmupForks, fields[FORKS + 2], fields[FORKS + 3]};
        for (int i = 2; i < 4; i++) {
            changed[i] = resized(changed[i], Integer.parseInt(words[2 * i - 2]), Long.parseLong(words[2 * i - 1]), Reflect.get(changed[i], "getBatchSize"));
        }
        if (Arrays.equals(changed, Arrays.copyOfRange(fields, FORKS, FORKS + changed.length))) {
            return own;
        }
        System.arraycopy(changed, 0, fields, FORKS, changed.length);
        Object copy = Reflect.create(own.getClass(), fields);
        OWN.put(copy, own);
        return copy;
    }

    /** With the settings that the user gave. */
    static synchronized Object own(Object params) {
        return OWN.containsKey(params) ? OWN.get(params) : params;
    }

    /** JMH takes its forks' arguments from those of the host, and writes them into its results. */
    static Object withoutAgent(Object params) throws Throwable {
        Object[] fields = fields(params);
        List<Object> arguments = new ArrayList<>();
        for (Object argument : (Iterable<?>) fields[JVM_ARGS]) {
            if (!Agent.isOwnArgument((String) argument)) {
                arguments.add(argument);
            }
        }
        fields[JVM_ARGS] = arguments;
        return Reflect.create(params.getClass(), fields);
    }

    /** Puts other parameters into an ActionPlan. */
    @SuppressWarnings("unchecked")
    static void replace(Object plan, Object old, Object params) throws Throwable {
        List<Object> actions = (List<Object>) Reflect.get(plan, "getActions");
        for (int i = 0; i < actions.size(); i++) {
            Object action = actions.get(i);
            if (Reflect.get(action, "getParams") == old) {
                actions.set(i, Reflect.create(action.getClass(), params, Reflect.get(action, "getMode")));
            }
        }
    }

    private static Object[] fields(Object params) throws ReflectiveOperationException {
        Object[] values = new Object[FIELDS.length];
        for (int i = 0; i < values.length; i++) {
            values[i] = Reflect.read(params, FIELDS[i]);
        }
        return values;
    }

    static Object resized(Object stage, int count, long nanos, Object batch) throws Throwable {
        if (count == Reflect.number(stage, "getCount") && nanos == nanos(stage) && batch.equals(Reflect.get(stage, "getBatchSize"))) {
            return stage;
        }
        Object time = Reflect.get(stage, "getTime");
        if (nanos != nanos(stage)) {
            String unit = nanos % 1_000_000_000 == 0 ? "seconds" : nanos % 1_000_000 == 0 ? "milliseconds" : "nanoseconds";
            Method make = Reflect.method(time.getClass(), unit, 1);
            time = Reflect.invoke(make, null, TimeUnit.valueOf(unit.toUpperCase(java.util.Locale.ROOT)).convert(nanos, TimeUnit.NANOSECONDS));
        }
        return Reflect.create(stage.getClass(), Reflect.get(stage, "getType"), count, time, batch);
    }

    private static void stage(Message message, String key, Object stage) throws Throwable {
        message.open(key, '{').number("iterations", Reflect.number(stage, "getCount")).real("seconds", nanos(stage) / 1e9).close('}');
    }
}
