plugins { id("com.android.application") }

android {
  namespace = "com.example.edgesentiment"
  compileSdk = 36

  defaultConfig {
    applicationId = "com.example.edgesentiment"
    minSdk = 23
    targetSdk = 36
    versionCode = 1
    versionName = "1.0"
  }

  compileOptions {
    sourceCompatibility = JavaVersion.VERSION_17
    targetCompatibility = JavaVersion.VERSION_17
  }
}

dependencies { implementation(project(":sentiment")) }

// Until `python -m export.android` puts a model into the assets, the app gets the pretrained one.
if (!file("src/main/assets/sentiment.tflite").exists()) {
  val pretrainedAssets = layout.buildDirectory.dir("pretrainedAssets").get().asFile
  val copyPretrained =
    tasks.register<Copy>("copyPretrained") {
      from(rootProject.file("../runtime/pretrained.int8.tflite"))
      into(pretrainedAssets)
      rename(".+", "sentiment.tflite")
    }
  android.sourceSets.getByName("main").assets.srcDir(pretrainedAssets)
  tasks.named("preBuild") { dependsOn(copyPretrained) }
}
