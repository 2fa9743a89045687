package edge.sentiment;

import java.io.BufferedReader;
import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintWriter;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import org.json.JSONArray;
import org.json.JSONObject;
import org.json.JSONTokener;

/** Lets Python call the library: a command as arguments, JSON lines in, JSON lines out. */
public final class Driver {
  private static final BufferedReader IN = new BufferedReader(new InputStreamReader(System.in));
  private static final PrintWriter OUT = new PrintWriter(System.out);

  public static void main(String[] arguments) throws Exception {
    try {
      switch (arguments[0]) {
        case "defined" ->
            OUT.println(
                Arrays.toString(IntStream.range(0, 0x110000).filter(Character::isDefined).toArray()));
        case "tokenize" -> tokenize();
        case "load" -> load(arguments);
        case "classify" -> classify(arguments);
        case "memory" -> memory(new File(arguments[1]));
        case "time" -> time(new File(arguments[1]));
        default -> throw new AssertionError(arguments[0]);
      }
    } finally {
      OUT.flush();
    }
  }

  /** A manifest and a vocabulary come first. Each text gives [ids, row, known, unknown, readable]. */
  private static void tokenize() throws Exception {
    var manifest = new ModelManifest(new JSONObject(IN.readLine()), new JSONArray(IN.readLine()));
    Padding padding = manifest.padding;
    for (String text : texts()) {
      try {
        Tokenizer.Encoding encoding = manifest.tokenizer.encode(text);
        String ids = Arrays.toString(encoding.ids);
        String row = Arrays.toString(padding.row(encoding.ids, padding.width(encoding.ids.length)));
        OUT.println(List.of(ids, row, encoding.known, encoding.unknown, manifest.isReadable(encoding)));
      } catch (IllegalArgumentException e) {
        OUT.println(JSONObject.quote(e.getMessage()));
      }
    }
  }

  /** For each file, as a file, a stream and a buffer: its labels if it passes the self-test. */
  private static void load(String[] arguments) throws Exception {
    for (String name : Arrays.copyOfRange(arguments, 1, arguments.length)) {
      File file = new File(name);
      List<Callable<SentimentClassifier>> ways =
          List.of(
              () -> SentimentClassifier.load(file),
              () -> SentimentClassifier.load(new FileInputStream(file)),
              () -> {
                byte[] content = Files.readAllBytes(file.toPath());
                ByteBuffer buffer = ByteBuffer.allocate(3 + content.length);
                return SentimentClassifier.load(buffer.position(3).put(content).position(3));
              });
      for (Callable<SentimentClassifier> way : ways) {
        try (SentimentClassifier classifier = way.call()) {
          classifier.selfTest();
          OUT.println(new JSONArray(classifier.getLabels()));
        } catch (IOException | IllegalStateException e) {
          OUT.println(JSONObject.quote(e.toString()));
        }
      }
    }
  }

  /**
   * Arguments: the file, threads, minConfidence and any labels for only(). The last line tells of a
   * call after close().
   */
  private static void classify(String[] arguments) throws Exception {
    SentimentClassifier whole = SentimentClassifier.load(new File(arguments[1]));
    String[] only = Arrays.copyOfRange(arguments, 4, arguments.length);
    SentimentClassifier classifier = only.length > 0 ? whole.only(only) : whole;
    classifier.selfTest();
    List<Callable<Prediction>> calls = new ArrayList<>();
    for (String text : texts()) {
      calls.add(() -> classifier.classify(text, Double.parseDouble(arguments[3])));
    }
    ExecutorService pool = Executors.newFixedThreadPool(Integer.parseInt(arguments[2]));
    List<Future<Prediction>> answers = pool.invokeAll(calls);
    pool.shutdown();
    for (Future<Prediction> answer : answers) {
      Prediction prediction = answer.get();
      OUT.println(
          new JSONObject()
              .put("label", prediction.getLabel() == null ? JSONObject.NULL : prediction.getLabel())
              .put("confidence", prediction.getConfidence())
              .put("scores", new JSONObject(prediction.getScores()))
              .put("coverage", prediction.getCoverage()));
    }
    classifier.close();
    classifier.close();
    try {
      whole.classify("good");
    } catch (IllegalStateException e) {
      OUT.println(JSONObject.quote(e.getMessage()));
    }
  }

  /** A line a pass: mean microseconds to tokenize, to run, and to run the same ids again. */
  private static void time(File model) throws Exception {
    List<String> texts = texts();
    try (SentimentClassifier classifier = SentimentClassifier.load(model)) {
      for (int pass = 0; pass < 6; pass++) {
        double[] means = new double[3];
        for (String text : texts) {
          long start = System.nanoTime();
          int[] ids = classifier.manifest.tokenizer.encode(text).ids;
          long tokenized = System.nanoTime();
          classifier.graph.scores(ids);
          long ran = System.nanoTime();
          classifier.graph.scores(ids);
          means[2] += (System.nanoTime() - ran) / 1e3 / texts.size();
          means[1] += (ran - tokenized) / 1e3 / texts.size();
          means[0] += (tokenized - start) / 1e3 / texts.size();
        }
        OUT.println(Arrays.toString(means));
      }
    }
  }

  /** Megabytes that are resident after one text, and after texts of every length up to 2,000 ids. */
  private static void memory(File model) throws Exception {
    try (SentimentClassifier classifier = SentimentClassifier.load(model)) {
      classifier.classify("good");
      OUT.println(residentMegabytes());
      for (int size = 1; size <= 2_000; size += 1 + size / 16) {
        classifier.classify("good ".repeat(size));
      }
      OUT.println(residentMegabytes());
    }
  }

  private static double residentMegabytes() throws IOException {
    String status = Files.readString(Path.of("/proc/self/status"));
    return Long.parseLong(status.split("VmRSS:")[1].trim().split(" ")[0]) * 1024 / 1e6;
  }

  private static List<String> texts() throws Exception {
    List<String> texts = new ArrayList<>();
    for (String line; (line = IN.readLine()) != null; ) {
      texts.add((String) new JSONTokener(line).nextValue());
    }
    return texts;
  }
}
