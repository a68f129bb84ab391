package statemig.interop.datastream;

import java.nio.file.Path;
import statemig.interop.Main;

/** Exits with 0 if the new orders job finds every value in a migrated {@link WriteOrders} savepoint, else with 1. */
public final class VerifyOrders {
    private VerifyOrders() {}

    public static void main(String[] args) {
        Main.usage(args.length == 1, "datastream.VerifyOrders SAVEPOINT");
        Main.run(() -> WriteOrders.SCENARIO.verify(Path.of(args[0]), Setup.rocksdb(3)));
    }
}
