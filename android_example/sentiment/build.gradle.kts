plugins { id("com.android.library") }

android {
  namespace = "edge.sentiment"
  compileSdk = 36

  defaultConfig { minSdk = 23 }

  compileOptions {
    sourceCompatibility = JavaVersion.VERSION_17
    targetCompatibility = JavaVersion.VERSION_17
  }
}

dependencies {
  // 1.4 is the first release with the 16 KB pages that Google Play requires.
  implementation("com.google.ai.edge.litert:litert:1.4.2")
}
