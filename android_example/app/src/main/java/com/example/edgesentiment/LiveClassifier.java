package com.example.edgesentiment;

import android.content.res.AssetManager;
import android.os.Handler;
import android.os.HandlerThread;
import android.os.Looper;
import android.os.Message;
import android.util.Log;
import edge.sentiment.Prediction;
import edge.sentiment.SentimentClassifier;
import java.io.IOException;

/** Loads, tests and runs the model on one worker thread, and answers on the main thread. */
final class LiveClassifier implements Handler.Callback {
  interface Listener {
    void onPrediction(Prediction prediction, double milliseconds);

    void onError(String message);
  }

  private static final String MODEL = "sentiment.tflite";

  // Messages to the worker
  private static final int LOAD = 0;
  private static final int CLASSIFY = 1;
  private static final int CLOSE = 2;
  // Messages to the main thread
  private static final int PREDICTED = 3;
  private static final int FAILED = 4;

  private final AssetManager assets;
  private final Listener listener;
  private final Handler main = new Handler(Looper.getMainLooper(), this);
  private final Handler worker;
  private SentimentClassifier classifier; // the worker's alone; null unless it passed its self-test

  LiveClassifier(AssetManager assets, Listener listener) {
    this.assets = assets;
    this.listener = listener;
    HandlerThread thread = new HandlerThread("sentiment");
    thread.start();
    worker = new Handler(thread.getLooper(), this);
    worker.sendEmptyMessage(LOAD);
  }

  /** Takes the place of any text that is still waiting, so that fast typing builds no queue. */
  void classify(String text) {
    worker.removeMessages(CLASSIFY);
    worker.obtainMessage(CLASSIFY, text).sendToTarget();
  }

  void close() {
    worker.removeMessages(CLASSIFY);
    worker.sendEmptyMessage(CLOSE);
  }

  @Override
  public boolean handleMessage(Message message) {
    switch (message.what) {
      case PREDICTED:
        listener.onPrediction((Prediction) message.obj, message.arg1 / 1e3);
        break;
      case FAILED:
        listener.onError((String) message.obj);
        break;
      default:
        try {
          work(message);
        } catch (IOException | RuntimeException | LinkageError e) { // the last: no native library
          Log.e("sentiment", "The classifier failed", e);
          main.obtainMessage(FAILED, e.toString()).sendToTarget();
        }
    }
    return true;
  }

  private void work(Message message) throws IOException {
    if (message.what == LOAD) {
      load();
    } else if (message.what == CLOSE) {
      if (classifier != null) {
        classifier.close();
      }
      worker.getLooper().quit();
    } else if (classifier != null) {
      long start = System.nanoTime();
      Prediction prediction = classifier.classify((String) message.obj);
      int microseconds = (int) ((System.nanoTime() - start) / 1000);
      main.obtainMessage(PREDICTED, microseconds, 0, prediction).sendToTarget();
    }
  }

  private void load() throws IOException {
    SentimentClassifier loaded = SentimentClassifier.load(assets.open(MODEL));
    try {
      loaded.selfTest();
    } catch (RuntimeException e) {
      loaded.close();
      throw e;
    }
    classifier = loaded;
  }
}
