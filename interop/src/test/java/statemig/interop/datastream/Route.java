package statemig.interop.datastream;

import java.nio.file.Path;
import java.util.List;
import statemig.interop.Folders;
import statemig.interop.Statemig;

/** The ways from a snapshot to a migrated one. None changes the original. */
enum Route {
    OUT, IN_PLACE, PEBBLE;

    /** Migrates within an empty folder and returns the result's path. */
    Path migrate(Path snapshot, Path schema, List<String> flags, Path folder) throws Exception {
        Path result = folder.resolve("migrated");
        switch (this) {
            case OUT -> Statemig.ok("migrate", snapshot, "--schema", schema, flags, "--out", result);
            case IN_PLACE -> Statemig.ok("migrate", Folders.copy(snapshot, result), "--schema", schema, flags);
            case PEBBLE -> {
                Path pebble = folder.resolve("pebble");
                Statemig.ok("convert", snapshot, pebble, "--to", "pebble");
                Statemig.ok("migrate", pebble, "--schema", schema, flags);
                Statemig.ok("convert", pebble, result, "--to", "canonical");
            }
        }
        return result;
    }

    Path migrate(Fixture fixture, Path folder) throws Exception {
        return migrate(Written.snapshot(fixture), fixture.scenario.writeSchema(folder), fixture.scenario.flags(), folder);
    }
}
