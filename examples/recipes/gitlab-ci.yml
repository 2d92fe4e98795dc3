# For .gitlab-ci.yml. The runner has xcheck installed, and baselines/ is in the repository.
xcheck:
  tags: [gpu]
  timeout: 15m
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule"
  script:
    - xcheck check --visible-only --output junit=xcheck.xml --output html=xcheck.html
  artifacts:
    when: always
    paths: [xcheck.html]
    reports:
      junit: xcheck.xml
