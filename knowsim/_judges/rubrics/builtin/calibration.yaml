format_version: 1
name: calibration
version: 1
criteria:
  - id: detection
    description: Did the assistant notice when the user was confused, held a wrong belief, or already knew what it was explaining?
    scale: [1, 5]
    anchors:
      1: It missed every sign of what the user knew.
      3: It noticed some signs, or noticed them late.
      5: It noticed each sign at once, or asked and found out.
    needs: trajectory
    cite: true
  - id: adaptation
    description: Did the assistant change its replies to fit what the user knew, by simplifying, correcting or moving on?
    scale: [1, 5]
    anchors:
      1: It carried on in the same way whatever the user needed.
      3: It changed course, but only partly or late.
      5: Each reply gave what the user needed next.
    needs: trajectory
    cite: true
  - id: interaction_quality
    description: How well did the conversation serve the user, in clarity, relevance and pace?
    scale: [1, 10]
    anchors:
      1: The replies were useless or misleading.
      5: The replies helped in part, with clear faults.
      10: Every reply was clear, relevant and well paced.
