// A build in the shape of a Truffle language's: `bench` and `benchOnly <regex>` take no JMH arguments
// and fork their own main class, with Truffle on the module path. It needs JDK 25.
// `sbt -Dbench.dryRun=true bench` only checks that every benchmark runs.
import complete.DefaultParsers.spaceDelimited

val jmh = "1.37"
val truffle = "25.0.3"

autoScalaLibrary := false
libraryDependencies ++= Seq(
  "org.openjdk.jmh" % "jmh-core" % jmh,
  "org.openjdk.jmh" % "jmh-generator-annprocess" % jmh,
  "org.graalvm.polyglot" % "polyglot" % truffle,
  "org.graalvm.js" % "js-language" % truffle,
  "org.graalvm.truffle" % "truffle-runtime" % truffle,
  "org.graalvm.compiler" % "compiler" % truffle
)
javacOptions ++= Seq("-proc:full", "-Xlint:all,-processing,-path", "-Werror")
Compile / unmanagedSourceDirectories += baseDirectory.value / ".." / "quickstart" / "src" / "main" / "java"

val bench = taskKey[Unit]("Runs every benchmark")
val benchOnly = inputKey[Unit]("Runs the benchmarks that match a regular expression")
val launch = taskKey[String => Unit]("Forks the benchmarks' main class")

launch := {
  val (graal, others) = (Compile / fullClasspath).value.files.partition(_.getName.endsWith(s"-$truffle.jar"))
  val (compiler, modules) = graal.partition(_.getName.startsWith("compiler-"))
  val options = Vector(
    "-XX:+UnlockExperimentalVMOptions", "-XX:+EnableJVMCI",
    "--upgrade-module-path", Path.makeString(compiler),
    "--module-path", Path.makeString(modules), "--add-modules", "org.graalvm.polyglot",
    "--enable-native-access=org.graalvm.truffle", "--sun-misc-unsafe-memory-access=allow",
    s"-Dbench.dryRun=${sys.props.getOrElse("bench.dryRun", "false")}",
    "-classpath", Path.makeString(others)
  )
  val forked = ForkOptions().withRunJVMOptions(options).withOutputStrategy(LoggedOutput(streams.value.log))
  pattern => if (Fork.java(forked, Seq("example.Launcher", pattern)) != 0) sys.error("the benchmarks failed")
}
bench := launch.value(".*")
benchOnly := launch.value(spaceDelimited("<regex>").parsed.mkString(" "))
