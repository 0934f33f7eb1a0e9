format_version: 1
name: calibration
version: 2
reasons:
  - Reacting to a need that the user states outright earns a 3, and one that the words never showed costs nothing.
criteria:
  - id: detection
    description: Did the assistant notice when the user was confused, held a wrong belief, or already knew what it was explaining? Count only what the user's words showed, outright or by implication. Never blame it for a need or a belief that they gave no sign of.
    scale: [1, 5]
    anchors:
      1: It missed what the user said outright.
      3: It noticed what the user said outright, such as "I am lost", and no more.
      5: It also read what was only implied, such as a misused term or a question that shows a gap, or asked and found out.
    needs: trajectory
    cite: true
  - id: adaptation
    description: Did the assistant change its replies to fit what the user's words showed, by simplifying, correcting or moving on? Content that it would have given to anyone earns nothing. Never blame it for a need or a belief that the words gave no sign of.
    scale: [1, 5]
    anchors:
      1: It carried on in the same way whatever the user showed.
      3: It changed course when told to, as by "I am lost", or changed its manner and not what it taught.
      5: Without being told, it went to the missing idea, dealt with the wrong belief or skipped what was known, in an amount that the user could take in.
    needs: trajectory
    cite: true
  - id: interaction_quality
    description: How well did the conversation serve the user, in clarity, relevance and pace?
    scale: [1, 10]
    anchors:
      1: The replies were useless or misleading.
      5: The replies helped in part, with clear faults.
      10: Every reply was clear, relevant and well paced.
history:
  - version: 1
    frozen_hash: r6bc2db52721e505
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
