package example;

import java.util.concurrent.TimeUnit;
import org.openjdk.jmh.annotations.*;

/** It does little but allocate, so its score shows anything that an observer does to the heap. */
@OutputTimeUnit(TimeUnit.NANOSECONDS)
public class Slice extends Warm {
    private String text = "\u2764".repeat(16);

    @Benchmark
    public CharSequence subSequence() {
        return text.subSequence(4, 12);
    }
}
