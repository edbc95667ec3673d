package warmgate;

import java.lang.reflect.Method;

/**
 * Turns on HotSpot's log of compilations and pauses in the running JVM, as `jcmd VM.log` would.
 * No flag is needed, so JMH's arguments stay as they are and it works under -f 0.
 */
final class HotSpotLog {
    private HotSpotLog() {}

    static void start(String file) {
        String refusal;
        try {
            // The platform's MBean server offers the same command, but takes a tenth of a second to start.
            Class.forName("com.sun.management.internal.PlatformMBeanProviderImpl");
            Class<?> type = Class.forName("com.sun.management.internal.DiagnosticCommandImpl");
            Object commands = Reflect.invoke(Reflect.method(type, "getDiagnosticCommandMBean", 0), null);
            Method execute = Reflect.method(type, "executeDiagnosticCommand", 1);
            // ZGC logs its pauses as phases; other collectors have many phases to a pause.
            boolean zgc = String.valueOf(Reflect.invoke(execute, commands, "VM.flags")).contains("+UseZGC");
            String command = "VM.log output=\"file=" + file + "\" output_options=\"filecount=0\" decorators=\"timenanos,tid,tags\""
                    + " what=\"jit+compilation=debug,jit+inlining=debug,codecache=warning," + (zgc ? "gc+phases" : "gc") + "=info";
            refusal = ((String) Reflect.invoke(execute, commands, command + ",nmethod+install=info\"")).trim();
            if (refusal.contains("install")) {
                // JDK 11 does not log when compiled code is installed.
                Link.send(new Message("ends_unlogged"));
                refusal = ((String) Reflect.invoke(execute, commands, command + "\"")).trim();
            }
        } catch (ClassNotFoundException e) {
            return; // JDK 8, or no jdk.management. The samples still show what was compiled, though not why.
        } catch (Throwable e) {
            refusal = e.toString();
        }
        if (!refusal.isEmpty()) {
            Link.send(new Message("problem").text("message", "this JVM cannot log its compilations: " + refusal));
        }
    }
}
