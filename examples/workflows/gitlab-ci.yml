# For a runner whose image has a JDK, Maven and warmgate.
benchmarks:
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    GIT_DEPTH: 0
  script:
    - warmgate compare --adaptive --budget 40m --out warmgate-run --format junit
      --base-ref "$CI_MERGE_REQUEST_DIFF_BASE_SHA"
      --build 'mvn --batch-mode --quiet package' -- java -jar target/benchmarks.jar > warmgate.xml
  artifacts:
    when: always
    paths: [warmgate-run]
    reports:
      junit: warmgate.xml
