package statemig.interop.datastream;

import java.nio.file.Path;
import statemig.interop.Main;

/** Writes FOLDER/before, a savepoint of the orders job with each stream in a file, and FOLDER/schema.yaml. */
public final class WriteOrders {
    /** Enough for several streams and for rows in most key groups. */
    static final Scenario SCENARIO = Scenarios.ORDERS.withKeys(500);

    private WriteOrders() {}

    public static void main(String[] args) {
        Main.usage(args.length == 1 || args.length == 2, "datastream.WriteOrders FOLDER [PARALLELISM]");
        Main.run(() -> {
            Setup setup = Setup.rocksdb(args.length == 2 ? Integer.parseInt(args[1]) : 4).nothingInline();
            SCENARIO.writeSchema(Path.of(args[0]));
            Jobs.write(SCENARIO, setup, Jobs.Format.CANONICAL, Path.of(args[0], "before"));
        });
    }
}
