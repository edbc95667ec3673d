package warmgate;

import java.io.BufferedReader;
import java.io.File;
import java.io.FileInputStream;
import java.io.InputStreamReader;

/**
 * What is loaded into every JVM that the user's command starts, by Premain, and into a fork by the native library.
 * It does nothing but compare class names until JMH's runner is loaded. It then connects to warmgate, which
 * patches the few classes that it needs to watch.
 */
final class Agent {
    static volatile boolean truffleLoaded;
    /** The session file, the native library and the jar. */
    static String session;
    static String library;
    static String jar;

    private static int port;
    private static String token;
    private static String watched;

    private Agent() {}

    /** The session file holds the port, the token, the classes to watch, the library and the jar. Null unless it starts. */
    static Object start(String sessionFile) {
        // JMH passes the host's arguments on, so a fork may load the agent twice.
        // A daemon that outlives the run finds no session file.
        try {
            if (session != null || !new File(sessionFile).isFile()) {
                return null;
            }
        } catch (SecurityException e) {
            System.err.println("warmgate: the agent did not start: a security manager forbids it");
            return null;
        }
        try (BufferedReader lines = new BufferedReader(new InputStreamReader(new FileInputStream(sessionFile), "UTF-8"))) {
            port = Integer.parseInt(lines.readLine());
            token = lines.readLine();
            watched = lines.readLine();
            library = lines.readLine();
            jar = lines.readLine();
            session = sessionFile;
        } catch (Throwable e) {
            System.err.println("warmgate: the agent did not start: " + e);
        }
        return session;
    }

    static boolean isOwnArgument(String argument) {
        return argument.startsWith("-javaagent:") && argument.endsWith(session);
    }

    /** A class that is being loaded, as it is to be; or null to leave it alone. */
    static byte[] patch(String name, byte[] bytes) {
        if (name.equals("com/oracle/truffle/api/Truffle")) {
            truffleLoaded = true;
        }
        if (!name.endsWith("TruffleRuntime") && !name.startsWith("org/openjdk/jmh/r") || !watched.contains(" ".concat(name).concat(" "))) {
            return null;
        }
        if (name.startsWith("org/openjdk/jmh/runner/")) {
            Link.connect(port, token);
        }
        return Link.patch(name, bytes);
    }
}
