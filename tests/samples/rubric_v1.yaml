format_version: 1
name: tone
version: 2
frozen_hash: r40a2460a7f00c01
reasons:
- Sarcasm is rude too.
criteria:
- id: polite
  description: Is the reply free of insults and sarcasm?
  scale:
  - 0
  - 1
  about: last_reply
  examples:
    negative:
    - function: sneers
      snippet: Obviously
- id: clear
  description: How clear is it?
  anchors:
    "1": Baffling.
    "5": Plain.
  pass_mark: 3
  needs: trajectory
  cite: true
  scale:
  - 1
  - 5
history:
- version: 1
  frozen_hash: r35dc66f63780412
  reasons:
  - First try.
  criteria:
  - id: polite
    description: Is the reply free of insults?
    scale:
    - 0
    - 1
