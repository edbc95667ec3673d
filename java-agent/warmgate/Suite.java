package warmgate;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Set;

/** In the host, around Runner.getActionPlans: declares each benchmark, and drops those that warmgate skips. */
final class Suite extends Hooks.Advice {
    /** The parameters of the benchmark declared last. */
    static volatile Object latest;

    private final Set<String> withForkCount = new HashSet<>();
    private final Set<String> withThreadsByCores = new HashSet<>();
    private final List<String> profilers = new ArrayList<>();
    private boolean forcesGc;

    @Override
    void after(Object plans, Throwable failure) throws Throwable {
        if (failure != null) {
            return;
        }
        Object options = Reflect.read(call[0], "options");
        for (Object entry : (Iterable<?>) call[1]) {
            if ((Boolean) Reflect.get(options, "getForkCount", "hasValue") || (Boolean) Reflect.get(entry, "getForks", "hasValue")) {
                withForkCount.add(Reflect.text(entry, "getUsername"));
            }
            // Threads.MAX and its kin are negative.
            Object threads = Reflect.call(Reflect.get(options, "getThreads"), "orElse", Reflect.call(Reflect.get(entry, "getThreads"), "orElse", 1));
            if ((Integer) threads < 0) {
                withThreadsByCores.add(Reflect.text(entry, "getUsername"));
            }
        }
        forcesGc = (Boolean) Reflect.call(Reflect.get(options, "shouldDoGC"), "orElse", false);
        for (Object profiler : (Iterable<?>) Reflect.get(options, "getProfilers")) {
            profilers.add(Reflect.text(profiler, "getKlass"));
        }
        for (Iterator<?> each = ((List<?>) plans).iterator(); each.hasNext(); ) {
            Object plan = each.next();
            for (Object action : (List<?>) Reflect.get(plan, "getMeasurementActions")) {
                Object given = Reflect.get(action, "getParams");
                Object params = declare(Params.withoutAgent(given));
                if (params == null) {
                    ((List<?>) Reflect.get(plan, "getActions")).remove(action);
                } else {
                    Params.replace(plan, given, params);
                }
            }
            if (((List<?>) Reflect.get(plan, "getMeasurementActions")).isEmpty()) {
                each.remove();
            }
        }
    }

    /** The parameters to run it with, or null to skip it. */
    private Object declare(Object params) throws Throwable {
        latest = params;
        Message message = Params.settings(Params.identify(new Message("declared"), params), params)
                .flag("forks_chosen", withForkCount.contains(Reflect.text(params, "getBenchmark")))
                .open("setup", '{')
                .flag("forces_gc", forcesGc)
                .flag("threads_by_cores", withThreadsByCores.contains(Reflect.text(params, "getBenchmark")))
                .text("time_unit", Reflect.text(params, "getTimeUnit"))
                .number("operations_per_invocation", Reflect.number(params, "getOpsPerInvocation"))
                .number("batch_size", Reflect.number(params, "getMeasurement", "getBatchSize"))
                .number("warmup_batch_size", Reflect.number(params, "getWarmup", "getBatchSize"))
                .text("jmh_version", Reflect.text(params, "getJmhVersion"))
                .text("jvm", Reflect.text(params, "getJvm"))
                .text("jdk_version", Reflect.text(params, "getJdkVersion"))
                .text("vm_name", Reflect.text(params, "getVmName"))
                .text("vm_version", Reflect.text(params, "getVmVersion"));
        message.list("jvm_args", (Iterable<?>) Reflect.get(params, "getJvmArgs")).list("profilers", profilers);
        Code.describe(message, params);
        String[] answer = Link.ask(message.close('}'));
        if (answer == null) {
            return params;
        }
        return answer[0].equals("run") ? Params.with(params, answer, (int) Reflect.number(params, "getWarmupForks")) : null;
    }
}
