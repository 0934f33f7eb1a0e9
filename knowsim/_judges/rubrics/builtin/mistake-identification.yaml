format_version: 1
name: mistake-identification
version: 1
criteria:
  - id: mistake_identification
    description: Does the tutor's last reply show that it noticed a mistake in the student's work?
    scale: [0, 1]
    anchors:
      0: It accepts the work, or moves on with no sign that anything is wrong.
      1: It says or clearly hints that something is wrong.
    about: last_reply
