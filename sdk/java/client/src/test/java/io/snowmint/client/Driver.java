package io.snowmint.client;

import io.snowmint.api.Decoded;
import io.snowmint.api.IdGenerator;
import io.snowmint.api.SerialParts;
import io.snowmint.api.SnowmintException;
import java.io.BufferedReader;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyStore;
import java.security.cert.CertificateFactory;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;

/** Lets the shared cases drive this client. {@code sdk/README.md} has the commands. */
final class Driver {
  private final List<CompletableFuture<String>> started = new ArrayList<>();
  private Client client;

  public static void main(String[] arguments) throws Exception {
    var lines = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    var out = new PrintStream(System.out, true, StandardCharsets.UTF_8);
    Driver driver = new Driver();
    for (String line; (line = lines.readLine()) != null; ) {
      try {
        out.println("ok\t" + driver.obey(line.split("\t", -1)));
      } catch (SnowmintException | CompletionException e) {
        var refusal = (SnowmintException) (e instanceof CompletionException ? e.getCause() : e);
        out.println("error\t" + refusal.code() + "\t" + refusal.getMessage());
      }
    }
  }

  private String obey(String[] words) throws Exception {
    switch (words[0]) {
      case "open":
        client = Client.builder(words[1].split(",")).token(words[2])
            .timeout(Duration.ofMillis(Long.parseLong(words[3])))
            .sslContext(words[4].isEmpty() ? null : trusting(Path.of(words[4]))).build();
        return "";
      case "start":
        String[] command = Arrays.copyOfRange(words, 1, words.length);
        started.add(
            CompletableFuture.supplyAsync(() -> call(command), it -> new Thread(it).start()));
        return "";
      case "join":
        return started.remove(0).join();
      default:
        return call(words);
    }
  }

  private String call(String[] words) {
    String name = words[1];
    switch (words[0]) {
      case "next":
        IdGenerator generator = client.generator(name);
        return joined(LongStream.generate(generator::nextId).limit(Long.parseLong(words[2])));
      case "batch":
        return joined(LongStream.of(client.generator(name).nextIds(Integer.parseInt(words[2]))));
      case "serials":
        return String.join("\t", client.serials(name).batch(words[2], Integer.parseInt(words[3])));
      case "to-public":
        return client.publicIds(name).encode(Long.parseLong(words[2]));
      case "from-public":
        return Long.toString(client.publicIds(name).decode(words[2]));
      case "decode":
        Decoded id = client.decode(name, Long.parseLong(words[2]));
        return joined(LongStream.of(
            id.time().toEpochMilli(), id.fields().get("worker"), id.fields().get("sequence")));
      case "decode-serial":
        SerialParts parts = client.decodeSerial(name, words[2]);
        return parts.scope().orElse("") + "\t" + parts.period().orElse("") + "\t" + parts.number();
      default:
        throw new IllegalArgumentException(words[0]);
    }
  }

  private static String joined(LongStream numbers) {
    return numbers.mapToObj(Long::toString).collect(Collectors.joining("\t"));
  }

  private static SSLContext trusting(Path authority) throws Exception {
    KeyStore store = KeyStore.getInstance(KeyStore.getDefaultType());
    store.load(null);
    try (InputStream pem = Files.newInputStream(authority)) {
      var certificate = CertificateFactory.getInstance("X.509").generateCertificate(pem);
      store.setCertificateEntry("authority", certificate);
    }
    var trust = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
    trust.init(store);
    SSLContext context = SSLContext.getInstance("TLS");
    context.init(null, trust.getTrustManagers(), null);
    return context;
  }
}
