package edge.sentiment;

import java.io.Closeable;
import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.json.JSONArray;
import org.json.JSONException;
import org.json.JSONObject;
import org.tensorflow.lite.Interpreter;

/**
 * Text in, label out, from one file that {@code python -m export.tflite} wrote. Threads may share it.
 *
 * <pre>{@code
 * try (SentimentClassifier classifier = SentimentClassifier.load(assets.open("sentiment.tflite"))) {
 *   String label = classifier.classify("A wonderful film").getLabel();
 * }
 * }</pre>
 */
public final class SentimentClassifier implements Closeable {
  private static final class Probe {
    // Kernels round differently from one processor to the next.
    static final float TOLERANCE = 0.02f;

    final String text;
    final int[] ids;
    final float[] scores;

    Probe(JSONObject probe) throws JSONException {
      text = probe.getString("text");
      ids = Json.ints(probe.getJSONArray("ids"));
      scores = Json.floats(probe.getJSONArray("scores"));
    }

    boolean matches(int[] actualIds, float[] actualScores) {
      boolean same = Arrays.equals(ids, actualIds);
      for (int i = 0; i < scores.length; i++) {
        same &= Math.abs(scores[i] - actualScores[i]) <= TOLERANCE;
      }
      return same;
    }
  }

  private static final int FORMAT_VERSION = 1;

  final Tokenizer tokenizer;
  private final List<String> labels;
  private final Padding padding;
  private final double minCoverage;
  private final List<Probe> probes = new ArrayList<>();
  private Interpreter interpreter;

  /** Reads and closes the stream: for an asset, compressed or not, {@code assets.open(name)}. */
  public static SentimentClassifier load(InputStream model) throws IOException {
    try (InputStream stream = model) {
      return new SentimentClassifier(new ModelFile(ModelFile.readAll(stream)));
    }
  }

  public static SentimentClassifier load(File model) throws IOException {
    ModelFile.checkSize(model.length());
    return load(new FileInputStream(model));
  }

  /** Copies the buffer's remaining bytes, and leaves its position as it is. */
  public static SentimentClassifier load(ByteBuffer model) throws IOException {
    ModelFile.checkSize(model.remaining());
    byte[] content = new byte[model.remaining()];
    model.duplicate().get(content);
    return new SentimentClassifier(new ModelFile(content));
  }

  private SentimentClassifier(ModelFile file) throws IOException {
    try {
      JSONObject manifest = new JSONObject(file.member("manifest.json"));
      if (manifest.getInt("format") > FORMAT_VERSION) {
        throw new IOException(
            "the model has format version "
                + manifest.getInt("format")
                + " and this library reads up to "
                + FORMAT_VERSION
                + ": update it with `python -m export.android`");
      }
      labels =
          Collections.unmodifiableList(Arrays.asList(Json.strings(manifest.getJSONArray("labels"))));
      JSONArray vocabulary = new JSONArray(file.member("vocabulary.json"));
      tokenizer = new Tokenizer(manifest.getJSONObject("rules"), vocabulary);
      padding = new Padding(manifest.getJSONObject("padding"));
      minCoverage = manifest.getDouble("min_coverage");
      JSONArray stored = manifest.getJSONArray("probes");
      for (int i = 0; i < stored.length(); i++) {
        probes.add(new Probe(stored.getJSONObject(i)));
      }
    } catch (JSONException e) {
      throw new IOException("the model has no valid manifest (" + e + "): export it again", e);
    }
    try {
      // A text is too little work to share among threads.
      interpreter = new Interpreter(file.graph(), new Interpreter.Options().setNumThreads(1));
    } catch (IllegalArgumentException | IllegalStateException e) {
      throw new IOException("LiteRT cannot load the model (" + e + "): use LiteRT 1.4 or later", e);
    }
  }

  public List<String> getLabels() {
    return labels;
  }

  /** Throws {@link IllegalArgumentException} for a text of over 200,000 characters. */
  public Prediction classify(CharSequence text) {
    return classify(text, 0);
  }

  /** Gives no label unless its probability is at least {@code minConfidence}. */
  public Prediction classify(CharSequence text, double minConfidence) {
    if (!(minConfidence >= 0 && minConfidence <= 1)) {
      throw new IllegalArgumentException(
          "minConfidence must be between 0 and 1, not " + minConfidence);
    }
    Tokenizer.Encoding encoding = tokenizer.encode(text.toString());
    float[] scores = scores(encoding.ids);
    Map<String, Float> byLabel = new LinkedHashMap<>();
    int best = 0;
    for (int i = 0; i < scores.length; i++) {
      byLabel.put(labels.get(i), scores[i]);
      best = scores[i] > scores[best] ? i : best;
    }
    int known = encoding.known;
    int words = known + encoding.unknown;
    // One unknown word is forgiven, as short texts often have a name.
    boolean readable = known > 0 && known >= minCoverage * (words - 1);
    return new Prediction(
        readable && scores[best] >= minConfidence ? labels.get(best) : null,
        readable ? scores[best] : 0,
        byLabel,
        known > 0 ? (float) known / words : 0);
  }

  /**
   * Throws {@link IllegalStateException} unless this device reproduces the ids and scores that were
   * stored at export.
   */
  public void selfTest() {
    for (Probe probe : probes) {
      int[] ids = tokenizer.encode(probe.text).ids;
      float[] scores = scores(ids);
      if (!probe.matches(ids, scores)) {
        throw new IllegalStateException(
            String.format(
                "self-test failed: \"%s\" gave ids %s and scores %s, not %s and %s: "
                    + "do not trust this device's answers, and report this as a fault",
                probe.text,
                Arrays.toString(ids),
                Arrays.toString(scores),
                Arrays.toString(probe.ids),
                Arrays.toString(probe.scores)));
      }
    }
  }

  /** Frees the interpreter's native memory, after any call that is running in it. */
  @Override
  public synchronized void close() {
    if (interpreter != null) {
      interpreter.close();
      interpreter = null;
    }
  }

  synchronized float[] scores(int[] ids) {
    if (interpreter == null) {
      throw new IllegalStateException("this classifier is closed: load the model again");
    }
    float[][] scores = new float[1][labels.size()];
    // Given an array, unlike a buffer, LiteRT resizes its input to fit.
    interpreter.run(new int[][] {padding.row(ids)}, scores);
    return scores[0];
  }
}
