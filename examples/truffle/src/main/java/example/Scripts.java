package example;

import java.io.IOException;
import org.graalvm.polyglot.Value;
import org.openjdk.jmh.annotations.*;

/** Small guest programs that warm up and stay warm. */
public class Scripts extends Guest {
    private Value sieve;
    private Value orbit;

    @Setup
    public void load() throws IOException {
        sieve = function("sieve");
        orbit = function("orbit");
    }

    @Benchmark
    public int sieve() {
        return sieve.execute(5000).asInt();
    }

    @Benchmark
    public double orbit() {
        return orbit.execute(500).asDouble();
    }
}
