package edge.sentiment;

import java.util.Collections;
import java.util.Map;

/** What the model makes of one text. */
public final class Prediction {
  private final String label;
  private final float confidence;
  private final Map<String, Float> scores;
  private final float coverage;

  Prediction(String label, float confidence, Map<String, Float> scores, float coverage) {
    this.label = label;
    this.confidence = confidence;
    this.scores = Collections.unmodifiableMap(scores);
    this.coverage = coverage;
  }

  /** Null if the model cannot read the text, or is less confident than was asked. */
  public String getLabel() {
    return label;
  }

  /** The best label's probability; 0 if the model cannot read the text. */
  public float getConfidence() {
    return confidence;
  }

  /** Each label's probability, in the model's order. */
  public Map<String, Float> getScores() {
    return scores;
  }

  /** The share of the text's words that the model knows. */
  public float getCoverage() {
    return coverage;
  }

  @Override
  public String toString() {
    return "Prediction(label=" + label + ", scores=" + scores + ", coverage=" + coverage + ")";
  }
}
