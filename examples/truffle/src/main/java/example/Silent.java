package example;

import java.io.IOException;
import java.io.OutputStream;
import org.graalvm.polyglot.Context;
import org.graalvm.polyglot.Value;
import org.openjdk.jmh.annotations.*;

/** Discards Truffle's log, as many suites do, so no trace of a compilation reaches the console. */
public class Silent extends Guest {
    private Value fibonacci;

    @Override
    protected Context.Builder configure(Context.Builder builder) {
        return builder.logHandler(OutputStream.nullOutputStream());
    }

    @Setup
    public void load() throws IOException {
        fibonacci = function("fibonacci");
    }

    @Benchmark
    public int fibonacci() {
        return fibonacci.execute(18).asInt();
    }
}
