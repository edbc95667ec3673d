package example;

import java.io.OutputStream;
import java.net.URI;
import java.util.List;
import java.util.concurrent.TimeUnit;
import javax.tools.FileObject;
import javax.tools.ForwardingJavaFileManager;
import javax.tools.JavaCompiler;
import javax.tools.JavaFileManager;
import javax.tools.JavaFileObject;
import javax.tools.SimpleJavaFileObject;
import javax.tools.ToolProvider;
import org.openjdk.jmh.annotations.*;

/** A large program, whose JIT never falls silent. */
@OutputTimeUnit(TimeUnit.MILLISECONDS)
@Warmup(iterations = 30, time = 5)
@Measurement(iterations = 10, time = 2)
public class Javac extends Warm {
    private final JavaCompiler compiler = ToolProvider.getSystemJavaCompiler();
    private final JavaFileManager files = new ForwardingJavaFileManager<JavaFileManager>(compiler.getStandardFileManager(null, null, null)) {
        @Override
        public JavaFileObject getJavaFileForOutput(Location location, String name, JavaFileObject.Kind kind, FileObject sibling) {
            return new InMemory(kind);
        }
    };

    @Benchmark
    public boolean compile() {
        if (!compiler.getTask(null, files, null, List.of("-proc:none"), null, List.of(new InMemory(JavaFileObject.Kind.SOURCE))).call()) {
            throw new IllegalStateException("the sample did not compile");
        }
        return true;
    }

    private static final class InMemory extends SimpleJavaFileObject {
        InMemory(Kind kind) {
            super(URI.create("memory:///Sample" + kind.extension), kind);
        }

        @Override
        public CharSequence getCharContent(boolean ignoreErrors) {
            StringBuilder source = new StringBuilder("import java.util.*; class Sample {");
            for (int i = 0; i < 3; i++) {
                source.append("int m").append(i).append("(List<String> all) { int n = 0;")
                      .append("for (String s : all) { if (s.length() > n) n += s.hashCode(); } all.removeIf(s -> s.isEmpty()); return n; }");
            }
            return source.append('}');
        }

        @Override
        public OutputStream openOutputStream() {
            return OutputStream.nullOutputStream();
        }
    }
}
