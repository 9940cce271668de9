// Orders COUNT [garbage]: two threads parse orders, and book them under a monitor, which takes four
// times as long. Or they only keep the collector busy.
import java.util.concurrent.*;

public class Orders {
  static long total;

  static long parseOrder(long x) {
    for (int i = 0; i < 20000; i++) x = (x ^ x >>> 7) * 31;
    return x;
  }

  static long priceOrder(long x) {
    for (int i = 0; i < 80000; i++) x = (x ^ x >>> 7) * 31;
    return x;
  }

  static synchronized void book(long order) {
    total ^= priceOrder(order);
  }

  static void litter(int count) {
    Object[] kept = new Object[1 << 20];
    for (int i = 0; i < count; i++) kept[(int) (i * 7919L % kept.length)] = new long[4];
  }

  public static void main(String[] arguments) throws Exception {
    int count = Integer.parseInt(arguments[0]);
    ExecutorService pool = Executors.newFixedThreadPool(2);
    for (int i = 0; i < (arguments.length > 1 ? 2 : count); i++) {
      long order = i;
      pool.submit(arguments.length > 1 ? () -> litter(count) : () -> book(parseOrder(order)));
    }
    pool.shutdown();
    pool.awaitTermination(1, TimeUnit.MINUTES);
  }
}
