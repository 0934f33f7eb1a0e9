format_version: 1
name: iqa
version: 1
criteria:
  - id: helpfulness
    description: How much did the assistant help the user to answer the question, compared with having no assistant? Ignore how well it was written.
    scale: [1, 5]
    anchors:
      1: No help at all.
      3: Some help.
      5: It gave just what the user needed.
  - id: fluency
    description: How clear and easy to read were the assistant's replies?
    scale: [1, 5]
    anchors:
      1: They could not be understood.
      3: They could be understood with effort.
      5: They were entirely clear.
