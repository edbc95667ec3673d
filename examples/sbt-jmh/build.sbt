// `sbt Jmh/run` runs the quick start's benchmarks through the sbt-jmh plugin.
enablePlugins(JmhPlugin)
autoScalaLibrary := false
Compile / javaSource := baseDirectory.value / ".." / "quickstart" / "src" / "main" / "java"
