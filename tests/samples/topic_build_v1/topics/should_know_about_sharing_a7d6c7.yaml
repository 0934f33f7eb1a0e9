# Built from documents. If you edit this file, a rebuild leaves it alone. Checksum: 56f40c3df26cf5d3
format_version: 2
id: should_know_about_sharing_a7d6c7
question: What should I know about sharing a folder?
reference: A shared folder counts towards the storage of its owner, not of its guests. Guests can read
  every file in it, but only editors can change them. A link gives access to anyone who has it, even with
  no Nimbus account. Removing a guest does not turn the link off, so reset the link as well.
source: Model-written by a script.
units:
- id: u0
  concept: A shared folder counts
  description: A shared folder counts towards the storage of its owner, not of its guests.
  source: sharing.txt
  quote: A shared folder counts towards the storage of its owner, not of its guests.
- id: u1
  concept: Guests can read every
  description: Guests can read every file in it, but only editors can change them.
  requires:
  - u0
  source: sharing.txt
  quote: |-
    Guests can read every file in it, but only
    editors can change them.
- id: u2
  concept: A link gives access
  description: A link gives access to anyone who has it, even with no Nimbus account.
  requires:
  - u1
  source: sharing.txt
  quote: A link gives access to anyone who has it, even with no Nimbus account.
- id: u3
  concept: Removing a guest does
  description: Removing a guest does not turn the link off, so reset the link as well.
  requires:
  - u2
  source: sharing.txt
  quote: |-
    Removing a guest does
    not turn the link off, so reset the link as well.
misconceptions:
- id: m1
  unit: u3
  belief: It all happens at once.
  correction: Removing a guest does not turn the link off, so reset the link as well.
