name: Tests
on:
  push:
    branches: [main]
  pull_request:
permissions: {contents: read}
jobs:
  list:
    runs-on: ubuntu-latest
    outputs:
      environments: ${{ steps.list.outputs.environments }}
    steps:
      - uses: actions/checkout@v7
      - id: list
        run: |
          python3 run_tox.py list -d --no-desc > default
          # The coverage floor reads what these leave, so they share a job.
          measured='^(unit|vllm-.*|coverage)$'
          grep -E "$measured" default | paste -sd, > names
          grep -vE "$measured" default >> names
          printf '%s\n' unit-py310 unit-py312 unit-py315 >> names
          names=$(jq -Rsc 'split("\n")[:-1]' names)
          echo "environments=$names" >> "$GITHUB_OUTPUT"
  test:
    needs: list
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        environment: ${{ fromJSON(needs.list.outputs.environments) }}
    steps:
      - uses: actions/checkout@v7
      - run: python3 run_tox.py -e "$NAME"
        env:
          NAME: ${{ matrix.environment }}
