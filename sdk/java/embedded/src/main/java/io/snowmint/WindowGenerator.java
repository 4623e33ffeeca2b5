package io.snowmint;

import io.snowmint.api.IdGenerator;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.lang.ref.Reference;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/**
 * Draws from the Rust library's own window (see its {@code window.rs}), so that an ID is one atomic
 * addition. Only a caller whose ticket lies past the window's end crosses into Rust.
 *
 * <p>The end and the offset are copies, which are cheaper to read. A copy that is out of date is
 * harmless: the cursor has passed its end, so every ticket is refused.
 */
final class WindowGenerator implements IdGenerator {
  private static final VarHandle WORD =
      MethodHandles.byteBufferViewVarHandle(long[].class, ByteOrder.nativeOrder());

  private final Handle generator;
  private final ByteBuffer cursor;
  private final ByteBuffer nativeEnd;
  private final ByteBuffer nativeOffset;
  private final long stride;
  private volatile long end;
  private volatile long offset;

  WindowGenerator(Handle generator) {
    this.generator = generator;
    this.cursor = generator.use(it -> Native.window(it, Native.CURSOR));
    this.nativeEnd = generator.use(it -> Native.window(it, Native.END));
    this.nativeOffset = generator.use(it -> Native.window(it, Native.OFFSET));
    this.stride = generator.use(Native::stride);
  }

  @Override
  public long nextId() {
    try {
      // In this order: whoever reads an end also reads that window's offset, or a later one's.
      long knownEnd = end;
      long knownOffset = offset;
      long ticket = (long) WORD.getAndAdd(cursor, 0, 1L);
      return ticket < knownEnd ? knownOffset + ticket * stride : redeem(ticket);
    } finally {
      Reference.reachabilityFence(this);
    }
  }

  @Override
  public long[] nextIds(int count) {
    return (long[]) generator.await(it -> Native.ids(it, count));
  }

  private long redeem(long ticket) {
    long id = Native.redeem(generator.address, ticket);
    if (id < 0) {
      id = nextIds(1)[0];
    }
    // While calls are rare no window is opened, and Rust reads the clock for each.
    if ((long) WORD.getVolatile(nativeEnd, 0) != end) {
      followWindow();
    }
    return id;
  }

  /** Under a lock, so that no thread writes an older window's offset after a newer one's end. */
  private synchronized void followWindow() {
    long latestEnd = (long) WORD.getVolatile(nativeEnd, 0);
    offset = (long) WORD.getVolatile(nativeOffset, 0);
    end = latestEnd;
  }
}
