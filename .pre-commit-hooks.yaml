- id: vllm-compat
  name: vllm-compat check
  description: Find what breaks on the vLLM releases that the project declares.
  entry: vllm-compat check
  language: python
  types: [python]
  files: \.py$
  require_serial: true
