package example;

import java.lang.invoke.MethodHandles;
import java.util.concurrent.TimeUnit;
import java.util.function.IntUnaryOperator;
import org.openjdk.jmh.annotations.*;

/** Benchmarks whose score is flat while their time is spent outside the top tier. */
@Warmup(iterations = 3, time = 500, timeUnit = TimeUnit.MILLISECONDS)
@Measurement(iterations = 5, time = 200, timeUnit = TimeUnit.MILLISECONDS)
public class Uncompiled extends Crowded {
    private int seed = 1;

    /** A rule engine: thousands of generated classes, each called once per operation, so that none is hot alone. */
    @State(Scope.Benchmark)
    public static class Rules {
        final IntUnaryOperator[] all = new IntUnaryOperator[Integer.getInteger("rules", 2000)];

        @Setup
        public void generate() throws Exception {
            byte[] rule = Rule.class.getResourceAsStream("Rule.class").readAllBytes();
            for (int i = 0; i < all.length; i++) {
                all[i] = (IntUnaryOperator) MethodHandles.lookup().defineHiddenClass(rule, true).lookupClass().getConstructor().newInstance();
            }
        }
    }

    /** unwarmed; with -Drules=5 it is stable. */
    @Benchmark
    @Warmup(iterations = 3, time = 1)
    @Measurement(iterations = 5, time = 400, timeUnit = TimeUnit.MILLISECONDS)
    public int flat(Rules rules) {
        int value = seed++;
        for (IntUnaryOperator rule : rules.all) {
            value = rule.applyAsInt(value);
        }
        return value;
    }

    /** unstable: there is no room for the rules' code. */
    @Benchmark
    @Fork(value = 1, jvmArgsPrepend = {"-XX:ReservedCodeCacheSize=3m", "-XX:-UseCodeCacheFlushing", "-XX:IncreaseFirstTierCompileThresholdAt=99"})
    @Warmup(iterations = 9, time = 1)
    public int fullCodeCache(Rules rules) {
        return flat(rules);
    }

    /** unstable: javac copies each finally block, which makes over 8,000 bytes of this. */
    @Benchmark
    public int huge() {
        int x = seed++;
        try { x *= 3; } finally { try { x *= 5; } finally { try { x *= 7; } finally {
            try { x *= 9; } finally { try { x *= 11; } finally { try { x *= 13; } finally {
                try { x *= 15; } finally { try { x *= 17; } finally { try { x *= 19; } finally {
                    for (int i = 0; i < 1000; i++) {
                        x = x * 31 + i;
                    }
                } } }
            } } }
        } } }
        return x;
    }

    /** stable, with a remark: the interpreter is what it means to measure. */
    @Benchmark
    public int excluded() {
        return mix(seed++);
    }

    @CompilerControl(CompilerControl.Mode.EXCLUDE)
    private static int mix(int x) {
        for (int i = 0; i < 1000; i++) {
            x = x * 31 + i;
        }
        return x;
    }
}
