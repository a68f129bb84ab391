package statemig.interop;

/** Ends a main class with an exit code, which the cluster's threads would otherwise hold up. */
public final class Main {
    /** The work of a main class. */
    public interface Body {
        void run() throws Exception;
    }

    private Main() {}

    /** Exits with 0 when the body returns, and with 1 and a stack trace when it throws. */
    public static void run(Body body) {
        try {
            body.run();
        } catch (Throwable failure) {
            failure.printStackTrace();
            System.exit(1);
        }
        System.exit(0);
    }

    /** Exits with 2 and the usage line unless the arguments are right. */
    public static void usage(boolean argumentsAreRight, String usage) {
        if (!argumentsAreRight) {
            System.err.println("usage: " + usage);
            System.exit(2);
        }
    }
}
