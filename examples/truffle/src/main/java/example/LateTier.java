package example;

import java.io.IOException;
import org.graalvm.polyglot.Context;
import org.graalvm.polyglot.Value;
import org.openjdk.jmh.annotations.*;

/** A planted fault: a raised threshold keeps the hot function in the first tier, flat and slow, for about ten seconds. */
@Warmup(iterations = 5, time = 1)
@Measurement(iterations = 8, time = 1)
public class LateTier extends Guest {
    private Value orbit;

    @Override
    protected Context.Builder configure(Context.Builder builder) {
        return builder.allowExperimentalOptions(true)
                .option("engine.LastTierCompilationThreshold", "700000")
                .option("engine.MinInvokeThreshold", "700000")
                .option("engine.OSR", "false");
    }

    @Setup
    public void load() throws IOException {
        orbit = function("orbit");
    }

    /** unwarmed */
    @Benchmark
    public double orbit() {
        return orbit.execute(500).asDouble();
    }
}
