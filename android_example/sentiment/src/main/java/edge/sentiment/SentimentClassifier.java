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
import java.util.TreeSet;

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
  // Keeps rescaling defined where every chosen label's score has rounded to 0.
  private static final float LEAST_SCORE = 1e-30f;

  final ModelManifest manifest;
  final Graph graph;
  private final List<String> labels;

  /** Reads and closes the stream: for an asset, compressed or not, {@code assets.open(name)}. */
  public static SentimentClassifier load(InputStream model) throws IOException {
    try (InputStream stream = model) {
      return open(new ModelFile(ModelFile.readAll(stream)));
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
    return open(new ModelFile(content));
  }

  private static SentimentClassifier open(ModelFile file) throws IOException {
    ModelManifest manifest = file.manifest();
    Graph graph = new Graph(file.graph(), manifest.padding, manifest.labels.length);
    return new SentimentClassifier(manifest, graph, Arrays.asList(manifest.labels));
  }

  private SentimentClassifier(ModelManifest manifest, Graph graph, List<String> labels) {
    this.manifest = manifest;
    this.graph = graph;
    this.labels = Collections.unmodifiableList(labels);
  }

  /**
   * A classifier that chooses among two or more of the model's labels, named in any letter case, and
   * rescales their scores to add up to 1. It shares this one's loaded model: closing either closes
   * both.
   */
  public SentimentClassifier only(String... names) {
    TreeSet<Integer> columns = new TreeSet<>();
    for (String name : names) {
      columns.add(columnOf(name));
    }
    if (columns.contains(-1) || columns.size() < 2) {
      throw new IllegalArgumentException(
          String.format(
              "only takes two or more of the labels %s, and got %s",
              Arrays.toString(manifest.labels), Arrays.toString(names)));
    }
    List<String> chosen = new ArrayList<>();
    for (int column : columns) {
      chosen.add(manifest.labels[column]);
    }
    return new SentimentClassifier(manifest, graph, chosen);
  }

  /** The labels that this classifier chooses among, in the model's order. */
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
    Tokenizer.Encoding encoding = manifest.tokenizer.encode(text.toString());
    Map<String, Float> scores = chosenScores(graph.scores(encoding.ids));
    String best = labels.get(0);
    for (String label : labels) {
      best = scores.get(label) > scores.get(best) ? label : best;
    }
    boolean readable = manifest.isReadable(encoding);
    float confidence = readable ? scores.get(best) : 0;
    int known = encoding.known;
    float coverage = known > 0 ? (float) known / (known + encoding.unknown) : 0;
    return new Prediction(
        readable && confidence >= minConfidence ? best : null, confidence, scores, coverage);
  }

  /**
   * Throws {@link IllegalStateException} unless this device reproduces the ids and scores that were
   * stored at export.
   */
  public void selfTest() {
    for (ModelManifest.Probe probe : manifest.probes) {
      int[] ids = manifest.tokenizer.encode(probe.text).ids;
      float[] scores = graph.scores(ids);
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

  /** Frees LiteRT's native memory, after any call that is running in it. */
  @Override
  public void close() {
    graph.close();
  }

  private Map<String, Float> chosenScores(float[] all) {
    Map<String, Float> scores = new LinkedHashMap<>();
    float sum = 0;
    for (int column = 0; column < all.length; column++) {
      if (labels.size() == all.length || labels.contains(manifest.labels[column])) {
        scores.put(manifest.labels[column], all[column]);
        sum += all[column] + LEAST_SCORE;
      }
    }
    if (scores.size() < all.length) {
      for (Map.Entry<String, Float> score : scores.entrySet()) {
        score.setValue((score.getValue() + LEAST_SCORE) / sum);
      }
    }
    return scores;
  }

  /** The place of the label of exactly this name, or else of one in another letter case, or -1. */
  private int columnOf(String name) {
    int found = -1;
    for (int column = 0; column < manifest.labels.length; column++) {
      String label = manifest.labels[column];
      if (label.equals(name)) {
        return column;
      }
      found = LowerCase.of(label).equals(LowerCase.of(name)) ? column : found;
    }
    return found;
  }
}
