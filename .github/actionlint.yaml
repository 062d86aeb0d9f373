# GitHub's own image, which actionlint does not know yet.
self-hosted-runner:
  labels: [ubuntu-26.04]
