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

abstract class CopyModel : DefaultTask() {
  @get:InputFile abstract val model: RegularFileProperty

  @get:OutputDirectory abstract val assets: DirectoryProperty

  @TaskAction
  fun copyModel() {
    model.get().asFile.copyTo(assets.get().file("sentiment.tflite").asFile, overwrite = true)
  }
}

// Until `python -m export.android` puts a model into the assets, the app gets the pretrained one.
if (!file("src/main/assets/sentiment.tflite").exists()) {
  val pretrained = rootDir.resolve("../runtime/pretrained.int8.tflite")
  androidComponents.onVariants { variant ->
    val task = tasks.register<CopyModel>("${variant.name}Pretrained") { model.set(pretrained) }
    variant.sources.assets?.addGeneratedSourceDirectory(task, CopyModel::assets)
  }
}
