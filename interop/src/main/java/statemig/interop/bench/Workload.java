package statemig.interop.bench;

import static statemig.interop.datastream.Jobs.Format.CANONICAL;

import java.util.Locale;
import statemig.interop.datastream.Change;
import statemig.interop.datastream.Jobs;
import statemig.interop.datastream.Scenario;
import statemig.interop.datastream.Setup;
import statemig.interop.datastream.State.Kind;

/** The bulk job, with 4.4 rows for each key in a value, a list and a map, in the forms that are measured. */
enum Workload {
    BULK(Setup.rocksdb(2), CANONICAL),
    SNAPPY(Setup.rocksdb(2).snappy(), CANONICAL),
    NATIVE(Setup.rocksdb(2), Jobs.Format.NATIVE),
    ONE_STREAM(Setup.rocksdb(1), CANONICAL),
    ROW_KEYS(Setup.rocksdb(2), CANONICAL);

    static final String UID = "bulk";
    static final String OLD_ROW = "ROW<id BIGINT NOT NULL, account VARCHAR(32) NOT NULL, amount DECIMAL(10, 2),"
            + " quantity INT, created TIMESTAMP(3), memo VARCHAR(64) NOT NULL, origin ROW<country CHAR(2), zip INT>>";
    static final String NEW_ROW = "ROW<id BIGINT NOT NULL, channel STRING, amount DECIMAL(10, 2),"
            + " account VARCHAR(32) NOT NULL, quantity INT, created TIMESTAMP(3), memo VARCHAR(64) NOT NULL,"
            + " origin ROW<country CHAR(2), city STRING, zip INT>, fee DECIMAL(10, 2)>";
    private static final String OLD_KEY = "ROW<serial BIGINT NOT NULL, region VARCHAR(12)>";
    private static final String NEW_KEY = "ROW<region VARCHAR(12), shelf INT, serial BIGINT NOT NULL>";

    final Setup setup;
    final Jobs.Format format;

    Workload(Setup setup, Jobs.Format format) {
        this.setup = setup;
        this.format = format;
    }

    /** By the name on the command line, such as one-stream. */
    static Workload named(String name) {
        return valueOf(name.toUpperCase(Locale.ROOT).replace('-', '_'));
    }

    Scenario scenario(long keys) {
        boolean rowKeys = this == ROW_KEYS;
        return Scenario.of(UID, keys, rowKeys ? "--deep" : "--evolve",
                Change.row(Kind.VALUE, "latest", "%s", OLD_ROW, NEW_ROW),
                Change.row(Kind.LIST, "history", "List<%s>", OLD_ROW, NEW_ROW),
                Change.row(Kind.MAP, "by-id", "Map<%s>",
                        (rowKeys ? OLD_KEY : "Long") + ", " + OLD_ROW, (rowKeys ? NEW_KEY : "Long") + ", " + NEW_ROW))
                .withoutTimers();
    }
}
