package io.snowmint;

import io.snowmint.api.SnowmintException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.stream.Stream;

/** Loads the native library. Each class loader gets a copy, since the JVM lets none share one. */
final class Loader {
  private static final String LIBRARY = "snowmint.library";
  private static final String FOLDER = "snowmint.tmpdir";
  private static final String FILE = System.mapLibraryName("snowmint_java");

  private static boolean isLoaded;

  private Loader() {}

  static synchronized void load() {
    if (isLoaded) {
      return;
    }
    String given = System.getProperty(LIBRARY);
    if (given == null) {
      loadFromJar();
    } else {
      try {
        System.load(Path.of(given).toAbsolutePath().toString());
      } catch (UnsatisfiedLinkError e) {
        throw refusal("cannot be loaded from " + LIBRARY + " (" + e.getMessage() + ")");
      }
    }
    isLoaded = true;
  }

  /** A temporary folder may be mounted {@code noexec}, so others are tried after it. */
  private static void loadFromJar() {
    String resource = "native/" + platform() + "/" + FILE;
    if (Loader.class.getResource(resource) == null) {
      throw refusal("for " + platform() + " is not in this jar");
    }
    List<String> failures = new ArrayList<>();
    Stream<String> properties = Stream.of(FOLDER, "java.io.tmpdir", "user.home", "user.dir");
    for (String folder : properties.map(System::getProperty).filter(Objects::nonNull)
        .distinct().toArray(String[]::new)) {
      try {
        loadCopy(resource, Path.of(folder));
        return;
      } catch (IOException | UnsatisfiedLinkError e) {
        failures.add(e.toString());
      }
    }
    throw refusal("cannot be loaded " + failures + ". If those folders are read-only or noexec, "
        + "name another with -D" + FOLDER + "=FOLDER");
  }

  private static void loadCopy(String resource, Path parent) throws IOException {
    // Only its owner can enter it, so nobody can change the copy.
    Path folder = Files.createTempDirectory(parent, ".snowmint-").toAbsolutePath();
    Path copy = folder.resolve(FILE);
    try (InputStream bytes = Loader.class.getResourceAsStream(resource)) {
      Files.copy(bytes, copy);
      System.load(copy.toString());
    } finally {
      copy.toFile().delete();
      folder.toFile().delete();
    }
  }

  /** As {@code native/build.sh} names it, such as {@code linux-x86_64}. */
  private static String platform() {
    String system = System.getProperty("os.name").toLowerCase(Locale.ROOT).split(" ")[0];
    return system + "-" + System.getProperty("os.arch").replace("amd64", "x86_64");
  }

  private static SnowmintException refusal(String problem) {
    return new SnowmintException("unsupported-platform", "Snowmint's native library " + problem
        + ". Either build the jar on this platform, with `mvn -f sdk/java install` in Snowmint's "
        + "source, or get IDs from a server with io.snowmint:snowmint-client, which is pure Java");
  }
}
