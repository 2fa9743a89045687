package edge.sentiment;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.Map;
import org.tensorflow.lite.Interpreter;

/**
 * Ids to scores, on LiteRT. Resizing an interpreter costs more than running it on a sentence. So a
 * short text is padded to one of a few widths, and each width that occurs keeps an interpreter.
 */
final class Graph {
  private static final int MAX_KEPT_WIDTH = 256; // all longer texts share one interpreter

  private final ByteBuffer model; // the interpreters all read the weights from this one copy
  private final Padding padding;
  private final int labelCount;
  private final Map<Integer, Interpreter> interpreterOfWidth = new HashMap<>();
  private boolean closed;

  Graph(ByteBuffer model, Padding padding, int labelCount) throws IOException {
    this.model = model;
    this.padding = padding;
    this.labelCount = labelCount;
    try {
      interpreter(padding.width(1));
    } catch (IllegalArgumentException | IllegalStateException e) {
      throw new IOException("LiteRT cannot load the model (" + e + "): use LiteRT 1.4 or later", e);
    }
  }

  synchronized float[] scores(int[] ids) {
    if (closed) {
      throw new IllegalStateException("this classifier is closed: load the model again");
    }
    int width = padding.width(roundUp(ids.length));
    float[][] scores = new float[1][labelCount];
    // Given an array, unlike a buffer, LiteRT resizes its input to fit.
    interpreter(width).run(new int[][] {padding.row(ids, width)}, scores);
    return scores[0];
  }

  synchronized void close() {
    closed = true;
    for (Interpreter interpreter : interpreterOfWidth.values()) {
      interpreter.close();
    }
    interpreterOfWidth.clear();
  }

  /** To two significant bits: 4, 6, 8, 12, 16, 24 and so on. */
  private static int roundUp(int tokens) {
    int step = tokens < MAX_KEPT_WIDTH ? Math.max(Integer.highestOneBit(tokens) / 2, 1) : 1;
    return (tokens + step - 1) / step * step;
  }

  private Interpreter interpreter(int width) {
    int key = Math.min(width, MAX_KEPT_WIDTH + 1);
    Interpreter interpreter = interpreterOfWidth.get(key);
    if (interpreter == null) {
      // A text is too little work to share among threads.
      interpreter = new Interpreter(model, new Interpreter.Options().setNumThreads(1));
      interpreterOfWidth.put(key, interpreter);
    }
    return interpreter;
  }
}
