package example;

import java.io.ByteArrayOutputStream;
import java.util.concurrent.TimeUnit;
import org.graalvm.polyglot.Context;
import org.graalvm.polyglot.Value;
import org.openjdk.jmh.annotations.*;

/** A guest-language benchmark whose log handler swallows Truffle's trace, with long iterations and fixtures that only handle its log. */
@State(Scope.Benchmark)
@Fork(1)
public class GuestCode {
    private static final String PROGRAM = "n => { let steps = 0; for (; n != 1; steps++) n = n % 2 ? 3 * n + 1 : n >> 1; return steps; }";
    private final ByteArrayOutputStream log = new ByteArrayOutputStream();
    private Context context;
    private Value collatz;

    @Setup
    public void open() {
        context = Context.newBuilder("js").logHandler(log).build();
        collatz = context.eval("js", PROGRAM);
    }

    @Setup(Level.Iteration)
    public void clearLog() {
        log.reset();
    }

    @TearDown
    public void close() {
        context.close();
    }

    @Benchmark
    @BenchmarkMode(Mode.AverageTime)
    @OutputTimeUnit(TimeUnit.NANOSECONDS)
    @Warmup(iterations = 4, time = 3)
    @Measurement(iterations = 1, time = 3)
    public int collatz() {
        return collatz.execute(871).asInt();
    }
}
