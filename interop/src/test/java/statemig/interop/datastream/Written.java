package statemig.interop.datastream;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.EnumMap;
import java.util.Map;
import org.apache.flink.util.FileUtils;
import statemig.interop.Cluster;
import statemig.interop.Folders;

/** Has Flink write each fixture once for all tests, which must leave it as it is. */
final class Written {
    private static final Map<Fixture, Path> SNAPSHOTS = new EnumMap<>(Fixture.class);
    private static Path root;

    private Written() {}

    static synchronized Path snapshot(Fixture fixture) throws Exception {
        if (root == null) {
            // These outlive the run, so that the command in a failure's message can be repeated.
            root = Folders.repository("interop/target/written/" + Cluster.flinkVersion());
            FileUtils.deleteDirectory(root.toFile());
            Files.createDirectories(root);
        }
        if (!SNAPSHOTS.containsKey(fixture)) {
            SNAPSHOTS.put(fixture, fixture.write(root.resolve(fixture.folderName())));
        }
        return SNAPSHOTS.get(fixture);
    }
}
