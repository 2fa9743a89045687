package edge.sentiment;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.json.JSONArray;
import org.json.JSONException;
import org.json.JSONObject;

/** All that a model's file holds beside its graph. It never changes once it is made. */
final class ModelManifest {
  /** A text with the unpadded ids and the scores that every device must reproduce. */
  static final class Probe {
    // Kernels round differently from one processor to the next.
    private static final float TOLERANCE = 0.02f;

    final String text;
    final int[] ids;
    final float[] scores;

    Probe(JSONObject probe) throws JSONException {
      text = probe.getString("text");
      ids = Json.ints(probe.getJSONArray("ids"));
      scores = Json.floats(probe.getJSONArray("scores"));
    }

    boolean matches(int[] actualIds, float[] actualScores) {
      boolean same = Arrays.equals(ids, actualIds) && scores.length == actualScores.length;
      for (int i = 0; same && i < scores.length; i++) {
        same = Math.abs(scores[i] - actualScores[i]) <= TOLERANCE;
      }
      return same;
    }
  }

  /** A linear test that tells the model's language, typos and all, from other languages. */
  private static final class Language {
    final int[] weights; // for each id
    final long unknown; // the weight of each unknown word, on top of its pieces'
    final long bias;

    Language(JSONObject language, int idCount) throws JSONException {
      weights = Json.ints(language.getJSONArray("weights"));
      unknown = language.getInt("unknown");
      bias = language.getInt("bias");
      if (weights.length != idCount) {
        throw new JSONException("language has " + weights.length + " weights, not " + idCount);
      }
    }

    boolean accepts(Tokenizer.Encoding encoding) {
      long evidence = bias + unknown * encoding.unknown;
      for (int id : encoding.ids) {
        evidence += weights[id];
      }
      return evidence > 0;
    }
  }

  static final int FORMAT_VERSION = 2;
  // Known words for each unknown one, from which on no language is tested.
  private static final int PLAINLY_READABLE = 4;

  final String[] labels;
  final Tokenizer tokenizer;
  final Padding padding;
  final List<Probe> probes = new ArrayList<>();
  private final double minCoverage;
  private final Language language; // null if the model has no such test

  ModelManifest(JSONObject manifest, JSONArray vocabulary) throws JSONException {
    labels = Json.strings(manifest.getJSONArray("labels"));
    tokenizer = new Tokenizer(manifest.getJSONObject("rules"), vocabulary);
    padding = new Padding(manifest.getJSONObject("padding"));
    minCoverage = manifest.getDouble("min_coverage");
    JSONObject test = manifest.optJSONObject("language");
    language = test == null ? null : new Language(test, tokenizer.idCount);
    JSONArray stored = manifest.getJSONArray("probes");
    for (int i = 0; i < stored.length(); i++) {
      probes.add(new Probe(stored.getJSONObject(i)));
    }
  }

  /** Whether an encoded text deserves a label. */
  boolean isReadable(Tokenizer.Encoding encoding) {
    if (language != null && encoding.known < PLAINLY_READABLE * encoding.unknown) {
      return language.accepts(encoding);
    }
    // One unknown word is forgiven, as short texts often have a name.
    return encoding.known > 0
        && encoding.known >= minCoverage * (encoding.known + encoding.unknown - 1);
  }
}
