package io.snowmint;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.snowmint.api.IdGenerator;
import io.snowmint.api.SnowmintException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Loading the native library, and leaving the JVM. */
@Timeout(300)
class ProcessTest {
  @TempDir Path folder;

  /** Draws in a daemon thread and in a shutdown hook, and never closes. */
  static final class Application {
    public static void main(String[] arguments) {
      IdGenerator events = Mint.open("sqlite://ids.db", Stores.patient()).generator("default");
      Thread busy = new Thread(() -> {
        while (true) {
          events.nextId();
        }
      });
      busy.setDaemon(true);
      busy.start();
      Runtime.getRuntime().addShutdownHook(
          new Thread(() -> System.out.println("hook drew " + events.nextIds(100_000).length)));
      if (Boolean.getBoolean("exit")) {
        System.exit(0);
      }
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"-Dexit=false", "-Dexit=true"})
  void exitReleasesTheWorkersAfterTheApplicationsHooks(String way) throws Exception {
    String output = run(0, way, "-Xcheck:jni", "-Djava.io.tmpdir=" + folder.resolve("absent"),
        "-Duser.home=" + folder);
    assertTrue(output.contains("hook drew 100000"), output);
    assertFalse(output.contains("JNI"), output);
    try (Stream<Path> files = Files.list(folder)) {
      assertEquals(0, files.filter(file -> !file.toString().contains("ids.db")).count());
    }
    try (Mint mint = Mint.open("sqlite://" + folder.resolve("ids.db"))) {
      assertTrue(mint.status("default").toJson().contains("\"holder\":null"));
    }
  }

  @Test
  void missingPlatformNamesBothWaysForward() throws Exception {
    String output = run(1, "-Dos.arch=sparcv9");
    for (String words : List.of("sparcv9", "mvn -f sdk/java install", "snowmint-client")) {
      assertTrue(output.contains(words), output);
    }
  }

  @Test
  void eachClassLoaderHasItsOwnLibrary() throws Exception {
    URL[] jars = Stream.of(Mint.class, SnowmintException.class)
        .map(it -> it.getProtectionDomain().getCodeSource().getLocation()).toArray(URL[]::new);
    try (var loader = new URLClassLoader(jars, ClassLoader.getPlatformClassLoader());
        Mint own = Mint.open(Stores.newDatabase("POSTGRES"))) {
      Class<?> type = loader.loadClass(Mint.class.getName());
      String url = own.health().storeAddress().replace("//", "//root@");
      Object other = type.getMethod("open", String.class).invoke(null, url);
      Object generator = type.getMethod("generator", String.class).invoke(other, "default");
      Object id =
          loader.loadClass(IdGenerator.class.getName()).getMethod("nextId").invoke(generator);

      assertEquals(0, (long) id >> 12 & 1023);
      assertEquals(1, own.generator("default").nextId() >> 12 & 1023);
      ((AutoCloseable) other).close();
    }
  }

  private String run(int status, String... flags) throws Exception {
    String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
    List<String> command = new ArrayList<>(List.of(java, "-XX:TieredStopAtLevel=1"));
    command.addAll(List.of(flags));
    command.addAll(
        List.of("-cp", System.getProperty("java.class.path"), Application.class.getName()));
    Process process =
        new ProcessBuilder(command).directory(folder.toFile()).redirectErrorStream(true).start();
    String output = new String(process.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
    assertEquals(status, process.waitFor(), output);
    return output;
  }
}
