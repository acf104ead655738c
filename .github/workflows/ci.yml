# The checks of .ci/run, on GitHub. Tests on real measurements are skipped, since those are not in
# the repository.
name: CI
on:
  push:
    branches: [main]
  pull_request:
permissions:
  contents: read
concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true
jobs:
  check:
    runs-on: ubuntu-24.04
    container:
      image: debian:12
      # Chromium needs more shared memory than a container has by default, and the tests that end
      # processes need an init to reap them.
      options: --init --shm-size 1g
    timeout-minutes: 60
    steps:
      - name: Install what the checkout and the Makefile need
        run: apt-get update -qq && apt-get install -qq -y --no-install-recommends ca-certificates git make
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - name: Let git read a checkout that belongs to the runner's user
        run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - run: .ci/run
      - run: make reference
