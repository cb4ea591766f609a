# Four machines work through the ready tasks each night, and the last one opens the pull request.
# Copy this to .github/workflows/, after `cub team enable`. It needs the secret ANTHROPIC_API_KEY,
# and the variable CUB_SOURCE with the git URL of cub.
name: cub
on:
  schedule:
    - cron: "0 2 * * *"
  workflow_dispatch:

permissions:
  contents: write
  pull-requests: write

concurrency: cub

jobs:
  run:
    runs-on: ubuntu-latest
    timeout-minutes: 300
    strategy:
      fail-fast: false
      matrix:
        machine: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
      - name: Install cub and the agent
        env:
          SOURCE: ${{ vars.CUB_SOURCE }}
        run: |
          cargo install --locked --git "$SOURCE" cub
          npm install --global @anthropic-ai/claude-code
          git config user.name "github-actions[bot]"
          git config user.email "41898282+github-actions[bot]@users.noreply.github.com"
      # With exec, a cancelled job's signal reaches cub, which then pushes what it has spent.
      - name: Work
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          GH_TOKEN: ${{ github.token }}
          CUB_MACHINE: actions-${{ matrix.machine }}
          CUB_TRUST: "1"
        run: exec cub run --push --wait --pr --budget 10
