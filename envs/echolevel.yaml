dependencies: [python]
