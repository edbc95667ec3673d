package warmgate;

/** The variable by which the agent came, and what it would hold without warmgate. */
final class Environment {
    static final String OPTIONS = "JAVA_TOOL_OPTIONS";

    private Environment() {}

    static boolean hasAgent() {
        String options = System.getenv(OPTIONS);
        return options != null && options.contains(Agent.session);
    }

    /** Null where it would be unset. warmgate puts its option last, but a script may have added more. */
    static String withoutAgent() {
        String options = System.getenv(OPTIONS);
        int session = options.lastIndexOf(Agent.session);
        int start = options.lastIndexOf("-javaagent:", session);
        int quote = start > 0 && options.charAt(start - 1) == '"' ? 1 : 0;
        String own = options.substring(0, Math.max(0, start - quote - 1)).concat(options.substring(session + Agent.session.length() + quote));
        return own.isEmpty() ? null : own;
    }

    /** Sets what the processes that this JVM starts will inherit. */
    static void passOn(boolean agent) {
        if (Sampler.isLoaded && hasAgent()) {
            Sampler.setOptions(agent ? System.getenv(OPTIONS) : withoutAgent());
        }
    }
}
