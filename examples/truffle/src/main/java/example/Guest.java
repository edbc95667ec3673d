package example;

import java.io.IOException;
import java.util.concurrent.TimeUnit;
import org.graalvm.polyglot.Context;
import org.graalvm.polyglot.Source;
import org.graalvm.polyglot.Value;
import org.openjdk.jmh.annotations.*;

/** A JavaScript context with programs.js loaded, and the settings that the guest benchmarks inherit. */
@State(Scope.Thread)
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(TimeUnit.MICROSECONDS)
@Warmup(iterations = 20, time = 1)
@Measurement(iterations = 10, time = 500, timeUnit = TimeUnit.MILLISECONDS)
@Fork(1)
public abstract class Guest {
    private Context context;

    protected Context.Builder configure(Context.Builder builder) {
        return builder;
    }

    protected Value function(String name) throws IOException {
        if (context == null) {
            context = configure(Context.newBuilder("js")).build();
            evaluate(resource("/example/programs.js"));
        }
        return context.getBindings("js").getMember(name);
    }

    protected void evaluate(Source source) {
        context.eval(source);
    }

    protected static Source resource(String path) throws IOException {
        return Source.newBuilder("js", Guest.class.getResource(path)).build();
    }

    @TearDown
    public void close() {
        context.close();
    }
}
