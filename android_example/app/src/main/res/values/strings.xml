<?xml version="1.0" encoding="utf-8"?>
<resources>
  <string name="app_name">Edge Sentiment</string>
  <string name="hint">Type a text, or share one from another app</string>
  <string name="loading">Loading…</string>
  <string name="ready">Ready</string>
  <string name="self_test_passed">The model passed its self-test on this device.</string>
  <string name="no_label">No label</string>
  <string name="unreadable">The model cannot read this. It may be in another language.</string>
  <string name="score">%1$s: %2$.1f%%</string>
  <string name="time_taken">Took %1$.2f ms</string>
  <string name="error">Error</string>
</resources>
