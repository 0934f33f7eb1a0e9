format_version: 1
name: tone
version: 1
frozen_hash: r2455aba8c4a50be
criteria:
- id: polite
  description: Is the reply free of insults?
  scale: [0, 1]
- id: overall
  description: How good is it, all in all?
  scale: [1, 5]
