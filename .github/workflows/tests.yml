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
      - uses: actions/checkout@v4
      - id: list
        run: |
          names=$({ python3 run_tox.py list -d --no-desc; echo unit-py310; echo unit-py313; } | jq -Rsc 'split("\n")[:-1]')
          echo "environments=$names" >> "$GITHUB_OUTPUT"
  test:
    needs: list
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        environment: ${{ fromJSON(needs.list.outputs.environments) }}
    steps:
      - uses: actions/checkout@v4
      - run: python3 run_tox.py -e "$NAME"
        env:
          NAME: ${{ matrix.environment }}
