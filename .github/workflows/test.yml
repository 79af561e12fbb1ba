name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    steps:
      # Fixtures are compared byte for byte, so Windows must not rewrite their line ends.
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v4
      - uses: denoland/setup-deno@v2
        with:
          deno-version: 2.9.6
      # As root, because it installs the Debian programs that the tests drive.
      - if: runner.os == 'Linux'
        run: sudo --preserve-env env "PATH=$PATH" bash .ci/run
      - if: runner.os != 'Linux'
        run: deno task test
