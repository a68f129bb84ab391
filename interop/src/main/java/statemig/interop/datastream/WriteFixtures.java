package statemig.interop.datastream;

import java.nio.file.Path;
import statemig.interop.Main;

/** Writes every {@link Fixture}, and prints for each the command that migrates it. */
public final class WriteFixtures {
    private WriteFixtures() {}

    public static void main(String[] args) {
        Main.usage(args.length == 1, "datastream.WriteFixtures FOLDER");
        Main.run(() -> {
            for (Fixture fixture : Fixture.values()) {
                Path folder = Path.of(args[0], fixture.folderName());
                System.out.println("statemig migrate " + fixture.write(folder) + " --schema "
                        + folder.resolve("schema.yaml") + " " + String.join(" ", fixture.scenario.flags()) + " --dry-run");
            }
        });
    }
}
