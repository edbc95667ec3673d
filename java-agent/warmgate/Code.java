package warmgate;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.lang.annotation.Annotation;
import java.lang.reflect.Method;
import java.util.Set;
import java.util.TreeSet;
import java.util.zip.CRC32;

/** What the host can learn from a benchmark's classes without running them. */
final class Code {
    private Code() {}

    static void describe(Message message, Object params) throws Throwable {
        String target = Reflect.text(params, "generatedBenchmark");
        String name = Reflect.text(params, "getBenchmark");
        boolean fixtures;
        Set<String> perInvocation = new TreeSet<>();
        String checksum;
        try {
            ClassLoader loader = params.getClass().getClassLoader();
            Class<?> generated = Class.forName(target.substring(0, target.lastIndexOf('.')), false, loader);
            fixtures = !fixtures(generated, "Iteration").isEmpty();
            perInvocation = fixtures(generated, "Invocation");
            checksum = checksum(load(name.substring(0, name.lastIndexOf('.')), loader));
        } catch (ClassNotFoundException | LinkageError e) {
            // Only the fork's JVM or class path can load it: assume what is safe.
            fixtures = true;
            checksum = null;
        }
        message.flag("iteration_fixtures", fixtures).text("code", checksum).list("invocation_fixtures", perInvocation);
    }

    /** JMH generates one _jmh_tryInit_ method for each state that a benchmark uses. */
    private static Set<String> fixtures(Class<?> generated, String level) throws Throwable {
        Set<String> names = new TreeSet<>();
        for (Method init : generated.getDeclaredMethods()) {
            if (!init.getName().startsWith("_jmh_tryInit_")) {
                continue;
            }
            for (Method method : init.getReturnType().getMethods()) {
                for (Annotation note : method.getAnnotations()) {
                    String type = note.annotationType().getName();
                    boolean fixture = type.equals("org.openjdk.jmh.annotations.Setup") || type.equals("org.openjdk.jmh.annotations.TearDown");
                    if (fixture && note.annotationType().getMethod("value").invoke(note).toString().equals(level)) {
                        names.add(method.getDeclaringClass().getName() + "." + method.getName());
                    }
                }
            }
        }
        return names;
    }

    /** JMH writes a nested class's name with dots. */
    private static Class<?> load(String name, ClassLoader loader) throws ClassNotFoundException {
        try {
            return Class.forName(name, false, loader);
        } catch (ClassNotFoundException e) {
            int dot = name.lastIndexOf('.');
            if (dot < 0) {
                throw e;
            }
            return load(name.substring(0, dot) + '$' + name.substring(dot + 1), loader);
        }
    }

    private static String checksum(Class<?> benchmark) throws Throwable {
        CRC32 sum = new CRC32();
        for (Class<?> type = benchmark; type.getClassLoader() != null; type = type.getSuperclass()) {
            byte[] bytes = classFile(type.getClassLoader(), type.getName());
            if (bytes == null) {
                return null;
            }
            sum.update(bytes);
        }
        return Long.toHexString(sum.getValue());
    }

    /** Null for a class that was generated, or that another loader has. */
    static byte[] classFile(ClassLoader loader, String name) throws IOException {
        try (InputStream in = loader.getResourceAsStream(name.replace('.', '/').concat(".class"))) {
            if (in == null) {
                return null;
            }
            ByteArrayOutputStream bytes = new ByteArrayOutputStream();
            byte[] buffer = new byte[8192];
            for (int count; (count = in.read(buffer)) > 0; ) {
                bytes.write(buffer, 0, count);
            }
            return bytes.toByteArray();
        }
    }
}
