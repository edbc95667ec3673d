package warmgate;

import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.security.ProtectionDomain;

/** The entry point under -javaagent. */
public final class Premain implements ClassFileTransformer {
    static volatile Instrumentation instrumentation;

    private Premain() {}

    public static void premain(String sessionFile, Instrumentation given) {
        if (Agent.start(sessionFile) != null) {
            instrumentation = given;
            Sampler.isLoaded = false;
            given.addTransformer(new Premain());
        }
    }

    @Override
    public byte[] transform(ClassLoader loader, String name, Class<?> redefined, ProtectionDomain domain, byte[] bytes) {
        return name == null || redefined != null ? null : Agent.patch(name, bytes);
    }
}
