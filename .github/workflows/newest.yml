name: Newest vLLM
on:
  schedule:
    - cron: "17 5 * * *"
  workflow_dispatch:
permissions: {contents: read}
jobs:
  test:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
      # Without RELEASE, the environment takes the newest release, and indexes it first.
      - run: python3 run_tox.py -e release
