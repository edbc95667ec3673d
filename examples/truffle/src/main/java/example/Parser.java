package example;

import java.io.IOException;
import java.util.concurrent.TimeUnit;
import org.graalvm.polyglot.Value;
import org.openjdk.jmh.annotations.*;

/** A large guest program: the Acorn parser reads programs.js. */
@OutputTimeUnit(TimeUnit.MILLISECONDS)
@Warmup(iterations = 24, time = 5)
@Measurement(iterations = 10, time = 2)
public class Parser extends Guest {
    private Value parse;
    private String text;

    @Setup
    public void load() throws IOException {
        parse = function("parse");
        evaluate(resource("/META-INF/resources/webjars/acorn/8.11.3/dist/acorn.js"));
        text = resource("/example/programs.js").getCharacters().toString();
    }

    @Benchmark
    public int acorn() {
        return parse.execute(text).asInt();
    }
}
