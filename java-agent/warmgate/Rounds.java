package warmgate;

import java.util.ArrayList;
import java.util.Collection;
import java.util.List;

/**
 * In the host, around Runner.runSeparate, which runs all forks of one benchmark. warmgate may ask
 * for several such rounds, each with its own settings, and says which of them JMH is to report.
 */
final class Rounds extends Hooks.Advice {
    /** The round that this thread is running. */
    static final ThreadLocal<Rounds> CURRENT = new ThreadLocal<>();

    Object params;
    int warmupForksLeft;
    boolean probing;
    /** Whether a fork crashed, for which JMH drops the results of the others too. */
    boolean crashed;
    private Object own;

    @Override
    void before() throws Throwable {
        params = measured();
        own = Params.own(params);
    }

    @Override
    void alone() throws Throwable {
        Params.replace(call[1], measured(), Params.own(measured()));
    }

    @Override
    Object proceed() throws Throwable {
        List<Object> kept = new ArrayList<>();
        int warmupForks = (int) Reflect.number(own, "getWarmupForks");
        boolean changed = false;
        CURRENT.set(this);
        for (boolean first = true; ; first = false) {
            String[] answer = Link.ask(Params.identify(new Message("next_round"), params));
            // Without warmgate, only forks that ran as they were declared can stand.
            if (answer == null ? first || changed : answer[0].equals("stock")) {
                use(own);
                return stock();
            }
            if (answer == null) {
                break;
            }
            if (answer[0].equals("probe")) {
                probe(answer);
                continue;
            }
            if (answer[0].equals("fresh") || answer[0].equals("void")) {
                kept.clear();
                crashed = false;
            }
            boolean done = answer[0].equals("done") || answer[0].equals("void");
            warmupForksLeft = first || done ? warmupForks : 0;
            use(Params.with(own, answer, warmupForksLeft));
            if (done) {
                break;
            }
            changed |= params != own;
            kept.addAll((Collection<?>) Reflect.get(stock(), "values"));
        }
        Object results = Reflect.create(Reflect.jmhClass(params, "util.HashMultimap"));
        for (int i = 0; !crashed && i < kept.size(); i++) {
            Reflect.call(results, "put", params, kept.get(i));
        }
        return results;
    }

    private Object measured() throws Throwable {
        return Reflect.get(((List<?>) Reflect.get(call[1], "getMeasurementActions")).get(0), "getParams");
    }

    private void use(Object next) throws Throwable {
        Params.replace(call[1], params, next);
        params = next;
    }

    /** Whatever becomes of it, the benchmark keeps its results and its settings. */
    private void probe(String[] answer) throws Throwable {
        Object before = params;
        probing = true;
        try {
            use(Params.with(own, answer, 0));
            Probe.run(call[1], params);
        } catch (Exception e) {
            Link.problem(e);
        } finally {
            probing = false;
            use(before);
        }
    }
}
