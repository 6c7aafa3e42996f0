- id: vllm-compat
  name: vllm-compat check
  description: Find what breaks on the vLLM releases that the project declares.
  entry: vllm-compat check --changed
  language: python
  # Code, and the files that may declare the range.
  files: \.(py|txt|in)$|(^|/)(pyproject\.toml|setup\.cfg)$
  require_serial: true
