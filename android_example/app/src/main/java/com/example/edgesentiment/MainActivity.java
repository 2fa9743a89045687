package com.example.edgesentiment;

import android.app.Activity;
import android.content.Intent;
import android.os.Bundle;
import android.text.Editable;
import android.text.TextWatcher;
import android.widget.EditText;
import android.widget.TextView;
import edge.sentiment.Prediction;
import java.util.Map;

/** A text box, and the model's answer as the user types. */
public final class MainActivity extends Activity implements TextWatcher, LiveClassifier.Listener {
  private LiveClassifier classifier;
  private EditText input;
  private TextView label;
  private TextView details;

  @Override
  protected void onCreate(Bundle savedState) {
    super.onCreate(savedState);
    setContentView(R.layout.main);
    input = (EditText) findViewById(R.id.input);
    label = (TextView) findViewById(R.id.label);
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
    if (input.length() == 0) {
      label.setText(R.string.ready);
      details.setText(R.string.self_test_passed);
      return;
    }
    StringBuilder lines = new StringBuilder();
    if (prediction.getLabel() == null) {
      label.setText(R.string.no_label);
      lines.append(getString(R.string.too_few_words)).append('\n');
    } else {
      label.setText(prediction.getLabel());
      for (Map.Entry<String, Float> score : prediction.getScores().entrySet()) {
        lines.append(getString(R.string.score, score.getKey(), 100 * score.getValue())).append('\n');
      }
    }
    details.setText(lines.append(getString(R.string.time_taken, milliseconds)));
  }

  @Override
  public void onError(String message) {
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
