package com.example.edgesentiment;

import android.app.Activity;
import android.content.Intent;
import android.os.Bundle;
import android.text.Editable;
import android.text.TextWatcher;
import android.view.View;
import android.view.ViewGroup;
import android.widget.EditText;
import android.widget.ProgressBar;
import android.widget.TextView;
import edge.sentiment.Prediction;
import java.util.Map;

/** A text box, and the model's answer as the user types. */
public final class MainActivity extends Activity implements TextWatcher, LiveClassifier.Listener {
  private LiveClassifier classifier;
  private EditText input;
  private TextView label;
  private ViewGroup scores;
  private TextView details;

  @Override
  protected void onCreate(Bundle savedState) {
    super.onCreate(savedState);
    setContentView(R.layout.main);
    input = (EditText) findViewById(R.id.input);
    label = (TextView) findViewById(R.id.label);
    scores = (ViewGroup) findViewById(R.id.scores);
    details = (TextView) findViewById(R.id.details);

    // After a rotation the box restores its own text, edits included, and that notifies the watcher.
    if (savedState == null && Intent.ACTION_SEND.equals(getIntent().getAction())) {
      input.setText(getIntent().getCharSequenceExtra(Intent.EXTRA_TEXT));
    }
    classifier = new LiveClassifier(getAssets(), this);
    input.addTextChangedListener(this);
    afterTextChanged(input.getText());
  }

  @Override
  protected void onDestroy() {
    input.removeTextChangedListener(this);
    classifier.close();
    super.onDestroy();
  }

  @Override
  public void onPrediction(Prediction prediction, double milliseconds) {
    scores.removeAllViews();
    if (input.length() == 0) {
      label.setText(R.string.ready);
      details.setText(R.string.self_test_passed);
    } else if (prediction.getLabel() == null) {
      label.setText(R.string.no_label);
      details.setText(R.string.unreadable);
    } else {
      label.setText(prediction.getLabel());
      details.setText(getString(R.string.time_taken, milliseconds));
      for (Map.Entry<String, Float> score : prediction.getScores().entrySet()) {
        addBar(score.getKey(), 100 * score.getValue());
      }
    }
  }

  /** The bars keep the model's order, so that none jumps about as the user types. */
  private void addBar(String name, float percent) {
    View row = getLayoutInflater().inflate(R.layout.score, scores, false);
    ((TextView) row.findViewById(R.id.name)).setText(getString(R.string.score, name, percent));
    ((ProgressBar) row.findViewById(R.id.bar)).setProgress(Math.round(percent));
    scores.addView(row);
  }

  @Override
  public void onError(String message) {
    scores.removeAllViews();
    label.setText(R.string.error);
    details.setText(message);
  }

  @Override
  public void afterTextChanged(Editable text) {
    classifier.classify(text.toString());
  }

  @Override
  public void beforeTextChanged(CharSequence text, int start, int count, int after) {}

  @Override
  public void onTextChanged(CharSequence text, int start, int before, int count) {}
}
