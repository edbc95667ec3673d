package warmgate;

import java.util.Collections;

/**
 * In the host, around Runner.runSingle, which throws where warmgate left it no result. A build that
 * calls it once per benchmark would stop there, so it gets a result whose score is NaN instead.
 */
final class Single extends Hooks.Advice {
    /** Whether a fork of the current benchmark failed, which the build must still hear of. */
    static volatile boolean failed;

    @Override
    Object proceed() throws Throwable {
        failed = false;
        try {
            return stock();
        } catch (Exception e) {
            if (failed || !"No results returned".equals(e.getMessage())) {
                throw e;
            }
            return placeholder(Suite.latest);
        }
    }

    private static Object placeholder(Object params) throws Throwable {
        Object role = Reflect.jmhClass(params, "results.ResultRole").getField("PRIMARY").get(null);
        String kind = Reflect.text(params, "getMode", "shortLabel").equals("thrpt") ? "Throughput" : "AverageTime";
        Object score = Reflect.create(Reflect.jmhClass(params, "results." + kind + "Result"), role, "skipped", Double.NaN, 1L, Reflect.get(params, "getTimeUnit"));
        Object counts = Reflect.create(Reflect.jmhClass(params, "results.IterationResultMetaData"), 0L, 0L);
        Object iteration = Reflect.create(Reflect.jmhClass(params, "results.IterationResult"), params, Reflect.get(params, "getMeasurement"), counts);
        Reflect.call(iteration, "addResult", score);
        Object fork = Reflect.create(Reflect.jmhClass(params, "results.BenchmarkResult"), params, Collections.singletonList(iteration));
        return Reflect.create(Reflect.jmhClass(params, "results.RunResult"), params, Collections.singletonList(fork));
    }
}
