package warmgate;

import java.io.ByteArrayOutputStream;
import java.io.PrintStream;

/**
 * The extra fork in which warmgate tries a tier-up. A second Runner starts it, which prints nothing and has none
 * of the user's options, so JMH's output, results and profilers never see it.
 */
final class Probe {
    /** JVM arguments that name files, which the benchmark's own forks have just written. */
    static final String[] WRITING = {"-XX:StartFlightRecording", "-Xlog", "-XX:LogFile", "-XX:+LogCompilation", "-agentpath:"};

    private Probe() {}

    static void run(Object plan, Object params) throws Throwable {
        Object silent = Reflect.jmhClass(params, "runner.options.VerboseMode").getField("SILENT").get(null);
        Object format = Reflect.invoke(Reflect.method(Reflect.jmhClass(params, "runner.format.OutputFormatFactory"), "createFormatInstance", 2),
                null, new PrintStream(new ByteArrayOutputStream()), silent);
        Object options = Reflect.get(Reflect.create(Reflect.jmhClass(params, "runner.options.OptionsBuilder")), "build");
        Reflect.call(Reflect.create(Reflect.jmhClass(params, "runner.Runner"), options, format), "warmgate$rounds", plan);
    }
}
