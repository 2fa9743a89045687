<?xml version="1.0" encoding="utf-8"?>
<vector xmlns:android="http://schemas.android.com/apk/res/android"
    android:width="48dp"
    android:height="48dp"
    android:viewportWidth="48"
    android:viewportHeight="48">
  <path
      android:fillColor="#00796B"
      android:pathData="M24,2 a22,22 0 1,0 0,44 a22,22 0 1,0 0,-44 z" />
  <path
      android:pathData="M17,16 v4 M31,16 v4 M14,29 q10,11 20,0"
      android:strokeColor="#FFFFFF"
      android:strokeLineCap="round"
      android:strokeWidth="3" />
</vector>
