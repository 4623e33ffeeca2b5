package io.snowmint.client;

import io.snowmint.api.Serials;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** The scopes of one serial namespace. Each has a supply only while someone waits in it. */
final class Scopes implements Serials {
  private final Servers servers;
  private final Tries tries;
  private final String path;
  private final Map<String, InUse> inUse = new ConcurrentHashMap<>();

  private final class InUse {
    final Supply supply;
    int callers;

    InUse(String scope) {
      supply = new Supply(servers, tries, path + "?scope=" + Client.encoded(scope) + "&");
    }
  }

  Scopes(Servers servers, String path) {
    this.servers = servers;
    this.tries = new Tries(servers);
    this.path = path;
  }

  @Override
  public List<String> batch(String scope, int count) {
    InUse entered = inUse.compute(scope, (key, known) -> {
      InUse it = known == null ? new InUse(scope) : known;
      it.callers++;
      return it;
    });
    try {
      return entered.supply.nextTexts(count);
    } finally {
      inUse.compute(scope, (key, it) -> --it.callers == 0 ? null : it);
    }
  }
}
