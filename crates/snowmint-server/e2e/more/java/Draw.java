import redis.clients.jedis.DefaultJedisClientConfig;
import redis.clients.jedis.HostAndPort;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.RedisProtocol;
import redis.clients.jedis.exceptions.JedisDataException;

/** Draws IDs with Jedis. Arguments: the port, the token and the protocol's version. */
final class Draw {
  public static void main(String[] arguments) {
    var address = new HostAndPort("127.0.0.1", Integer.parseInt(arguments[0]));
    var protocol = RedisProtocol.valueOf("RESP" + arguments[2]);
    var config = DefaultJedisClientConfig.builder().password(arguments[1]).protocol(protocol);
    try (var client = new Jedis(address, config.build())) {
      System.out.println(client.incr("orders"));
      System.out.println(client.incrBy("orders", 10));

      var pipeline = client.pipelined();
      pipeline.incr("orders");
      pipeline.incr("orders");
      pipeline.syncAndReturnAll().forEach(System.out::println);

      var transaction = client.multi();
      transaction.incr("orders");
      transaction.incr("orders");
      transaction.exec().forEach(System.out::println);

      System.out.println(client.incr("big"));
      client.incr("absent");
    } catch (JedisDataException refusal) {
      System.out.println(refusal.getMessage().replaceAll(".* ", ""));
    }
  }
}
