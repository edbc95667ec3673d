package warmgate;

import java.io.File;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** In the host, around Runner.doFork: gives the fork the agent, and sees a fork's end even where the fork could not report it. */
final class Launch extends Hooks.Advice {
    private static final String ENV = "/usr/bin/env";
    /** A JVM that is to write a class archive when it exits does not start with an agent. */
    private static final String[] ARCHIVING = {"-XX:ArchiveClassesAtExit=", "-XX:+AutoCreateSharedArchive"};

    private Rounds round;

    @Override
    void before() throws Throwable {
        round = Rounds.CURRENT.get();
        String jvm = Reflect.text(round.params, "getJvm");
        String[] flags = Link.ask(Params.identify(new Message("launch"), round.params)
                .flag("warmup", !round.probing && round.warmupForksLeft-- > 0).flag("probe", round.probing));
        List<String> command = without(without((List<?>) call[2], ARCHIVING), round.probing ? Probe.WRITING : new String[0]);
        if (flags == null || !command.contains(jvm)) {
            return;
        }
        List<String> added = new ArrayList<>(Arrays.asList(flags).subList(1, flags.length));
        // What the benchmark starts must not inherit the agent, so it moves from the environment to the command.
        boolean inherits = Environment.hasAgent();
        boolean moves = inherits && !command.get(0).contains("=") && new File(ENV).canExecute();
        if (moves || !inherits) {
            added.add(0, (loadsLibrary(jvm) ? "-agentpath:" + Agent.library : "-javaagent:" + Agent.jar) + "=" + Agent.session);
        }
        command.addAll(command.indexOf(jvm) + 1, added);
        if (moves) {
            String own = Environment.withoutAgent();
            command.addAll(0, own == null ? Arrays.asList(ENV, "-u", Environment.OPTIONS) : Arrays.asList(ENV, Environment.OPTIONS + "=" + own));
        }
        call[2] = command;
    }

    private static List<String> without(List<?> words, String[] starts) {
        List<String> kept = new ArrayList<>();
        for (Object word : words) {
            boolean matches = Agent.isOwnArgument((String) word);
            for (String start : starts) {
                matches |= ((String) word).startsWith(start);
            }
            if (!matches) {
                kept.add((String) word);
            }
        }
        return kept;
    }

    /**
     * Whether a fork can have the library in place of -javaagent; sampler/launch.rs says why. A JVM does not start
     * with a library that it cannot load, so this is only the host's own JVM, once that has loaded it.
     */
    private static boolean loadsLibrary(String jvm) {
        try {
            Sampler.load();
            return new File(jvm).getCanonicalFile().equals(new File(System.getProperty("java.home"), "bin/java").getCanonicalFile());
        } catch (Throwable e) {
            return false; // The fork will say why.
        }
    }

    @Override
    void after(Object results, Throwable failure) throws Throwable {
        boolean crashed = failure != null && !round.probing;
        Single.failed |= crashed;
        round.crashed |= crashed;
        Message message = Params.identify(new Message("exit"), round.params).text("failure", Trial.describe(failure)).open("scores", '[');
        if (failure == null) {
            for (Object result : (Iterable<?>) results) {
                message.real(null, (Double) Reflect.get(result, "getPrimaryResult", "getScore"));
            }
        }
        Link.ask(message.close(']'));
    }
}
